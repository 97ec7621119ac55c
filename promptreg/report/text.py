"""A run of the gate, for a terminal: only what changed, worst first, and the next step."""

from collections.abc import Collection, Iterable, Sequence

from promptreg.gate.verdict.field_result import FieldResult
from promptreg.gate.verdict.result import CaseResult, CheckOutcome, Report, Result
from promptreg.gate.verdict.steps import INSTRUCTING, Parting, Step
from promptreg.gate.verdict.weakening import summed_up
from promptreg.lint.linter import Finding
from promptreg.parsing.attachment import Attachment
from promptreg.report import field_tables, phrases
from promptreg.report.escaping import flat, one_line
from promptreg.report.interface import other_weakenings, show_interface
from promptreg.report.terminal import Page
from promptreg.sequences import shared_start
from promptreg.wording import plural, shorten, some

_COLOURS = {"FIXED": "green", "NEW": "green", "PASSED": "green", "REMOVED": "dim", "SKIPPED": "dim"}
_LABEL_WIDTH = 11
_MOST_IN_DETAIL = 5
_MOST_BY_NAME = 15
_MOST_CAUSES = 3
_MOST_FINDINGS = 50


def show_result(page: Page, result: Result) -> None:
    if result.untouched:
        return
    show_weakenings(page, result)
    show_findings(page, result.lint)
    show_interface(page, result)
    versions = result.versions if result.plan is None else []
    for version in versions:
        page.gap()
        calls = f", {plural(result.spent.calls, 'call')}" if len(versions) == 1 else ""
        inactive = "" if version.active else " (not active)"
        total = plural(version.tally.total, "case")
        changed = phrases.changed_answers(result, [version])
        counts = f"{total}{calls}{changed and ', ' + changed}"
        page.prose(f"{phrases.title(version)}{inactive}: {counts}", "bold")
        page.gap()
        cases = result.cases_of(version)
        _show_cases(page, cases)
        if result.shows_rates:
            _show_rates(page, cases)
        fields = result.fields_of(version)
        _show_fields(page, fields, accuracy=not result.models)
        if fields and not result.models and (scope := phrases.accuracy_scope(version, result)):
            page.prose(scope, "dim")
        if len(versions) > 1:
            page.gap()
            page.prose(phrases.score(version, result))
    if result.models:
        page.gap()
        page.table(result.model_table)
    elif versions and (page.verbose or (result.summary.failed and result.summary.total > 10)):
        _show_sums(page, result)
    if len(versions) == 1:
        lead = phrases.score(versions[0], result) + "." if versions[0].tally.total else ""
    else:
        lead = plural(result.spent.calls, "call") + "." if versions else ""
    show_ending(
        page, result, lead, shown={e for case in result.cases if versions for e in case.reasons}
    )


def show_weakenings(page: Page, result: Result) -> None:
    for each in summed_up(other_weakenings(result), len(result.weakenings) if page.verbose else 8):
        text = f"{each.what}  ({each.file}:{each.line})"
        page.prose(text, label=_padded("WEAKENED"), label_colour="yellow")


def show_findings(page: Page, findings: list[Finding]) -> None:
    shown = findings if page.verbose else findings[:_MOST_FINDINGS]
    for finding in shown:
        page.line(
            f"{finding.level} [{finding.rule}]",
            "red" if finding.level == "error" else "yellow",
            label=f"{finding.file}:{finding.line}:{finding.column}: ",
            label_colour="bold",
        )
        page.prose(finding.message, label="  ")
        if finding.source_line.strip():
            page.line(
                shorten(finding.source_line.expandtabs(1), page.width - 4), "dim", label="  | "
            )
        page.prose(finding.remedy, label="  ")
        page.gap()
    if len(shown) < len(findings):
        page.prose(f"And {len(findings) - len(shown)} more; --verbose shows all.")


def _show_cases(page: Page, cases: list[CaseResult]) -> None:
    by_name: dict[str, list[CaseResult]] = {}
    further: dict[tuple[str, str], list[CaseResult]] = {}
    by_error: dict[tuple[str, ...], list[str]] = {}
    shown = edited = 0
    for case in phrases.worst_first(cases):
        name = phrases.label(case)
        is_news = (case.outcome == "fail" or case.warnings) and not phrases.fails_without_news(case)
        most = _MOST_IN_DETAIL if case.unreliable else _MOST_BY_NAME
        if page.verbose:
            show_case(page, case, replies=True)
        elif name == "ERROR":
            by_error.setdefault(case.reasons, []).append(case.id)
        elif is_news and shown < most:
            show_case(page, case, replies=case.outcome == "fail" and shown < _MOST_IN_DETAIL)
            shown += 1
        elif is_news and case.outcome == "fail" and not case.excuse:
            further.setdefault((name, _first_fault(case).kind), []).append(case)
        elif name == "FIXED" and case.edits and edited < _MOST_IN_DETAIL:
            show_case(page, case, replies=False)
            edited += 1
        elif name not in ("PASSED", "SKIPPED"):
            by_name.setdefault(name, []).append(case)
    for (name, _), group in further.items():
        _show_causes(page, name, group)
    for reasons, ids in list(by_error.items())[:_MOST_IN_DETAIL]:
        page.prose(some(ids), label=_padded("ERROR"), label_colour="red")
        for reason in reasons:
            page.prose(reason, label="  ")
    if len(by_error) > _MOST_IN_DETAIL:
        page.prose(f"And {len(by_error) - _MOST_IN_DETAIL} other errors; --verbose shows all.")
    for name, group in by_name.items():
        text = some([case.id + " (edited)" * bool(case.edits) for case in group], 8)
        if name == "KNOWN":
            excuses = {case.excuse for case in group}
            text += f" ({shorten(excuses.pop(), 80)})" if len(excuses) == 1 else " (excused)"
        elif name == "UNRELIABLE":
            text += " (often failed before this change too)"
        page.prose(text, label=_padded(name), label_colour=_colour(name, group[0]))


def _padded(name: str) -> str:
    return f"{name} ".ljust(_LABEL_WIDTH)


def _first_fault(case: CaseResult) -> CheckOutcome:
    faults = (each for each in case.checks if each.outcome == "fail")
    return next(faults, CheckOutcome("", "fail", "; ".join(case.reasons[:1])))


def _show_causes(page: Page, name: str, cases: list[CaseResult]) -> None:
    """Sums up cases that fail one kind of check, with their commonest reasons."""
    by_reason: dict[str, list[str]] = {}
    for case in cases:
        by_reason.setdefault(_first_fault(case).reason, []).append(case.id)
    ids = some([case.id for case in cases], 8)
    page.prose(ids, label=_padded(name), label_colour=_colour(name, cases[0]))
    commonest = sorted(by_reason.items(), key=lambda each: -len(each[1]))
    for reason, own in commonest[:_MOST_CAUSES]:
        whose = f" ({some(own, 3)})" if len(by_reason) > 1 else ""
        page.prose(shorten(one_line(reason), 200) + whose, label="  ")
    if rest := commonest[_MOST_CAUSES:]:
        page.prose(f"And {plural(len(rest), 'other reason')}; --verbose shows all.", label="  ")


def _show_rates(page: Page, cases: list[CaseResult]) -> None:
    sampled = (case for case in cases if case.outcome in ("pass", "fail"))
    rows = [
        [case.id, f"{case.passes} of {case.samples}", f"{case.passes / case.samples:.0%}"]
        for case in sorted(sampled, key=lambda case: case.passes / case.samples)
    ]
    page.gap()
    page.table([["case", "passed", "rate"], *rows])


def _show_fields(page: Page, fields: list[FieldResult], *, accuracy: bool) -> None:
    tables = [field_tables.accuracy_table(fields)] if fields and accuracy else []
    for field in (each for each in fields if page.verbose or each.correct < each.checked):
        if field.confusion:
            table = field_tables.confusion_table(field)
            width = sum(max(map(len, column)) + 2 for column in zip(*table, strict=True))
            tables.append(table if width <= page.width else field_tables.mistakes_table(field))
        tables.append(field_tables.label_table(field))
    for table in filter(None, tables):
        page.gap()
        page.table(table)


def _colour(name: str, case: CaseResult) -> str:
    return _COLOURS.get(name, "red" if case.blocking or name == "ERROR" else "yellow")


def show_case(page: Page, case: CaseResult, *, replies: bool) -> None:
    from promptreg.report import edits_text

    name = phrases.label(case)
    heading = f"{case.id}  {case.severity}  {case.file}:{case.line}"
    if case.outcome == "fail" and not (case.blocking or case.excuse):
        heading += "  (does not block alone)"
    page.line(heading, label=_padded(name), label_colour=_colour(name, case))
    # What is new in an old failure is in its warnings.
    is_old_news = (
        case.excuse and case.change == "unchanged" and not (page.verbose or case.unreliable)
    )
    reasons = [
        *(() if is_old_news else case.reasons),
        *filter(None, [case.excuse]),
        *(f"warning: {w}" for w in case.warnings),
    ]
    for reason in reasons if page.verbose else reasons[:5]:
        heading, _, lines = reason.partition("\n")
        page.prose(heading if page.verbose else shorten(heading, 400), label="  ")
        for line in lines.splitlines():
            page.line(shorten(line.expandtabs(2), 300), "dim", label="  | ")
    for line in edits_text.lines(case):
        page.prose(line, label="  ")
    if page.verbose:
        page.block("  in   ", case.input)
        show_attachments(page, case.attachments)
    elif replies and case.input and not case.steps:
        page.fact("  in   ", shorten(flat(case.input), max(page.width - 7, 20)))
    for change in phrases.attachment_changes(case):
        page.fact("  file ", change)
    if replies:
        _show_run(page, case)
    for reason in phrases.judge_reasons(case) if page.verbose or replies else ():
        page.fact("  judge ", reason if page.verbose else shorten(reason, 300))


def show_attachments(page: Page, attachments: Sequence[Attachment]) -> None:
    for each in attachments:
        page.fact("  file ", phrases.attachment(each))


def _show_run(page: Page, case: CaseResult) -> None:
    from promptreg.report import steps_text

    is_told_below = steps_text.holds_replies(case)
    if not is_told_below:
        show_replies(page, ("was", case.base_reply), ("now", case.reply))
    show_steps(page, case.steps, whole=page.verbose)
    if case.parting:
        show_parting(page, case.parting, () if is_told_below else (case.base_reply, case.reply))


def show_steps(page: Page, steps: Sequence[Step], *, whole: bool) -> None:
    """Prints a run's steps. Without `whole`, a long message is cut."""
    from promptreg.report import steps_text

    for label, text, role in steps_text.rows(steps):
        if whole:
            page.block("  " + label, text)
        else:
            room = max(page.width - len(label) - 2, 20) * (1 if role in INSTRUCTING else 3)
            page.fact("  " + label, shorten(one_line(text), room) or '""')


def show_parting(page: Page, parting: Parting, shown: tuple[str | None, ...] = ()) -> None:
    """Prints where two runs part. `shown` holds the two replies that are on the page already."""
    from promptreg.report import steps_text

    page.prose(steps_text.where_they_part(parting), label="  ")
    if (parting.was, parting.now) != shown:
        show_replies(page, *steps_text.sides(parting))


def show_replies(page: Page, old: tuple[str, str | None], new: tuple[str, str | None]) -> None:
    """Prints two labelled replies. Long ones are shown from where they start to differ."""
    width = max(len(old[0]), len(new[0])) + 2
    replies = [(name, text) for name, text in (old, new) if text is not None]
    if len(replies) == 2 and old[1] == new[1]:
        del replies[0]
    lines = [flat(text) for _, text in replies]
    room, start = 2 * (page.width - width - 8), 0
    shared = shared_start(lines[0], lines[1]) if len(lines) == 2 else 0
    if shared > room // 2 and max(map(len, lines)) > room:
        start = lines[0].rfind(" ", 0, shared - 20) + 1
    for (name, text), line in zip(replies, lines, strict=True):
        label = "  " + name.ljust(width)
        if page.verbose:
            page.block(label, text)
        else:
            page.fact(label, "..." * bool(start) + shorten(line[start:], room))


def _show_sums(page: Page, result: Result) -> None:
    for name in ("severity", "category"):
        tallies = result.tally_by(name)
        if len(tallies) > 1 or (page.verbose and any(tallies)):
            sums = [f"{key or '(none)'} {each.passed}/{each.ran}" for key, each in tallies.items()]
            if name == "severity":
                page.gap()
            page.prose(some(sums, len(sums) if page.verbose else 12), label=f"by {name}: ")


def show_ending(
    page: Page,
    report: Report,
    lead: str = "",
    *,
    shown: Collection[str] = (),
    passed: str = phrases.PASSED,
    failed: str = "",
) -> None:
    page.gap()
    for error in [each for each in report.errors if each not in shown][:_MOST_IN_DETAIL]:
        page.prose(error, label="error: ", label_colour="red")
    for warning in report.other_warnings:
        page.prose(warning, label="warning: ", label_colour="yellow")
    if report.plan is not None:
        page.prose(phrases.plan(report), "bold")
    for note in (*report.notes, *filter(None, [phrases.spending(report)])):
        page.prose(note, "dim")
    if report.plan is None:
        ending, colour = phrases.verdict(report), "yellow"
        if report.result != "passed":
            ending, colour = failed or ending, "red"
        elif ending == phrases.PASSED:
            ending, colour = passed, "green"
        if text := f"{lead} {ending}".strip():
            page.prose(text, colour)
    show_advice(page, report.advice)


def show_advice(page: Page, lines: Iterable[str]) -> None:
    for advice in lines:
        # An indented line is a command, which must stay whole to be copied.
        (page.line if advice.startswith("  ") else page.prose)(advice)
