"""Why a case fails or used to, and the text of its replies that shows it."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from promptreg.checks import locating
from promptreg.checks.case import EXPECTED_KEY, AnyCheck
from promptreg.checks.grading import SCHEMA, WHOLE_REPLY, CheckResult
from promptreg.checks.json_spans import Range
from promptreg.checks.kinds.structure import accepts_fences
from promptreg.checks.kinds.tools import NO_TOOL_CALL, TOOL_CALL, tools_named
from promptreg.checks.sent import sent_text
from promptreg.checks.transcript import Transcript
from promptreg.gate.verdict.evidence import Side
from promptreg.replies.reply import Reply
from promptreg.report.html.marks import Mark, Marks, Style, styled
from promptreg.run.case_run import Sample
from promptreg.wording import quote, some


class Explanation(NamedTuple):
    # Every second part is a regular expression.
    parts: list[str]
    # The check's kind, if a check gave the reason.
    kind: str = ""
    # What its patterns matched.
    matched: str = ""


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


def _breaking(side: Side, sample: Sample, result: CheckResult) -> Iterator[_Located]:
    check, fences = result.check, accepts_fences(side.case)
    for turn in _turns(side, sample, check):
        reply = turn.reply
        if check and check.kind in (TOOL_CALL, NO_TOOL_CALL):
            for step in [each for _, each in turn.calls] or [reply]:
                yield _Located(step.shown, list(_calls(step, tools_named(check))))
        elif check:
            yield from _on_texts(check, sample, turn, partial(locating.breaking, fences=fences))
            if texts := result.outcome.unsupported:
                yield _Located(reply.shown, locating.unsupported(check, reply.answer, texts))
        elif turn.failure and len(reply.tool_calls) == 1:  # the run ended at this call
            yield _Located(reply.shown, list(_calls(reply, ())))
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


def _calls(reply: Reply, names: Sequence[str]) -> Iterator[Range]:
    """Locates the calls of the named tools in the shown reply, or all calls if none is named."""
    end = len(reply.answer)
    for call in reply.tool_calls:
        written = f"{call.name}({call.arguments})"
        end = reply.shown.index(written, end) + len(written)
        if not names or call.name in names:
            yield end - len(written), end


def _meeting(side: Side, check: AnyCheck) -> Iterator[_Located]:
    """Locates what meets the check in this side's shown reply, if the check passed there."""
    sample = side.run.deciding_sample
    if sample is None:
        return
    for _, outcome, own in sample.results:
        for turn in _turns(side, sample, own) if own == check and outcome.status == "pass" else ():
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
            add(_breaking(side, sample, result), "broke")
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
        (fault, sample, result)
        for sample in samples
        for result in faults(sample)
        for _, fault in result.faults()
    ]
    explained = []
    for reason in reasons:
        fitting = [each for each in given if reason.startswith(each[0])]
        if side is None or not fitting:
            explained.append(Explanation([reason]))
            continue
        _, sample, result = max(fitting, key=lambda each: len(each[0]))
        kind = "" if result.kind in (WHOLE_REPLY, EXPECTED_KEY) else result.kind
        patterns = locating.patterns_of(result.check) if result.check else []
        matched = _matched(side, sample, result, other, other_name) if patterns else ""
        explained.append(Explanation(_split_at(patterns, reason), kind, matched))
    return explained


def _split_at(patterns: list[str], reason: str) -> list[str]:
    written = (re.escape(f"/{each}/") for each in sorted(patterns, key=len, reverse=True))
    return re.split(f"({'|'.join(written)})", reason) if patterns else [reason]


def _matched(
    side: Side, sample: Sample, result: CheckResult, other: Side | None, other_name: str
) -> str:
    if here := _quoted(_breaking(side, sample, result)):
        return "" if here in result.outcome.reason else f"It matched {here}."
    there = _quoted(_meeting(other, result.check)) if other and result.check else ""
    return f"In {other_name} it matched {there}." if there else ""


def _quoted(places: Iterator[_Located]) -> str:
    texts = (text[start:end] for text, ranges in places for start, end in ranges if start < end)
    return some([quote(each) for each in dict.fromkeys(texts)])
