"""The words for a run's steps, which every format shares."""

import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from promptreg.gate.verdict.result import CaseResult
from promptreg.gate.verdict.steps import Parting, Step
from promptreg.wording import plural, shorten

_ABSENT = "(no such step)"


class StepRow(NamedTuple):
    # The step's number on its first row, and the speaker.
    label: str
    text: str
    role: str


def rows(steps: Sequence[Step]) -> Iterator[StepRow]:
    width = len(str(len(steps)))
    for number, step in enumerate(steps, 1):
        said = [(each.role, each.text) for each in step.sent]
        said.append(("model", step.reply + " [cut off]" * step.cut_off))
        said += ((each.role, each.text) for each in step.http)
        for at, (role, text) in enumerate(said):
            lead = " " * (5 + width) if at else f"step {number:>{width}}"
            yield StepRow(f"{lead} {role:<6} ", text, role)


def where_they_part(parting: Parting) -> str:
    if parting.at == "output":
        alike = plural(parting.step, "step")
        return f"Base and target differ only in the output, after {alike} with the same replies."
    lead = f"Base and target first differ at step {parting.step}"
    if parting.was is None or parting.now is None:
        return f"{lead}, which only the {'target' if parting.was is None else 'base'} takes."
    changes = ", ".join(parting.request_changes)
    if parting.at == "request":
        return f"{lead}, in the request" + (f" ({changes})." if changes else ".")
    return f"{lead}, in the reply." + (f" The requests differ in: {changes}." if changes else "")


def sides(parting: Parting) -> tuple[tuple[str, str], tuple[str, str]]:
    was, now = (_ABSENT if each is None else each for each in (parting.was, parting.now))
    return ("was", was), ("now", now)


def holds_replies(case: CaseResult) -> bool:
    """Whether the steps show both sides' last replies, which may answer different questions."""
    return bool(case.parting and case.steps and case.steps[-1].reply == case.reply)


def as_text(case: CaseResult, most: int = sys.maxsize) -> str:
    """Writes out the steps and the parting, with up to `most` characters of each message."""
    lines = [_hanging(row.label, shorten(row.text, most)) for row in rows(case.steps)]
    if case.parting:
        lines.append(where_they_part(case.parting))
        lines += (_hanging(f"{name}: ", shorten(text, most)) for name, text in sides(case.parting))
    return "\n".join(lines)


def _hanging(label: str, text: str) -> str:
    """Indents the text under its label, so that no line of a message can pass for a step."""
    return label + text.strip().replace("\n", "\n" + " " * len(label))
