"""Follows a case or a prompt to its old name, so that a rename neither hides nor blames."""

from collections.abc import Sequence

from promptreg.checks.case import Case
from promptreg.gate.plan.changes import expectations, inputs, raw_inputs
from promptreg.gate.project.project import Project
from promptreg.suite.loading import Prompt


def _text(case: Case) -> tuple[str, str]:
    return inputs(case, as_written=True), expectations(case, as_written=True)


def former_cases(cases: Sequence[Case], base_cases: Sequence[Case]) -> dict[str, Case]:
    """By id, what each case was in the base."""
    unclaimed = {case.id: case for case in base_cases}
    found = {}
    for case in cases:
        namesake = unclaimed.get(case.id)
        if namesake and raw_inputs(namesake) == raw_inputs(case):
            found[case.id] = unclaimed.pop(case.id)
    rest = [case for case in cases if case.id not in found]
    by_text: dict[tuple[str, str], list[str]] = {}
    for case in unclaimed.values() if rest else ():
        by_text.setdefault(_text(case), []).append(case.id)
    # Text goes before an id, because numbering the cases afresh gives one's id to another.
    for case in rest if by_text else ():
        if ids := by_text.get(_text(case)):
            name = case.id if case.id in ids else ids[0]
            ids.remove(name)
            found[case.id] = unclaimed.pop(name)
    edited = (case.id for case in rest if case.id not in found and case.id in unclaimed)
    return found | {name: unclaimed[name] for name in edited}


def former_prompt(name: str, target: Project, base: Project) -> Prompt | None:
    """The base's prompt of that name, or else a vanished one with mostly the same cases."""
    if name in base.suite.prompts:
        return base.suite.prompts[name]
    vanished = [each for old, each in base.suite.prompts.items() if old not in target.suite.prompts]
    if not vanished:
        return None
    texts = set(map(_text, target.suite.prompts[name].cases))

    def shared(prompt: Prompt) -> int:
        return sum(_text(case) in texts for case in prompt.cases)

    likeliest = max(vanished, key=shared)
    return likeliest if 2 * shared(likeliest) > min(len(texts), len(likeliest.cases)) else None
