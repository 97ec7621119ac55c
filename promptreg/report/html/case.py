"""All that the page shows of one case."""

from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote

from promptreg.checks.case import SEVERITIES
from promptreg.checks.sent import sent_text
from promptreg.gate.verdict.evidence import Side
from promptreg.gate.verdict.result import CaseResult, Result
from promptreg.parsing.field_types import Json
from promptreg.parsing.scalars import as_text
from promptreg.report import phrases, steps_text
from promptreg.report.differences import has_changed
from promptreg.report.escaping import one_line, visible
from promptreg.report.html import runs
from promptreg.report.html.findings import Explanation, faults, findings, marks_of
from promptreg.report.html.marks import Comparison, Marks, compare

STILL_FAILING = "still failing"
# Worst first.
STATUSES = [each.lower() for each in phrases.LABELS]
STATUSES.insert(STATUSES.index("error") + 1, STILL_FAILING)
_TONES = {"fixed": "good", "new": "good", "passed": "good", "skipped": "faint", "removed": "faint"}
_TONES |= {"regressed": "bad", "failed": "bad", "error": "bad"}
_ANSWERS = {True: "changed", False: "same", None: "not compared"}
_MOST_OPEN = 20


class Card(NamedTuple):
    case: CaseResult
    anchor: str
    status: str
    # Empty if the run has only one.
    version: str
    is_open: bool
    # What the page's filters select by.
    facets: dict[str, list[str]]


class Details(NamedTuple):
    reasons: list[Explanation]
    warnings: list[Explanation]
    base_reasons: list[Explanation]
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
    """Returns the case's status. An old failure has its own, since this change did not cause it."""
    label = phrases.label(case).lower()
    return STILL_FAILING if label == "failed" and case.is_old_failure else label


def tone_of(status: str) -> str:
    return _TONES.get(status, "wary")


def _rank(case: CaseResult) -> tuple[bool, int, int]:
    return not case.blocking, STATUSES.index(status_of(case)), SEVERITIES.index(case.severity)


def cards(result: Result) -> Iterator[Card]:
    labels = {(each.prompt, each.version, each.model): each.label for each in result.versions}
    opened = 0
    for case in sorted(phrases.worst_first(result.cases), key=_rank):
        version = labels[case.prompt, case.version, case.model] if len(labels) > 1 else ""
        name = f"{version}:{case.id}" if version else case.id
        is_open = opened < _MOST_OPEN and (case.blocking or case.change == "regressed")
        opened += is_open
        anchor = "case=" + quote(visible(name), safe="/:")
        yield Card(case, anchor, status_of(case), version, is_open, _facets(case, version))


def _facets(case: CaseResult, version: str) -> dict[str, list[str]]:
    facets: dict[str, list[str]] = {
        "status": [status_of(case)],
        "version": [version],
        "model": [case.model],
        "change": [case.change or "not compared"],
        "outcome": [case.outcome],
        "answer": [_ANSWERS[has_changed(case)]],
        "severity": [case.severity],
        "category": [one_line(case.category) or "(none)"],
        "field": [each.field for each in case.fields if each.correct is False],
    }
    kept = {name: list(filter(None, map(one_line, values))) for name, values in facets.items()}
    return {name: values for name, values in kept.items() if values}


def _replies(case: CaseResult, base_marks: Marks, marks: Marks) -> Comparison:
    if steps_text.holds_replies(case):
        return Comparison(None, None)
    return compare(case.base_reply, case.reply, base_marks, marks)


def _sent(target: Side | None, base: Side | None, base_marks: Marks, marks: Marks) -> Comparison:
    sample = target.run.deciding_sample if target else None
    if not (target and sample and target.case.reads_sent and faults(sample)):
        return Comparison(None, None)
    both = (base.run.transcript if base else None, sample.transcript)
    was, now = (sent_text(each) if each else None for each in both)
    return compare(was, now, base_marks, marks)


def details(case: CaseResult) -> Details:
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
        target.case.rationale if target else "",
        variables,
        {name: as_text(value) for name, value in variables.items()} or {"input": case.input},
        _sent(target, base, base_marks, marks),
        _replies(case, base_marks, marks),
        list(runs.steps(case, base_marks, marks)),
        steps_text.where_they_part(in_output) if in_output else "",
        runs.samples(target, base, base_marks, marks) if target else {},
    )
