"""A run of the gate as one HTML page: regressions first, with old and new reply side by side."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from promptreg.gate.result import CaseResult, Result, VersionResult
from promptreg.report import phrases, steps_text
from promptreg.report.field_tables import Table, field_tables
from promptreg.report.html_page import page
from promptreg.report.model_table import model_table

_TONES = {"FIXED": "good", "NEW": "good", "PASSED": "good", "SKIPPED": "faint", "REMOVED": "faint"}
_MOST_OPEN = 20
# Finding differences takes time that grows with the square of the length.
_MOST_WORDS_COMPARED = 3000
# Below this, marks would cover nearly everything and show nothing.
_LEAST_LIKENESS = 0.25

_Change = Literal["added", "removed"] | None


class _Span(NamedTuple):
    text: str
    change: _Change = None


class _Version(NamedTuple):
    title: str
    total: int
    score: str
    diff: list[_Span]
    field_tables: list[Table]


class _Card(NamedTuple):
    case: CaseResult
    label: str
    tone: str
    # Empty if the run has only one.
    version: str
    is_open: bool
    # What the page's filters select by.
    facets: dict[str, str]
    warnings: list[str]
    replies: dict[str, list[_Span]]
    steps: str


def render(result: Result) -> str:
    is_dry_run = result.plan is not None
    cards = [] if is_dry_run else list(_cards(result))
    return page(
        "gate.html",
        result,
        phrases.plan(result) or phrases.verdict(result),
        versions=[] if is_dry_run else [_version(each, result) for each in result.versions],
        models=model_table(result),
        cards=cards,
        filters=_filters(cards),
    )


def _version(version: VersionResult, result: Result) -> _Version:
    score = phrases.score(version).replace("->", "\u2192")
    diff = [_diff_line(line) for line in version.diff.split("\n")] if version.diff else []
    tables = field_tables(result.fields_of(version))
    return _Version(phrases.title(version), version.tally.total, score, diff, tables)


def _diff_line(line: str) -> _Span:
    if line.startswith(("--- ", "+++ ")) or not line.startswith(("-", "+")):
        return _Span(line)
    return _Span(line, "added" if line.startswith("+") else "removed")


def _cards(result: Result) -> Iterator[_Card]:
    paths = {(each.prompt, each.version, each.model): each.label for each in result.versions}
    for number, case in enumerate(phrases.worst_first(result.cases)):
        label = phrases.label(case)
        yield _Card(
            case,
            label,
            tone=_TONES.get(label, "bad" if case.blocking or label == "ERROR" else "wary"),
            version=paths[case.prompt, case.version, case.model] if len(paths) > 1 else "",
            is_open=number < _MOST_OPEN and (case.blocking or case.change == "regressed"),
            facets=_facets(case),
            warnings=[each for each in (case.excuse, *case.warnings) if each],
            replies=_replies(case),
            steps=steps_text.as_text(case),
        )


def _facets(case: CaseResult) -> dict[str, str]:
    return {
        **({"model": case.model} if case.model else {}),
        "change": case.change or "not compared",
        "outcome": case.outcome,
        "severity": case.severity,
        "category": case.category or "(none)",
    }


def _filters(cards: list[_Card]) -> dict[str, list[str]]:
    names = cards[0].facets if cards else {}
    return {name: sorted({card.facets[name] for card in cards}) for name in names}


def _replies(case: CaseResult) -> dict[str, list[_Span]]:
    if case.reply is None:
        return {}
    if case.base_reply is None or case.base_reply == case.reply:
        return {"Reply": [_Span(case.reply)]}
    was, now = _word_differences(case.base_reply, case.reply)
    return {"Was": was, "Now": now}


def _word_differences(before: str, after: str) -> tuple[list[_Span], list[_Span]]:
    old, new = (re.findall(r"\S+\s*|\s+", text) for text in (before, after))
    if max(len(old), len(new)) > _MOST_WORDS_COMPARED:
        return [_Span(before)], [_Span(after)]
    matcher = SequenceMatcher(None, [word.strip() for word in old], [word.strip() for word in new])
    if matcher.ratio() < _LEAST_LIKENESS and len(old) + len(new) > 60:
        return [_Span(before)], [_Span(after)]
    left, right = [], []
    for action, i, old_end, j, new_end in matcher.get_opcodes():
        left += _marked("".join(old[i:old_end]), None if action == "equal" else "removed")
        right += _marked("".join(new[j:new_end]), None if action == "equal" else "added")
    return left, right


def _marked(text: str, change: _Change) -> list[_Span]:
    """The white space after the last word is left unmarked."""
    words = text.rstrip()
    if not change or not words:
        return [_Span(text)]
    return [_Span(words, change), _Span(text[len(words) :])]
