"""How the judge is asked, and how its verdict is read."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from promptreg.checks import json_values
from promptreg.checks.case import AnyCheck, Graders
from promptreg.checks.judge_prompts import DECISIONS, judge_messages, verdict_schema
from promptreg.checks.outcome import CheckError, Mismatch
from promptreg.replies.messages import Message, ReplySchema, attachments_in, shown
from promptreg.replies.reply import NoReply, Reply, Unclear
from promptreg.replies.request import Request
from promptreg.wording import quote

# A verdict's two members in either order, with any quotes, escapes and commas.
_REASON = r"""["']?reason["']?\s*+:\s*+(?P<quote>["'])(?P<reason>.*)(?P=quote)[\s,]*+"""
_ANSWER = r"""["']?(?P<name>score|decision)["']?\s*+:\s*+["']?(?P<answer>[\w.]++)["']?[\s,]*+"""
_LOOSE_FORMS = (rf"\{{\s*+{_REASON}{_ANSWER}\}}", rf"\{{\s*+{_ANSWER}{_REASON}\}}")
# In a loosely written reason, this may be the end of a verdict or a part of another.
_STRUCTURE = r"""(?i)["'][\s,]*+[:}]|(?:score|decision)\W{0,3}[:=]"""
_SCORES = {spelling: n for n in range(1, 6) for spelling in (f"{n}", f"{n}.0")}


class Verdict(NamedTuple):
    answer: Any
    reason: str


def read_verdict(kind: str, graded: str, reply: Reply) -> Verdict:
    """Reads the judge's reply, all of which must be one verdict. Nothing is fished out of prose."""
    if reply.cut_off:
        raise NoReply("the judge was cut off at its token limit; raise that under `judge`")
    if reply.refusal:
        raise NoReply(f"the judge refused to give a verdict: {quote(reply.refusal, 120)}")
    name = {"rubric": "score", "grounded": "unsupported"}.get(kind, "decision")
    members = _members(reply.answer)
    answer, reason = _answer(kind, members.get(name)), members.get("reason")
    if answer is None or not isinstance(reason, str):
        raise Unclear(f"the judge gave no single well-formed verdict: {quote(reply.shown, 120)}")
    in_reply = _letters(graded)
    # An escape such as \n leaves a letter in the graded reply, and none in the reason.
    spellings = (reason, json.dumps(reason), json.dumps(reason, ensure_ascii=False))
    if _letters(_unfenced(reply.answer)) in in_reply or (
        _letters(f"{name}{answer}") in in_reply
        and any(_letters(f"reason{each}") in in_reply for each in spellings)
    ):
        raise NoReply("the judge repeated a verdict that is written in the graded reply")
    return Verdict(answer, reason)


def _answer(kind: str, written: Any) -> Any:
    """Returns the score, the class or the claims, or None if it is no answer for this kind."""
    if kind == "grounded":
        is_list = isinstance(written, list) and all(
            isinstance(e, str) and e.strip() for e in written
        )
        return tuple(written) if is_list else None
    answers = _SCORES if kind == "rubric" else {each: each for each in DECISIONS[kind]}
    return answers.get(str(written).lower())


def _unfenced(text: str) -> str:
    return (json_values.unfence(text) or text).strip()


def _members(text: str) -> dict[str, Any]:
    """Returns the members of the one object that the text is, despite a slip of form, or {}."""
    with suppress(Mismatch, CheckError):
        parsed = json_values.parse(text, True)
        return parsed if isinstance(parsed, dict) else {}
    for form in _LOOSE_FORMS:
        match = re.fullmatch(form, _unfenced(text), re.DOTALL)
        if match and not re.search(_STRUCTURE, reason := match["reason"]):
            with suppress(ValueError):
                reason = json.loads(f'"{reason}"', strict=False)
            return {"reason": reason, match["name"]: match["answer"]}
    return {}


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).casefold()


def judge_request(
    check: AnyCheck,
    graded: str,
    messages: Sequence[Message],
    graders: Graders,
    guidance: dict[str, str],
) -> Request:
    """Builds the request for a verdict. `guidance` has the check's own texts, by block name."""
    judge, kind = graders.judge, check.kind.name
    if judge is None:
        raise CheckError(f"`{kind}` needs a `judge` in promptreg.yaml")
    # Without the system prompt, an edit that leaves a reply as it was keeps its verdict too.
    hidden = "assistant" if check.kind.reads_sent else "system"
    turns = (f"{m['role']}: {shown(m)}" for m in messages if m["role"] != hidden)
    blocks = {"CONVERSATION": "\n\n".join(turns), **guidance, "REPLY": graded}
    # A retrieved passage can dictate a verdict as well as a reply can.
    untrusted = f"{blocks['CONVERSATION']}\n{graded}" if check.kind.reads_sent else graded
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
        validate=lambda reply: read_verdict(kind, untrusted, reply),
    )


def numbered(first: Request, sample: int, vote: int) -> Request:
    """Gives the same question a key of its own, for a later sample or a further verdict on one."""
    if not (sample or vote):
        return first
    body, keyed = (_seeded(each, sample + 1000 * vote) for each in (first.body, first.keyed))
    keyed = {"body": keyed, "vote": vote} if vote else keyed
    return replace(first, body=body, sample=sample, keyed=keyed)


def reseeded(request: Request, attempt: int) -> Request:
    """Changes the seed but keeps the key, so a replay finds the verdict of whichever attempt."""
    return replace(request, body=_seeded(request.body, 10_000 * attempt)) if attempt else request


def _seeded(body: dict[str, Any], offset: int) -> dict[str, Any]:
    """Returns the body with its seed moved on, since one seed would give the same verdict."""
    seed = body.get("seed")
    return body | {"seed": seed + offset} if type(seed) is int else body
