"""A case's steps and its samples, with the base's beside the target's."""

from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest
from typing import NamedTuple

from promptreg.gate.verdict.evidence import Side
from promptreg.gate.verdict.result import CaseResult
from promptreg.gate.verdict.steps import INSTRUCTING, Pair, Parting, Said, Step, paired
from promptreg.report import steps_text
from promptreg.report.html.findings import faultless_steps
from promptreg.report.html.marks import Comparison, Marks, Span, compare, spans
from promptreg.run.case_run import Sample

_STATUSES = {"pass": "passed", "warn": "passed", "fail": "failed", "error": "error"}


class Message(NamedTuple):
    role: str
    text: Comparison
    note: str = ""

    @property
    def instructs(self) -> bool:
        return self.role in INSTRUCTING


class ShownStep(NamedTuple):
    title: str
    messages: list[Message]
    # The base's run is shown beside the target's.
    has_sides: bool
    # "base" or "target", if the other's run has no such step.
    only_in: str
    # Set on the first step at which base and target differ.
    parting: str
    # The number of the target's step, from 1, or 0 if only the base takes it.
    number: int


class SampleGroup(NamedTuple):
    """The samples that gave the same reply, with the same outcome."""

    title: str
    status: str
    reply: list[Span] | None
    reasons: tuple[str, ...]


class Samples(NamedTuple):
    passes: int
    total: int
    groups: list[SampleGroup]


def steps(case: CaseResult, base_marks: Marks, marks: Marks, *, quick: bool) -> Iterator[ShownStep]:
    """Yields the case's steps to show. Up to the parting, the target's run stands for both."""
    parting = case.parting if case.parting and case.parting.at != "output" else None
    has_sides = False
    sides = (case.evidence.base, case.evidence.target) if case.evidence else (None, None)
    base_faultless, faultless = map(faultless_steps, sides)
    for old, new in _pairs(case) if parting else ((None, at) for at in range(len(case.steps))):
        was = None if old is None else case.base_steps[old]
        now = None if new is None else case.steps[new]
        where = ""
        if parting and not has_sides and _is_at(parting, old, new):
            has_sides, where = True, steps_text.where_they_part(parting)
        # The edit itself changes the first request, and the prompt's diff shows that.
        compares_sent = has_sides and not (new == 0 and was)
        messages = list(_sent(was, now) if compares_sent else _own(now.sent if now else ()))
        before = was.reply if was and has_sides else None
        old_marks = _without_red(base_marks) if old in base_faultless else base_marks
        new_marks = _without_red(marks) if new in faultless else marks
        text = compare(before, now.reply if now else None, old_marks, new_marks, quick=quick)
        messages.append(Message("model", text, _cut_off(was if has_sides else None, now)))
        messages += _own(now.http if now else ())
        only_in = "" if not has_sides or (was and now) else "base" if was else "target"
        title, number = _step_title(old, new, only_in), 0 if new is None else new + 1
        yield ShownStep(title, messages, has_sides, only_in, where, number)


def _without_red(marks: Marks) -> Marks:
    return {text: [each for each in own if each.style != "broke"] for text, own in marks.items()}


def _pairs(case: CaseResult) -> list[Pair]:
    """Pairs the base's steps with the target's, as the gate does to find the parting."""
    assert case.evidence and case.evidence.base_run
    base, target = case.evidence.base_run.transcript, case.evidence.target.run.transcript
    assert base and target
    return paired(base, target)


def _is_at(parting: Parting, old: int | None, new: int | None) -> bool:
    at = parting.step - 1
    return (old, new) == (at, None) if parting.now is None else new == at


def _step_title(old: int | None, new: int | None, only_in: str) -> str:
    title = f"Step {((old or 0) if new is None else new) + 1}"
    if only_in:
        return f"{title}, only in the {only_in}"
    return title if old is None or old == new else f"{title}, which was step {old + 1}"


def _own(sent: Sequence[Said]) -> Iterator[Message]:
    return (Message(each.role, Comparison(None, spans(each.text), True)) for each in sent)


def _sent(was: Step | None, now: Step | None) -> Iterator[Message]:
    yield from _own([each for each in (now.sent if now else ()) if each.role in INSTRUCTING])
    old, new = ([e for e in s.sent if e.role not in INSTRUCTING] if s else [] for s in (was, now))
    for before, after in zip_longest(old, new):
        if before and after and before.role == after.role:
            yield Message(after.role, compare(before.text, after.text, {}, {}))
            continue
        if before:
            yield Message(before.role, Comparison(spans(before.text), None))
        if after:
            yield Message(after.role, Comparison(None, spans(after.text)))


def _cut_off(was: Step | None, now: Step | None) -> str:
    if now and now.cut_off:
        return "Both were cut off." if was and was.cut_off else "The target's reply was cut off."
    return "The base's reply was cut off." if was and was.cut_off else ""


class _Drawn(NamedTuple):
    status: str
    reply: str | None
    reasons: tuple[str, ...] = ()


def _drawn(sample: Sample) -> _Drawn:
    reasons = (each.outcome.reason for each in sample.results if each.outcome.status != "pass")
    reply = sample.transcript.reply.shown if sample.transcript else None
    return _Drawn(_STATUSES[sample.status], reply, tuple(dict.fromkeys(reasons)))


def samples(target: Side, base: Side | None, base_marks: Marks, marks: Marks) -> dict[str, Samples]:
    """Groups each side's samples. Returns none if the page shows all the replies anyway."""
    run = target.run
    now = [_drawn(each) for each in max(run.samples, run.measured, key=len)]
    was = [_drawn(each) for each in base.run.samples] if base else []
    if run.appeal:
        # An appeal keeps only the base's replies, and whether each passed.
        known = {(each.status, each.reply): each for each in was}
        kept = (("passed" if e.passed else "failed", e.reply.shown) for e in run.appeal.base)
        was = [known.get(each, _Drawn(*each)) for each in kept]
    if max(len(was), len(now)) < 2:
        return {}
    sides = {"Was": (was, base_marks), "Now": (now, marks)}
    return {name: _grouped(*side) for name, side in sides.items() if side[0]}


def _grouped(drawn: list[_Drawn], marks: Marks) -> Samples:
    numbers: dict[_Drawn, list[int]] = {}
    for number, each in enumerate(drawn, 1):
        numbers.setdefault(each, []).append(number)
    groups = []
    for (status, reply, reasons), own in numbers.items():
        shown = None if reply is None else spans(reply, marks.get(reply, ()))
        groups.append(SampleGroup(_title(own), status, shown, reasons))
    return Samples(sum(each.status == "passed" for each in drawn), len(drawn), groups)


def _title(numbers: list[int]) -> str:
    """Names the samples, as in "Samples 1, 3 to 7"."""
    parts: list[str] = []
    for _, pairs in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        run = [str(number) for _, number in pairs]
        parts += [f"{run[0]} to {run[-1]}"] if len(run) > 2 else run
    return f"Sample{'s' * (len(numbers) > 1)} {', '.join(parts)}"
