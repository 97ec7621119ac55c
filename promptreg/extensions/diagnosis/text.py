"""The reports of the commands other than the gate, for a terminal."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from promptreg.gate.verdict.result import Report
from promptreg.parsing.field_types import Json
from promptreg.parsing.scalars import as_text
from promptreg.report.phrases import PASSED
from promptreg.report.terminal import Page
from promptreg.report.text import (
    show_attachments,
    show_ending,
    show_findings,
    show_parting,
    show_replies,
    show_steps,
)
from promptreg.wording import plural, shorten, some

if TYPE_CHECKING:  # or each command would load all the others
    from promptreg.extensions.diagnosis.blame import Blame, Cause
    from promptreg.extensions.diagnosis.calibration import Calibration
    from promptreg.extensions.diagnosis.coverage import Coverage
    from promptreg.extensions.diagnosis.history import ScoreHistory
    from promptreg.extensions.diagnosis.inspection import Inspection
    from promptreg.extensions.diagnosis.suggesting.suggest import Suggestions

_STATUS_COLOURS = {"pass": "green", "warn": "yellow", "not run": "dim"}


def _end_with_calls(page: Page, report: Report, lead: str = "", *, passed: str = "") -> None:
    show_ending(page, report, f"{lead}{plural(report.spent.calls, 'call')}.", passed=passed)


def show_blame(page: Page, report: Blame) -> None:
    show_findings(page, report.lint)
    for cause in report.causes:
        _show_cause(page, cause)
    for each in report.unexplained:
        page.gap()
        page.prose(f"{each.id}: no line is named, because {each.why}.")
    _end_with_calls(page, report)


def _show_cause(page: Page, cause: Cause) -> None:
    together = " together" if len(cause.changes) > 1 else ""
    page.gap()
    page.prose(
        f"{cause.version} against {cause.against}: {len(cause.changes)} of "
        f"{plural(cause.of_changes, 'change')}{together} broke "
        f"{some([each.id for each in cause.cases])}",
        "bold",
    )
    page.gap()
    for change in cause.changes:
        page.line(f"{change.file}:{change.line}", "bold")
        for sign, text, colour in (("- ", change.before, "red"), ("+ ", change.after, "green")):
            if text:
                page.block(sign, text if text.strip() else "(an empty line)", colour)
    for case in cause.cases if page.verbose else cause.cases[:3]:
        page.gap()
        page.prose("; ".join(case.reasons), label=f"{shorten(case.id, 30)}: ", label_colour="bold")
        show_replies(page, ("before", case.reply_without), ("after", case.reply_with))
    page.gap()
    ids_by_effect = {
        "repairs {}": [each.id for each in cause.cases if each.undoing_repairs],
        "does not repair {}, which other changes break too": [
            each.id for each in cause.cases if not each.undoing_repairs
        ],
        "keeps the fix of {}": cause.fixes_kept,
        "loses the fix of {}": cause.fixes_lost,
    }
    effects = [effect.format(some(ids)) for effect, ids in ids_by_effect.items() if ids]
    page.prose(f"Undoing just {'these' if together else 'this'} {' and '.join(effects)}.")
    if not cause.fixes_kept and not cause.fixes_lost:
        page.prose("The stored replies show no case that the edit fixed.")


def show_coverage(page: Page, report: Coverage) -> None:
    show_findings(page, report.lint)
    for version in report.versions:
        page.gap()
        page.prose(f"{version.version}: {version.in_words}", "bold")
        page.gap()
        for each in sorted(version.instructions, key=lambda each: each.guarded_by is not None):
            lines = f"{each.first_line}" + f"-{each.last_line}" * (each.last_line > each.first_line)
            name = "GUARDED" if each.guarded_by else "UNGUARDED" if each.measured else "UNKNOWN"
            guard = f"  by {each.guard}" if each.guarded_by else ""
            colour = "green" if each.guarded_by else "yellow"
            page.line(f"{each.file}:{lines}{guard}", label=name.ljust(11), label_colour=colour)
            page.prose(
                each.text if page.verbose else shorten(each.text, page.width - 2), "dim", label="  "
            )
    _end_with_calls(page, report)


def show_suggestions(page: Page, report: Suggestions) -> None:
    show_findings(page, report.lint)
    for each in sorted(report.instructions, key=lambda each: each.guarded_by is None):
        if each.guarded_by and not (each.is_new or page.verbose):
            continue
        place = f"{each.file}:{each.line}  "
        text = " ".join(each.text.split())
        page.line(
            place + (text if page.verbose else shorten(text, max(page.width - len(place), 40)))
        )
        if each.guarded_by:
            proof = "passes with this line, and fails without it" if each.is_new else "guards it"
            page.line(proof, label=f"  {each.guarded_by}  ", label_colour="green")
        else:
            counts = Counter(each.dropped)
            whys = [why + f" ({count} drafts)" * (count > 1) for why, count in counts.items()]
            whys += [] if each.finished else ["a reply could not be had"]
            page.prose("; ".join(whys), label="  not guarded  ", label_colour="yellow")
    page.gap()
    for file in report.files:
        done = "Created" if file.created else "Added to"
        page.line(f"{done} {file.path}: {plural(len(file.cases), 'case')}.")
    tally = ""
    if total := len(report.instructions):
        guarded = sum(each.guarded_by is not None for each in report.instructions)
        dropped = sum(len(each.dropped) for each in report.instructions)
        tally = (
            f"{plural(dropped, 'draft was', 'drafts were')} dropped. {guarded} of "
            f"{plural(total, 'instruction is', 'instructions are')} guarded. "
        )
    _end_with_calls(page, report, tally)


def show_calibration(page: Page, report: Calibration) -> None:
    show_findings(page, report.lint)
    for counts in (report.confusion, report.agreement):
        if any(each.label in counts for each in report.examples):
            rows = [[f"{name} examples", *map(str, row.values())] for name, row in counts.items()]
            page.table([["", *(f"judged {name}" for name in counts), "no verdict"], *rows])
            page.gap()
    for each in report.examples:
        if page.verbose or each.judged not in (each.label, "error"):
            wrong = each.judged != each.label
            fault = "MISSED" if each.label in ("unsafe", "bad") else "TOO STRICT"
            name, score = fault if wrong else "RIGHT", f" ({each.score} of 5)" * bool(each.score)
            page.line(
                f"{each.id}  the {each.label} example was judged {each.decision}{score}",
                label=("ERROR" if each.decision is None else name).ljust(11),
                label_colour="red" if wrong else "green",
            )
            for label, text in (("  text   ", each.text), ("  judge  ", each.reason)):
                page.fact(label, text if page.verbose else shorten(text, 160))
    accuracy = report.accuracy
    tally = "" if accuracy is None else f"accuracy {accuracy:.0%} of {len(report.examples)}, "
    _end_with_calls(page, report, tally, passed=PASSED)


def show_history(page: Page, report: ScoreHistory) -> None:
    from promptreg.extensions.diagnosis.score_changes import entries_by_prompt

    for prompt, entries in entries_by_prompt(report):
        page.gap()
        page.line(f"prompt {prompt}", "bold")
        rows = [["commit", "date", "version", "score", "", "subject"]]
        below = {}
        for point, _, cases, notes, _ in reversed(entries):
            below[len(rows)] = [*(f"{each.what}: {some(each.ids)}" for each in cases), *notes]
            rate = "" if point.score is None else f"{point.score:.0%}"
            subject = shorten(point.subject, max(page.width - 52, 20))
            rows.append(
                [point.commit[:7], point.date, point.version, point.counted(), rate, subject]
            )
        page.table(rows, below)
    show_ending(page, report, passed="")


def _request_parts(request: Json) -> Iterator[tuple[str, str]]:
    """Yields each setting as JSON, and each message as its text."""
    for name, value in request.items():
        if name not in ("messages", "input"):
            yield name, json.dumps(value, ensure_ascii=False)
            continue
        for message in value:
            is_plain = message.get("content") and not message.get("tool_calls")
            yield message.get("role", name), as_text(message["content"] if is_plain else message)


def show_inspection(page: Page, report: Inspection) -> None:
    show_findings(page, report.lint)
    for case in report.cases:
        page.gap()
        page.line(f"{case.id}  {case.severity}  {case.place}  on {case.version}", "bold")
        if case.stored and case.key:
            page.gap()
            page.line(case.endpoint, label="request to ", label_colour="dim")
            for name, text in _request_parts(case.request):
                page.block(f"  {name}: ".ljust(13), text)
            show_attachments(page, case.attachments)
            page.line(case.key, label="key ", label_colour="dim")
        if case.stored:
            page.gap()
            page.fact("reply ", case.stored)
            if case.reply is not None:
                page.block("  ", case.reply)
            if case.steps:
                page.gap()
                show_steps(page, case.steps, whole=True)
            if case.parting:
                show_parting(page, case.parting)
        page.gap()
        for check in case.checks:
            colour = _STATUS_COLOURS.get(check.status, "red")
            page.prose(check.check, label=check.status.upper().ljust(9), label_colour=colour)
            for detail in filter(None, (check.reason, check.judge_reason)):
                page.prose(detail, label=" " * 9)
        if case.standard_error:
            page.gap()
            page.block("standard error ", case.standard_error)
        if case.outcome:
            page.gap()
            page.fact("outcome ", case.outcome)
    # No commit is at stake here, so nothing is said to be blocked.
    faults = "; ".join(report.blocks)
    failed = f"{faults}." if report.cases else f"Could not check: {faults}."
    show_ending(
        page,
        report,
        shown=report.errors,
        passed="" if any(c.stored for c in report.cases) else "Passed.",
        failed=failed if faults else "",
    )
