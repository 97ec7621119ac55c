"""Follows a case or a prompt to its old name, so that a rename neither hides nor blames."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from promptreg.checks.case import Case, texts_in
from promptreg.gate.plan.changes import (
    edited_defaults,
    expectations,
    inputs,
    own_inputs,
    raw_inputs,
    written_checks,
)
from promptreg.gate.project.project import Project
from promptreg.suite.loading import Prompt
from promptreg.suite.row_ids import MadeId

# Three words in four are kept. With more pairs than this to try, the table was replaced.
_LEAST_LIKENESS, _MOST_PAIRS = 0.75, 2500


def _text(case: Case) -> str:
    return inputs(case, as_written=True) + expectations(case, as_written=True)


def _likeness(case: Case, other: Case) -> tuple[int, bool]:
    turns = zip(written_checks(case), written_checks(other), strict=False)
    return sum(len(one & two) for one, two in turns), case.id == other.id


def former_cases(cases: Sequence[Case], base_cases: Sequence[Case]) -> dict[str, Case]:
    """Maps each case's id to what the case was in the base."""
    unclaimed = {case.id: case for case in base_cases}
    found = {}
    for case in cases:
        namesake = unclaimed.get(case.id)
        # Rows that ask the same are numbered in their order, so there the checks must tell.
        is_numbered = type(case.id) is MadeId and namesake and namesake.checks != case.checks
        if namesake and not is_numbered and raw_inputs(namesake) == raw_inputs(case):
            found[case.id] = unclaimed.pop(case.id)

    def claim_by(key: Callable[[Case], str]) -> None:
        rest = [case for case in cases if case.id not in found] if unclaimed else []
        by_key: dict[str, list[Case]] = {}
        for case in unclaimed.values() if rest else ():
            by_key.setdefault(key(case), []).append(case)
        for case in rest:
            if alike := [each for each in by_key.get(key(case), ()) if each.id in unclaimed]:
                found[case.id] = unclaimed.pop(max(alike, key=partial(_likeness, case)).id)

    # Texts go before an id, because numbering the cases afresh gives one's id to another.
    claim_by(_text)
    claim_by(partial(inputs, as_written=True))
    if unclaimed and len(found) < len(cases):
        claim_by(partial(own_inputs, defaults=edited_defaults(cases, base_cases)))
    claim_by(lambda case: case.id)
    return found | _reworded([each for each in cases if each.id not in found], unclaimed.values())


def _reworded(cases: Iterable[Case], gone: Iterable[Case]) -> dict[str, Case]:
    """Pairs rows with no id of their own whose checks are the same, and their inputs nearly."""
    now, before = ([each for each in side if type(each.id) is MadeId] for side in (cases, gone))
    found: dict[str, Case] = {}
    if not 0 < len(now) * len(before) <= _MOST_PAIRS:
        return found
    from difflib import SequenceMatcher

    def likeness(one: Case, other: Case) -> float:
        if one.place.file != other.place.file or one.written_checks != other.written_checks:
            return 0
        new, old = (" ".join(texts_in(each.vars)).casefold().split()[:200] for each in (one, other))
        return SequenceMatcher(None, new, old, autojunk=False).ratio()

    for case in now:
        best = max(before, key=partial(likeness, case), default=None)
        if best and likeness(case, best) >= _LEAST_LIKENESS:
            found[case.id] = before.pop(before.index(best))
    return found


def former_prompt(name: str, target: Project, base: Project) -> Prompt | None:
    """Finds the base's prompt of that name, or else a vanished one with mostly the same cases."""
    if name in base.suite.prompts:
        return base.suite.prompts[name]
    vanished = [each for old, each in base.suite.prompts.items() if old not in target.suite.prompts]
    if not vanished:
        return None
    cases = target.suite.prompts[name].cases

    def shared(prompt: Prompt) -> int:
        defaults = edited_defaults(cases, prompt.cases)
        asked = {own_inputs(case, defaults) for case in cases}
        return sum(own_inputs(case, defaults) in asked for case in prompt.cases)

    likeliest = max(vanished, key=shared)
    return likeliest if 2 * shared(likeliest) > min(len(cases), len(likeliest.cases)) else None
