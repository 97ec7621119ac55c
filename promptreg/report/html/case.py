"""All that the page shows of one case."""

from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote

from promptreg.checks.case import SEVERITIES
from promptreg.checks.grading import WHOLE_REPLY
from promptreg.checks.sent import sent_text
from promptreg.gate.verdict.evidence import Side
from promptreg.gate.verdict.result import CaseResult, Result
from promptreg.parsing.field_types import Json
from promptreg.parsing.scalars import as_text
from promptreg.report import edits_text, phrases, steps_text
from promptreg.report.differences import has_changed
from promptreg.report.escaping import one_line, visible
from promptreg.report.html import runs
from promptreg.report.html.findings import Explanation, faults, findings, marks_of
from promptreg.report.html.marks import Comparison, Marks, compare

# Worst first.
STATUSES = [each.lower() for each in phrases.LABELS]
_TONES = {"fixed": "good", "new": "good", "passed": "good", "skipped": "faint", "removed": "faint"}
_TONES |= {"regressed": "bad", "failed": "bad", "error": "bad"}
_ANSWERS = {True: "changed", False: "same", None: "not compared"}
_MOST_OPEN = 20
# Comparing word by word is slow, so a page does it for this many characters of long replies.
_MOST_COMPARED = 300_000
_LONG_REPLIES = 1500


class Card(NamedTuple):
    case: CaseResult
    anchor: str
    status: str
    # Empty if the run has only one.
    version: str
    is_open: bool
    # What the page's filters select by.
    facets: dict[str, list[str]]
    # Its replies are compared sentence by sentence.
    is_quick: bool


class Details(NamedTuple):
    reasons: list[Explanation]
    warnings: list[Explanation]
    base_reasons: list[Explanation]
    # Why the two sides may not be comparable.
    caveats: list[str]
    # Each edited part of the case.
    edits: dict[str, Comparison]
    # The names of its checks.
    kinds: list[str]
    rationale: str
    variables: Json
    inputs: dict[str, str]
    # What was sent, if a check that reads it has a fault.
    sent: Comparison
    replies: Comparison
    steps: list[runs.ShownStep]
    # Where base and target first differ, if that is in no step.
    parting: str
    samples: dict[str, runs.Samples]


def status_of(case: CaseResult) -> str:
    return phrases.label(case).lower()


def tone_of(status: str) -> str:
    return _TONES.get(status, "wary")


def _rank(case: CaseResult) -> tuple[bool, int, int]:
    return not case.blocking, STATUSES.index(status_of(case)), SEVERITIES.index(case.severity)


def cards(result: Result) -> Iterator[Card]:
    opened = compared = 0
    for case in sorted(phrases.worst_first(result.cases), key=_rank):
        version = result.version_label(case)
        name = f"{version}:{case.id}" if version else case.id
        is_open = opened < _MOST_OPEN and (case.blocking or case.change == "regressed")
        opened += is_open
        anchor = "case=" + quote(visible(name), safe="/:")
        size = len(case.reply or "") + len(case.base_reply or "")
        is_long = size > _LONG_REPLIES and case.base_reply not in (None, case.reply)
        compared += size * is_long
        is_quick = is_long and compared - size > _MOST_COMPARED
        yield Card(
            case, anchor, status_of(case), version, is_open, _facets(case, version), is_quick
        )


def _facets(case: CaseResult, version: str) -> dict[str, list[str]]:
    facets: dict[str, list[str]] = {
        "blocks": ["yes" if case.blocking else "no"],
        "status": [status_of(case)],
        "version": [version],
        "model": [case.model],
        "change": [case.change or "not compared"],
        "edited": ["yes" if case.edits or phrases.attachment_changes(case) else "no"],
        "outcome": [case.outcome],
        "answer": [_ANSWERS[has_changed(case)]],
        "severity": [case.severity],
        "category": [one_line(case.category) or "(none)"],
        "field": [each.field for each in case.fields if each.correct is False],
    }
    kept = {name: list(filter(None, map(one_line, values))) for name, values in facets.items()}
    return {name: values for name, values in kept.items() if values}


def _replies(case: CaseResult, base_marks: Marks, marks: Marks, quick: bool) -> Comparison:
    if steps_text.holds_replies(case):
        return Comparison(None, None)
    return compare(case.base_reply, case.reply, base_marks, marks, quick=quick)


def _sent(target: Side | None, base: Side | None, base_marks: Marks, marks: Marks) -> Comparison:
    sample = target.run.deciding_sample if target else None
    if not (target and sample and target.case.reads_sent and faults(sample)):
        return Comparison(None, None)
    both = (base.run.transcript if base else None, sample.transcript)
    was, now = (sent_text(each) if each else None for each in both)
    return compare(was, now, base_marks, marks)


def _caveats(case: CaseResult) -> Iterator[str]:
    if case.edits:
        yield edits_text.what_changed(case)
    yield from (f"The file {each}." for each in phrases.attachment_changes(case))
    if edits_text.base_is_unknown(case):
        yield edits_text.BASE_UNKNOWN


def details(card: Card) -> Details:
    case = card.case
    evidence = case.evidence
    target, base = (evidence.target, evidence.base) if evidence else (None, None)
    marks, base_marks = marks_of(target, base), marks_of(base, target)
    # A failure that the base shares in every word is told once.
    before = base.run.reasons if base and base.run.outcome == "fail" else []
    before = [] if set(before) <= set(case.reasons) else before
    warnings = [each for each in (case.excuse, *case.warnings) if each]
    variables = target.case.vars if target else {}
    in_output = case.parting if case.parting and case.parting.at == "output" else None
    return Details(
        findings(case.reasons, target, base, "the base"),
        findings(warnings, target, base, "the base"),
        findings(before, base, target, "the target"),
        list(_caveats(case)),
        {each.part: compare(each.was, each.now, {}, {}) for each in case.edits},
        list(dict.fromkeys(each.kind for each in case.checks if each.kind != WHOLE_REPLY)),
        target.case.rationale if target else "",
        variables,
        {name: as_text(value) for name, value in variables.items()} or {"input": case.input},
        _sent(target, base, base_marks, marks),
        _replies(case, base_marks, marks, card.is_quick),
        list(runs.steps(case, base_marks, marks, quick=card.is_quick)),
        steps_text.where_they_part(in_output) if in_output else "",
        runs.samples(target, base, base_marks, marks) if target else {},
    )
