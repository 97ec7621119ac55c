"""A run of the gate as one HTML page: regressions first, with old and new reply side by side."""

from collections import Counter
from typing import NamedTuple
from urllib.parse import urlencode

from promptreg.checks.case import SEVERITIES
from promptreg.gate.verdict.field_result import FieldResult
from promptreg.gate.verdict.result import Result, VersionResult
from promptreg.report import interface, phrases
from promptreg.report.escaping import one_line
from promptreg.report.field_tables import Table, accuracy_table, confusion_table, label_table
from promptreg.report.html import case, diff
from promptreg.report.html.attachments import Figures
from promptreg.report.html.case import STATUSES, Card
from promptreg.report.html.page import page
from promptreg.report.html.store import LONG, LongValues
from promptreg.wording import plural

# The filters in the page's order, by the name that each has in the URL.
_FILTERS = {
    "status": "Status",
    "blocks": "Blocks",
    "version": "Version",
    "model": "Model",
    "change": "Change",
    "edited": "Case edited",
    "outcome": "Outcome",
    "answer": "Answer",
    "severity": "Severity",
    "category": "Category",
    "field": "Wrong field",
}
_ORDERS = {"status": STATUSES, "severity": list(SEVERITIES), "blocks": ["yes", "no"]}


class _Filter(NamedTuple):
    label: str
    values: list[str]
    # It could hide no case, so it is shown only if the address names it.
    is_idle: bool


class _Field(NamedTuple):
    cells: list[str]
    # In points. None if the base's accuracy is not known.
    change: float | None
    wrong: int
    # To the cases in which it is wrong.
    link: str


class _Version(NamedTuple):
    title: str
    score: str
    diff: diff.Diff
    accuracy_scope: str
    field_header: list[str]
    fields: list[_Field]
    confusions: list[Table]
    labels: list[Table]


def render(result: Result) -> str:
    is_dry_run = result.plan is not None
    cards = [] if is_dry_run else list(case.cards(result))
    return page(
        "gate.html",
        result,
        phrases.plan(result) or phrases.verdict(result),
        versions=[] if is_dry_run else [_version(each, result) for each in result.versions],
        counts={blocks: _counts(cards, blocks) for blocks in (True, False)},
        interfaces=interface.groups(result),
        cards=cards,
        filters=_filters(cards),
        details=case.details,
        tone=case.tone_of,
        store=LongValues(),
        figures=Figures(),
        long=LONG,
    )


def _version(version: VersionResult, result: Result) -> _Version:
    fields = result.fields_of(version)
    header, *rows = accuracy_table(fields)
    only = {"version": one_line(version.label)} if len(result.versions) > 1 else {}
    return _Version(
        phrases.title(version),
        _score(version, result).replace("->", "\u2192"),
        diff.read(version.whole_diff),
        phrases.accuracy_scope(version, result) if fields else "",
        [name.capitalize() for name in header],
        [_field(field, cells, only) for field, cells in zip(fields, rows, strict=True)],
        list(filter(None, (confusion_table(each) for each in fields if each.confusion))),
        list(filter(None, map(label_table, fields))),
    )


def _field(field: FieldResult, cells: list[str], only: dict[str, str]) -> _Field:
    change = None if field.base is None or field.target is None else field.target - field.base
    link = "#" + urlencode({**only, "field": one_line(field.field)})
    return _Field(cells, change and 100 * change, field.checked - field.correct, link)


def _score(version: VersionResult, result: Result) -> str:
    """Words the score. With errors, its change is over the cases that both sides could check."""
    score, checked = phrases.score(version, result), {"pass", "fail"}
    both = [e for e in result.cases_of(version) if {e.outcome, e.base_outcome} <= checked]
    if not version.tally.errors:
        return f"{plural(version.tally.total, 'case')}, {score}"
    if not both:
        return score
    was, now = sum(e.base_outcome == "pass" for e in both), sum(e.outcome == "pass" for e in both)
    return f"{score}; {was}/{len(both)} -> {now}/{len(both)} on the cases checked on both sides"


def _counts(cards: list[Card], blocks: bool) -> dict[str, int]:
    counts = Counter(card.status for card in cards if card.case.blocking == blocks)
    return {status: counts[status] for status in STATUSES if counts[status]}


def _filters(cards: list[Card]) -> dict[str, _Filter]:
    filters = {}
    for name, label in _FILTERS.items():
        counts = Counter(value for card in cards for value in card.facets.get(name, ()))
        values = [each for each in _ORDERS.get(name, sorted(counts)) if each in counts]
        is_idle = name != "status" and all(each == len(cards) for each in counts.values())
        filters[name] = _Filter(label, values, is_idle)
    return filters
