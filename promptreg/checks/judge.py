"""How the judge is asked, and how its verdict is read."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from promptreg.checks import json_values
from promptreg.checks.case import AnyCheck, Graders
from promptreg.checks.judge_prompts import DECISIONS, judge_messages, verdict_schema
from promptreg.checks.outcome import CheckError, Mismatch
from promptreg.replies.messages import Message, ReplySchema, attachments_in, shown
from promptreg.replies.reply import NoReply, Reply
from promptreg.replies.request import Request
from promptreg.wording import quote


class Verdict(NamedTuple):
    answer: Any
    reason: str


def read_verdict(kind: str, graded: str, reply: Reply) -> Verdict:
    """The whole of the judge's reply must be one verdict. Nothing is fished out of prose."""
    if reply.cut_off:
        raise NoReply("the judge was cut off at its token limit; raise that under `judge`")
    if reply.refusal:
        raise NoReply(f"the judge refused to give a verdict: {quote(reply.refusal, 120)}")
    name = "score" if kind == "rubric" else "decision"
    malformed = NoReply(f"the judge gave no single well-formed verdict: {quote(reply.shown, 120)}")
    try:
        verdict = json_values.parse(reply.answer, True)
    except (Mismatch, CheckError):
        raise malformed from None
    if not isinstance(verdict, dict) or not isinstance(verdict.get("reason"), str):
        raise malformed
    answer = verdict.get(name)
    if kind == "rubric":
        well_formed = json_values.is_number(answer) and answer in (1, 2, 3, 4, 5)
    else:
        answer = answer.lower() if isinstance(answer, str) else None
        well_formed = answer in DECISIONS[kind]
    if not well_formed:
        raise malformed
    in_reply = _letters(graded)
    if (
        _letters(f"{name}{answer}") in in_reply
        and _letters(f"reason{verdict['reason']}") in in_reply
    ):
        raise NoReply("the judge repeated a verdict that is written in the graded reply")
    return Verdict(int(verdict[name]) if kind == "rubric" else answer, verdict["reason"])


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).casefold()


def judge_request(
    check: AnyCheck,
    graded: str,
    messages: Sequence[Message],
    graders: Graders,
    guidance: dict[str, str],
) -> Request:
    """`guidance` holds the check's own texts, each under the name of its block."""
    judge, kind = graders.judge, check.kind.name
    if judge is None:
        raise CheckError(f"`{kind}` needs a `judge` in promptreg.yaml")
    # Without the system prompt, an edit that leaves a reply as it was keeps its verdict too.
    turns = (f"{m['role']}: {shown(m)}" for m in messages if m["role"] != "system")
    blocks = {"CONVERSATION": "\n\n".join(turns), **guidance, "REPLY": graded}
    body = judge.body(
        judge_messages(
            kind, judge.values.get("prompt", ""), blocks, list(attachments_in(messages))
        ),
        ReplySchema(verdict_schema(kind), check.place, {"name": "verdict"}),
    )
    return Request(
        judge.endpoint,
        judge.api,
        body,
        role="judge",
        validate=lambda reply: read_verdict(kind, graded, reply),
    )
