"""The cases of a summary, grouped by what a reviewer needs to know of them."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from promptreg.gate.verdict.result import CaseResult, Result
from promptreg.report import edits_text, phrases, steps_text
from promptreg.report.differences import answers, distance, excerpts, has_changed
from promptreg.report.escaping import flat
from promptreg.report.markdown.blocks import code, diff_block, folded
from promptreg.report.markdown.sections import MOST_ENTRIES, Section
from promptreg.wording import plural, shorten, some

_MOST_REASONS = 5
_MOST_OF_A_REASON = 300
_MOST_OF_AN_INPUT = 160
_MOST_OF_A_REPLY = 300
_MOST_OF_A_STEP = 600
_MOST_OF_THE_STEPS = 4_000


class Group(NamedTuple):
    title: str
    # For the note on what was left out.
    noun: str
    unfolded: int
    most: int = MOST_ENTRIES
    # Cases with the same reasons share one entry.
    by_reason: bool = False


REGRESSED = Group("Regressed", "regressed case", 10)
FAILING = Group("Failed", "failed case", 5)
UNCHECKED = Group("Error", "error", 3, 20, by_reason=True)
SKIPPED = Group("Skipped", "skip reason", 3, 20, by_reason=True)
FIXED = Group("Fixed", "fixed case", 5, 30)
UNRELIABLE = Group("Unreliable", "unreliable case", 5, 30)
FLAKY = Group("Flaky", "flaky case", 3, 20)
WARNED = Group("Passed with a warning", "passing case", 3, 20)
CHANGED = Group("Passed with a changed answer", "changed answer", 5, 10)
AS_BEFORE = Group("Still failing", "old failure", 5)
KNOWN = Group("Known", "known failure", 5, 20)
NEW = Group("New", "new case", 0, 20)
REMOVED = Group("Removed", "removed case", 5, 30)
_BY_LABEL = {
    "REGRESSED": REGRESSED,
    "FAILED": FAILING,
    "ERROR": UNCHECKED,
    "STILL FAILING": AS_BEFORE,
    "KNOWN": KNOWN,
    "UNRELIABLE": UNRELIABLE,
    "FLAKY": FLAKY,
    "FIXED": FIXED,
    "WARNING": WARNED,
    "NEW": NEW,
    "REMOVED": REMOVED,
    "SKIPPED": SKIPPED,
}
Groups = dict[Group, list[CaseResult]]


def grouped(result: Result) -> Groups:
    """Groups the cases, worst first. Changed answers are ordered by how much they changed."""
    groups: Groups = {}
    for case in phrases.worst_first(result.cases):
        if group := _group_of(case):
            groups.setdefault(group, []).append(case)
    for group in (AS_BEFORE, KNOWN):
        groups.get(group, []).sort(key=phrases.fails_without_news)
    if CHANGED in groups:
        groups[CHANGED].sort(key=lambda case: -distance(*answers(case)))
    return groups


def _group_of(case: CaseResult) -> Group | None:
    return _BY_LABEL.get(phrases.label(case)) or (CHANGED if has_changed(case) else None)


def section(group: Group, groups: Groups, result: Result) -> Section:
    cases = groups.get(group, [])
    alike: dict[object, list[CaseResult]] = {}
    for number, case in enumerate(cases):
        key = (case.prompt, case.version, case.model, *_reasons(case))
        alike.setdefault(key if group.by_reason else number, []).append(case)
    entries = [
        _entry(own, result.version_label(own[0])) for own in islice(alike.values(), group.most)
    ]
    head = f"### {group.title} ({len(cases)})\n\n"
    return Section(head, entries, group.noun, len(alike), unfolded(group, groups))


def unfolded(group: Group, groups: Groups) -> int:
    """Counts the cases to show at once. An old failure is folded away unless it has news."""
    cases = groups.get(group, [])[: group.unfolded]
    is_old = group in (AS_BEFORE, KNOWN)
    return sum(not phrases.fails_without_news(each) for each in cases) if is_old else group.unfolded


def _entry(cases: list[CaseResult], version: str) -> str:
    case, where = cases[0], f" in {code(version)}" if version else ""
    if len(cases) > 1:
        ids = some([code(each.id) for each in cases])
        return f"{ids}{where}\n{diff_block(_reason_lines(case))}\n"
    heading = f"{code(case.id)}{where}, {case.severity}" + ", **blocks**" * case.blocking
    heading += f", at {code(f'{case.file}:{case.line}')}" if case.change != "removed" else ""
    return f"{heading}\n{diff_block(_lines(case))}\n"


def _lines(case: CaseResult) -> Iterator[tuple[str, str]]:
    if case.input:
        yield " ", f"input: {shorten(flat(case.input), _MOST_OF_AN_INPUT)}"
    files = phrases.attachment_changes(case) or [each.name for each in case.attachments]
    if files:
        yield " ", f"file: {shorten(some(files), _MOST_OF_A_REASON)}"
    yield from ((" ", line) for line in edits_text.lines(case))
    yield from _reason_lines(case)
    if case.parting:
        yield " ", shorten(steps_text.where_they_part(case.parting), _MOST_OF_A_REASON)
    if has_changed(case):
        was, now, has_more = excerpts(*answers(case))
        yield from (("-", was), ("+", now))
        if has_more:
            yield " ", "They also differ further on."
    elif case.reply is not None:
        yield " ", f"reply: {shorten(flat(case.reply), _MOST_OF_A_REPLY)}"


def _reason_lines(case: CaseResult) -> Iterator[tuple[str, str]]:
    reasons = _reasons(case)
    yield from (("!", shorten(flat(each), _MOST_OF_A_REASON)) for each in reasons[:_MOST_REASONS])
    if rest := reasons[_MOST_REASONS:]:
        yield "!", f"and {plural(len(rest), 'more reason')}"


def _reasons(case: CaseResult) -> list[str]:
    warnings = (f"warning: {each}" for each in case.warnings)
    return list(filter(None, (case.excuse, *case.reasons, *warnings)))


def steps(group: Group, groups: Groups) -> Section:
    """Makes a section that folds away the steps of each of the group's conversations."""
    cases = [case for case in groups.get(group, ()) if case.steps]
    entries = [
        folded(
            "The steps of",
            case.id + (f" on {case.model}" if case.model else ""),
            shorten(steps_text.as_text(case, _MOST_OF_A_STEP), _MOST_OF_THE_STEPS),
        )
        for case in cases[: group.unfolded]
    ]
    return Section("", entries, "transcript", len(cases))
