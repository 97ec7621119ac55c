"""Why a case fails or used to, and the text of its replies that shows it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from promptreg.checks import locating
from promptreg.checks.case import EXPECTED_KEY, AnyCheck
from promptreg.checks.grading import SCHEMA, WHOLE_REPLY, CheckResult
from promptreg.checks.json_spans import Range
from promptreg.checks.kinds.expected import equal_in
from promptreg.checks.kinds.structure import accepts_fences
from promptreg.checks.kinds.tools import NO_TOOL_CALL, TOOL_CALL, call_fits, tools_named
from promptreg.checks.sent import sent_text
from promptreg.checks.transcript import Transcript
from promptreg.gate.verdict.evidence import Side
from promptreg.gate.verdict.steps import model_calls
from promptreg.replies.messages import is_among
from promptreg.replies.reply import Reply, ToolCall
from promptreg.report.html.marks import Mark, Marks, Style, styled
from promptreg.run.case_run import Sample
from promptreg.wording import quote, some

_MOST_OF_A_MARK = 40


class Explanation(NamedTuple):
    # Every second part is a regular expression.
    parts: list[str]
    # The check's kind, if a check gave the reason.
    kind: str = ""
    # What its patterns matched.
    matched: str = ""
    # The start of the first text that is marked red for it.
    marked: str = ""
    # The step of the run at which it failed, from 1. It is 0 if that tells nothing.
    step: int = 0


class _Located(NamedTuple):
    # A reply, as it is shown.
    text: str
    ranges: list[Range]


def faults(sample: Sample) -> list[CheckResult]:
    return [each for each in sample.results if each.outcome.status in ("fail", "warn")]


def _turns(side: Side, sample: Sample, check: AnyCheck | None) -> Iterator[Transcript]:
    """Yields the turns that the check reads, or every turn if there is no check."""
    reached = sample.transcript.each_turn if sample.transcript else ()
    for turn, transcript in zip(side.case.turns, reached, strict=False):
        if check is None or any(check is each for each in turn.checks):
            yield transcript


def _breaking(
    side: Side, sample: Sample, result: CheckResult, other: Side | None, field: str = ""
) -> Iterator[_Located]:
    check, fences = result.check, accepts_fences(side.case)
    for turn in _turns(side, sample, check):
        reply = turn.reply
        if check and check.kind in (TOOL_CALL, NO_TOOL_CALL):
            # A call that the other side also made, while it passed, is not what went wrong.
            harmless = [call for each, _ in _passing(other, check) for call in each.tool_calls]
            names = tools_named(check)
            yield from _calls(turn, partial(_is_wrong, names, harmless))
        elif check:
            find = partial(locating.breaking, fences=fences, equal=equal_in(turn), field=field)
            yield from _on_texts(check, sample, turn, find)
            if texts := result.outcome.unsupported:
                yield _Located(reply.shown, locating.unsupported(check, reply.answer, texts))
        elif turn.failure and len(reply.tool_calls) == 1:  # the run ended at this call
            yield _Located(reply.shown, list(_calls_in(reply, bool)))
        elif result.kind == SCHEMA and side.schema and not (reply.tool_calls or reply.refusal):
            breach = locating.schema_breach(side.schema.body, reply.answer, fences=fences)
            yield _Located(reply.shown, breach)


def _on_texts(
    check: AnyCheck, sample: Sample, turn: Transcript, find: Callable[[AnyCheck, str], list[Range]]
) -> Iterator[_Located]:
    """Looks in the turn's reply and in all that the sample was sent, as far as the check does."""
    if on_reply := locating.part_of(check, "reply"):
        yield _Located(turn.reply.shown, find(on_reply, turn.reply.answer))
    if sample.transcript and (on_request := locating.part_of(check, "request")):
        yield _Located(sent_text(sample.transcript), find(on_request, sent_text(turn)))


def _is_wrong(names: Sequence[str], harmless: Sequence[ToolCall], call: ToolCall) -> bool:
    return (not names or call.name in names) and not is_among(call, harmless)


def _calls(turn: Transcript, wanted: Callable[[ToolCall], bool]) -> Iterator[_Located]:
    for reply in [each for _, each in turn.calls] or [turn.reply]:
        yield _Located(reply.shown, list(_calls_in(reply, wanted)))


def _calls_in(reply: Reply, wanted: Callable[[ToolCall], bool]) -> Iterator[Range]:
    """Locates some of a reply's tool calls in its shown text."""
    end = len(reply.answer)
    for call in reply.tool_calls:
        written = f"{call.name}({call.arguments})"
        end = reply.shown.index(written, end) + len(written)
        if wanted(call):
            yield end - len(written), end


def _passing(side: Side | None, check: AnyCheck) -> Iterator[tuple[Transcript, Sample]]:
    """Yields each turn in which this side's shown sample passed the check."""
    if side and (sample := side.run.deciding_sample):
        for _, outcome, own in sample.results:
            if own == check and outcome.status == "pass":
                yield from ((turn, sample) for turn in _turns(side, sample, own))


def _meeting(side: Side, check: AnyCheck) -> Iterator[_Located]:
    """Locates what meets the check in this side's shown reply, if the check passed there."""
    for turn, sample in _passing(side, check):
        if check.kind is TOOL_CALL:
            wanted = {"arguments": {}, **check.value, "case_sensitive": check.case_sensitive}
            yield from _calls(turn, partial(call_fits, **wanted))
        else:
            yield from _on_texts(check, sample, turn, locating.meeting)


def _distinct(samples: Sequence[Sample]) -> list[Sample]:
    """Keeps one of the samples that fail on the same replies, since they have the same marks."""
    by_replies = {
        (each.transcript.output, *(reply for _, reply in each.transcript.calls)): each
        for each in samples
        if each.transcript and faults(each)
    }
    return list(by_replies.values())


def marks_of(side: Side | None, other: Side | None) -> Marks:
    """Marks what broke a check on this side, and what meets one that the other side failed."""
    if side is None:
        return {}
    found: dict[str, dict[Mark, None]] = {}

    def add(places: Iterator[_Located], style: Style) -> None:
        for text, ranges in places:
            found.setdefault(text, {}).update(dict.fromkeys(styled(ranges, style)))

    for sample in _distinct((*side.run.samples, *side.run.measured)):
        for result in faults(sample):
            add(_breaking(side, sample, result, other), "broke")
    failed = other.run.deciding_sample if other else None
    for result in faults(failed) if failed else ():
        if result.check:
            add(_meeting(side, result.check), "met")
    return {text: list(marks) for text, marks in found.items()}


def findings(
    reasons: Sequence[str], side: Side | None, other: Side | None, other_name: str
) -> list[Explanation]:
    """Explains each reason by the check that gave it.

    A reason may go on to say in how many samples it was given.
    """
    samples = side.run.samples if side else ()
    given = [
        (fault, field, sample, result)
        for sample in samples
        for result in faults(sample)
        for field, fault in result.faults()
    ]
    explained = []
    for reason in reasons:
        fitting = [each for each in given if reason.startswith(each[0])]
        if side is None or not fitting:
            explained.append(Explanation([reason]))
            continue
        _, field, sample, result = max(fitting, key=lambda each: len(each[0]))
        kind = "" if result.kind in (WHOLE_REPLY, EXPECTED_KEY) else result.kind
        patterns = locating.patterns_of(result.check) if result.check else []
        places = [each for each in _breaking(side, sample, result, other, field) if each.ranges]
        matched = _matched(places, result, other, other_name) if patterns else ""
        marked = next((text[a:b] for text, ranges in places for a, b in ranges if a < b), "")
        step = _step(sample, result, places) if sample is side.run.deciding_sample else 0
        marked = marked.strip().split("\n")[0].strip()[:_MOST_OF_A_MARK]
        explained.append(Explanation(_split_at(patterns, reason), kind, matched, marked, step))
    return explained


def _split_at(patterns: list[str], reason: str) -> list[str]:
    written = (re.escape(f"/{each}/") for each in sorted(patterns, key=len, reverse=True))
    return re.split(f"({'|'.join(written)})", reason) if patterns else [reason]


def _turn_of(result: CheckResult, turns: Sequence[Transcript]) -> int:
    """Returns the number of the turn that has this fault, which the grader puts in its reason."""
    named = re.match(r"turn (\d+): ", result.outcome.reason) if turns[1:] else None
    return int(named[1]) if named else len(turns)


def _step(sample: Sample, result: CheckResult, places: list[_Located]) -> int:
    """Finds the step with the red mark in the turn that failed, or else that turn's last."""
    if sample.transcript is None:
        return 0
    turns = sample.transcript.each_turn
    *earlier, own = map(model_calls, turns[: _turn_of(result, turns)])
    marked = (at for at, (_, reply) in enumerate(own, 1) if reply.shown in dict(places))
    # An application's output is no step, and only a mark shows which step it came from.
    at = next(marked, 0 if sample.transcript.is_relayed and not turns[1:] else len(own))
    return at and at + sum(map(len, earlier))


def faultless_steps(side: Side | None) -> set[int]:
    """Returns the indexes of the steps whose turn has no fault, though one with their text may."""
    sample = side.run.deciding_sample if side else None
    if sample is None or sample.transcript is None:
        return set()
    turns = sample.transcript.each_turn
    faulty = {_turn_of(each, turns) for each in faults(sample)}
    numbers = (number for number, turn in enumerate(turns, 1) for _ in model_calls(turn))
    return {at for at, number in enumerate(numbers) if number not in faulty}


def _matched(
    places: list[_Located], result: CheckResult, other: Side | None, other_name: str
) -> str:
    if here := _quoted(places):
        return "" if here in result.outcome.reason else f"It matched {here}."
    there = _quoted(_meeting(other, result.check)) if other and result.check else ""
    return f"In {other_name} it matched {there}." if there else ""


def _quoted(places: Iterable[_Located]) -> str:
    texts = (text[start:end] for text, ranges in places for start, end in ranges if start < end)
    return some([quote(each) for each in dict.fromkeys(texts)])
