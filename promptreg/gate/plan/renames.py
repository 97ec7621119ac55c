"""Follows a case or a prompt to its old name, so that a rename neither hides nor blames."""

from collections.abc import Callable, Sequence
from functools import partial

from promptreg.checks.case import Case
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
        if namesake and raw_inputs(namesake) == raw_inputs(case):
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
