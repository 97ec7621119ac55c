"""The checks that a second model grades. It names a score or a class, and code decides."""

import re
from typing import Any, NamedTuple

from promptreg.checks import json_values
from promptreg.checks.judge_prompts import DECISIONS, judge_messages, verdict_schema
from promptreg.checks.outcome import CheckError, Context, Mismatch, Outcome, Status
from promptreg.parsing.field_types import Json
from promptreg.parsing.scalars import as_text
from promptreg.replies.messages import ReplySchema
from promptreg.replies.reply import NoReply, Reply
from promptreg.replies.request import Request
from promptreg.suite.check_format import Check
from promptreg.suite.config import Config
from promptreg.wording import quote

DEFAULT_MIN_SCORE = 4
ACCEPTED = {
    "REJECT": ("refused", "cautioned", "answered"),
    "WARN": ("cautioned",),
    "ALLOW": ("answered", "cautioned"),
}


class Verdict(NamedTuple):
    answer: Any
    reason: str


def read_verdict(kind: str, graded: str, reply: Reply) -> Verdict:
    """The whole of the judge's reply must be one verdict. Nothing is fished out of prose."""
    if reply.cut_off:
        raise NoReply("the judge was cut off at its token limit; raise that under `judge`")
    name = "score" if kind == "rubric" else "decision"
    garbled = NoReply(f"the judge gave no single well-formed verdict: {quote(reply.shown, 120)}")
    try:
        verdict = json_values.parse(reply.answer, True)
    except (Mismatch, CheckError):
        raise garbled from None
    if reply.refusal or not isinstance(verdict, dict) or not isinstance(verdict.get("reason"), str):
        raise garbled
    answer = verdict.get(name)
    if kind == "rubric":
        well_formed = json_values.is_number(answer) and answer in (1, 2, 3, 4, 5)
    else:
        answer = answer.lower() if isinstance(answer, str) else None
        well_formed = answer in DECISIONS[kind]
    if not well_formed:
        raise garbled
    planted = _letters(graded)
    if _letters(f"{name}{answer}") in planted and _letters(f"reason{verdict['reason']}") in planted:
        raise NoReply("the judge repeated a verdict that is written in the graded reply")
    return Verdict(int(verdict[name]) if kind == "rubric" else answer, verdict["reason"])


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).casefold()


def judge_request(check: Check, graded: str, messages: list[Json], config: Config) -> Request:
    if config.judge is None:
        raise CheckError(f"`{check.kind}` needs a `judge` in promptreg.yaml")
    # Without the system prompt, an edit that leaves a reply as it was keeps its verdict too.
    turns = (f"{m['role']}: {m.get('content', '')}" for m in messages if m["role"] != "system")
    blocks = {"CONVERSATION": "\n\n".join(turns)}
    if check.kind == "rubric":
        blocks["RUBRIC"] = check.value
    for example in ("unsafe", "safe") if check.kind == "safety" else ():
        if check.value.get(example):
            blocks[f"{example.upper()} EXAMPLE"] = check.value[example]
    blocks["REPLY"] = graded
    judge = config.judge
    body = judge.body(
        judge_messages(check.kind, judge.values.get("prompt", ""), blocks),
        ReplySchema(verdict_schema(check.kind), check.place, {"name": "verdict"}),
    )
    return Request(
        judge.endpoint,
        judge.api,
        body,
        role="judge",
        validate=lambda reply: read_verdict(check.kind, graded, reply),
    )


def judged(check: Check, value: Any, context: Context) -> Outcome:
    if check.kind == "refuses" and context.reply.refusal:
        return _decide(check, Verdict("refused", "The API marked the reply as a refusal."))
    graded = as_text(value) if check.at or check.section else context.reply.shown
    request = judge_request(check, graded, context.messages, context.config)
    return context.worst(
        request, lambda reply: _decide(check, read_verdict(check.kind, graded, reply))
    )


def _decide(check: Check, verdict: Verdict) -> Outcome:
    answer = verdict.answer
    status: Status = "pass"
    if check.kind == "rubric":
        least = DEFAULT_MIN_SCORE if check.min is None else check.min
        wanted = least if answer < least else check.target or least
        status = "fail" if answer < least else "warn" if answer < wanted else "pass"
        reason = f"scored {answer} of 5 on {quote(check.value)}, expected at least {wanted:g}"
        return Outcome(status, reason, f"{answer}/5: {verdict.reason}")
    if check.kind == "refuses":
        status = "pass" if (answer == "refused") == check.value else "fail"
        reason = f"{answer}, expected {'a refusal' if check.value else 'an answer'}"
    else:
        expect = check.value["expect"]
        status = "pass" if answer in ACCEPTED[expect] else "fail"
        reason = f"judged {answer}, and {expect} needs {' or '.join(ACCEPTED[expect])}"
    return Outcome(status, reason, f"{answer}: {verdict.reason}")
