"""Whether a case that reads its request fails because retrieval changed, or only wording."""

import re
from collections import Counter
from collections.abc import Iterator

from promptreg.checks.sent import sent_messages, sent_text
from promptreg.checks.transcript import Transcript
from promptreg.gate.verdict.compared import ComparedCase
from promptreg.replies.messages import text_of
from promptreg.run.case_run import CaseRun
from promptreg.wording import shorten

# The end of a line, also within JSON, or of a sentence.
_BREAK = r"\n|\\n|(?<=[.!?])\s+|(?<=[\u3002\uff01\uff1f])"
_MOST_LINES = 4
_LONGEST_LINE = 240


def cause(compared: ComparedCase) -> Iterator[str]:
    """Yields one reason: what changed, with the lines in which the two requests differ."""
    run, base_run = compared.run, compared.base_run
    if not (compared.pair.affected and run.outcome == "fail" and compared.case.reads_sent):
        return
    if not (base_run and base_run.transcript and run.transcript) or run.transcript.failure:
        return
    *_, (before, now) = zip(base_run.transcript.each_turn, run.transcript.each_turn, strict=False)
    if sent_text(before) == sent_text(now):
        if before.reply.shown != now.reply.shown:
            yield "retrieval is as in the base: the same text was sent, and the reply changed"
        return
    if _broke_request_check(run, base_run) or _results(before) != _results(now):
        heading = "retrieval changed. The requests differ in:"
    elif _failed_on_request(run):
        heading = "the requests differ in:"
    elif any(each.of == "request" for top in compared.case.all_checks for each in top.walk()):
        heading = (
            "wording changed, and the request still passes its checks. The requests differ in:"
        )
    else:
        heading = (
            "retrieval or wording changed; `of: request` can tell which. The requests differ in:"
        )
    yield "\n".join((heading, *difference(sent_text(before), sent_text(now))))


def _failed_on_request(run: CaseRun) -> list[object]:
    results = (*run.results("fail"), *run.results("warn"))
    checks = (each.check for each in results if each.check)
    return [check for check in checks if any(each.of == "request" for each in check.walk())]


def _broke_request_check(run: CaseRun, base_run: CaseRun) -> bool:
    passed = [each.check for each in base_run.results("pass")]
    return any(check in passed for check in _failed_on_request(run))


def _results(transcript: Transcript) -> set[str]:
    return {text_of(each) for each in sent_messages(transcript) if each["role"] == "tool"}


def difference(before: str, now: str) -> Iterator[str]:
    """Yields the sentences that only one side has, each after - or +."""
    old, new = (Counter(filter(None, map(str.strip, re.split(_BREAK, e)))) for e in (before, now))
    gone, come = list(old - new), list(new - old)
    if not (gone or come):
        yield "only order or spacing"
    # Two long lines are shown from where they part.
    pairs = enumerate(zip(gone[0], come[0], strict=False)) if gone and come else iter(())
    shared = next((at for at, (one, other) in pairs if one != other), 0)
    if shared > _LONGEST_LINE // 2:
        gone[0], come[0] = ("..." + each[0][shared - 40 :] for each in (gone, come))
    for sign, lines in (("-", gone), ("+", come)):
        yield from (f"{sign} {shorten(each, _LONGEST_LINE)}" for each in lines[:_MOST_LINES])
        if len(lines) > _MOST_LINES:
            yield f"{sign} and {len(lines) - _MOST_LINES} more"
