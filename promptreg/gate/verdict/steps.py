"""A run step by step, and where two runs part. It reads only requests and replies, so that it
serves a prompt and an application alike. The field names are those of the JSON report."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile, zip_longest
from typing import Literal

from promptreg.checks.transcript import Call, Transcript
from promptreg.frozen import frozen
from promptreg.replies.messages import Message, attachment_of, calls_in, is_among, shown, text_of
from promptreg.replies.reply import Reply
from promptreg.replies.request import HTTP, Request
from promptreg.sequences import shared_start
from promptreg.wording import shorten

INSTRUCTING = ("system", "developer")
# Where each API keeps the messages, which are compared apart.
MESSAGE_KEYS = ("messages", "input", "contents", "instructions", "system", "systemInstruction")
# The index of a call in the base and in the target. None on a side that has no such call.
Pair = tuple[int | None, int | None]
_LONGEST_HTTP = 2000


@frozen
class Said:
    role: str
    text: str


@frozen
class Step:
    """One call of a model."""

    # The request's messages, without those that an earlier step has shown.
    sent: tuple[Said, ...]
    reply: str
    cut_off: bool = False
    # The HTTP of an application's tools, up to its next step. Earlier HTTP is in `sent`.
    http: tuple[Said, ...] = ()


@frozen
class Parting:
    """The first place at which the target does something else than the base."""

    # From 1, in the target's run unless only the base takes it. For `output`,
    # the number of steps, all of which were alike.
    step: int
    at: Literal["request", "reply", "output"]
    # None on the side whose run has no such step.
    was: str | None
    now: str | None
    # What differs between this step's two requests, such as "system message" or "tools".
    request_changes: tuple[str, ...] = ()


def model_calls(transcript: Transcript | None) -> list[Call]:
    calls = transcript.calls if transcript else ()
    return [(request, reply) for request, reply in calls if request.is_step]


def tells_more(transcript: Transcript | None) -> bool:
    """Whether its steps show more than the case's input and the reply do."""
    if transcript is None:
        return False
    if not (calls := model_calls(transcript)):
        return any(_http(transcript))
    (request, _), *later = calls
    return bool(later or request.relay) or any(m["role"] == "tool" for m in request.messages)


def steps_of(transcript: Transcript | None) -> tuple[Step, ...]:
    calls, (first, *later) = model_calls(transcript), _http(transcript)
    steps = [
        Step(_sent(request, calls[:number]), reply.shown, reply.cut_off, later[number])
        for number, (request, reply) in enumerate(calls)
    ]
    if transcript and first:
        step = steps[0] if steps else Step((), transcript.output.shown)
        steps[:1] = [replace(step, sent=(*first, *step.sent))]
    return tuple(steps)


def _http(transcript: Transcript | None) -> list[tuple[Said, ...]]:
    """Returns the tools' requests with their answers: those before any step, and after each."""
    groups: list[tuple[Said, ...]] = [()]
    for request, reply in transcript.calls if transcript else ():
        if request.is_step:
            groups.append(())
        elif request.role == HTTP:
            texts = (
                shorten(each, _LONGEST_HTTP) for each in (request.body["request"], reply.shown)
            )
            groups[-1] += (Said(HTTP, "\n".join(texts)),)
    return groups


def _sent(request: Request, earlier: Sequence[Call]) -> tuple[Said, ...]:
    known = max((_repeated(request.messages, *call) for call in earlier), default=0)
    return tuple(Said(each["role"], _text(each)) for each in request.messages[known:])


def _text(message: Message) -> str:
    """Returns a message's text, naming each attachment, which the judge's text must not do."""
    if isinstance(content := message.get("content"), list):
        named = [
            {"text": f"[{file.name}]"} if (file := attachment_of(part)) else part
            for part in content
        ]
        message = message | {"content": named}
    return shown(message)


def _repeated(messages: Sequence[Message], request: Request, reply: Reply) -> int:
    """Counts how many of `messages` repeat that request and its reply."""
    shared = shared_start(messages, request.messages)
    if shared < len(request.messages):
        return shared
    return shared + sum(1 for _ in takewhile(lambda m: _echoes(m, reply), messages[shared:]))


def _echoes(message: Message, reply: Reply) -> bool:
    """Whether the message repeats the reply. If an application altered it, both are shown."""
    texts = ("", reply.text.strip(), reply.answer.strip())
    return (
        message["role"] == "assistant"
        and text_of(message).strip() in texts
        and all(is_among(call, reply.tool_calls) for call in calls_in(message))
    )


def parting(base: Transcript | None, target: Transcript | None) -> Parting | None:
    """Finds where two runs first differ, or None if they are alike or one is unknown.

    The first request and the instructions are what an edit changes, so they do not count.
    """
    if base is None or target is None or base is target:
        return None
    old_calls, new_calls = model_calls(base), model_calls(target)
    old_steps, new_steps = steps_of(base), steps_of(target)
    for old, new in paired(base, target):
        if old is None or new is None:
            was = None if old is None else _asked(old_steps[old])
            now = None if new is None else _asked(new_steps[new])
            return Parting((old or new or 0) + 1, "request", was, now)
        (request, reply), (new_request, new_reply) = old_calls[old], new_calls[new]
        changes = tuple(dict.fromkeys(_changes(request, new_request)))
        was, now = _asked(old_steps[old]), _asked(new_steps[new])
        if new and was != now and request.messages != new_request.messages:
            return Parting(new + 1, "request", was, now, changes)
        if not _alike(reply, new_reply):
            return Parting(new + 1, "reply", reply.shown, new_reply.shown, changes)
    if not _alike(base.output, target.output):
        return Parting(len(new_calls), "output", base.output.shown, target.output.shown)
    return None


def paired(base: Transcript, target: Transcript) -> list[Pair]:
    """Pairs each call's index with that of its counterpart in the same turn, earliest first."""
    pairs: list[Pair] = []
    old_start = new_start = 0
    for old_turn, new_turn in zip_longest(base.each_turn, target.each_turn):
        old_calls, new_calls = model_calls(old_turn), model_calls(new_turn)
        pairs += (
            (None if old is None else old_start + old, None if new is None else new_start + new)
            for old, new in _paired_in_turn(old_calls, new_calls)
        )
        old_start += len(old_calls)
        new_start += len(new_calls)
    return pairs


def _paired_in_turn(base: Sequence[Call], target: Sequence[Call]) -> list[Pair]:
    """Pairs the calls of one turn.

    Calls with the same messages belong together wherever they stand, since an application may make
    several at once, or add one. The rest are paired in order.
    """
    old, new = dict(enumerate(base)), dict(enumerate(target))
    pairs: list[Pair] = []
    for number, (request, _) in enumerate(target):
        same = (at for at, (each, _) in old.items() if each.messages == request.messages)
        if (match := next(same, None)) is not None:
            del old[match], new[number]
            pairs.append((match, number))
    pairs += zip_longest(old, new)
    return sorted(pairs, key=lambda pair: (pair[0] or 0, 0) if pair[1] is None else (pair[1], 1))


def _asked(step: Step) -> str:
    return "\n".join(f"{e.role}: {e.text}" for e in step.sent if e.role not in INSTRUCTING)


def _alike(one: Reply, other: Reply) -> bool:
    texts = [(each.answer.strip(), each.cut_off, len(each.tool_calls)) for each in (one, other)]
    calls = zip(one.tool_calls, other.tool_calls, strict=False)
    return texts[0] == texts[1] and all(is_among(left, [right]) for left, right in calls)


def _changes(old: Request, new: Request) -> Iterator[str]:
    for role in dict.fromkeys(each["role"] for each in (*new.messages, *old.messages)):
        was, now = ([m.get("content") for m in r.messages if m["role"] == role] for r in (old, new))
        if was != now and role != "assistant":
            yield "tool result" if role == "tool" else f"{role} message"
    for name in new.keyed | old.keyed:
        # Each sample has a seed of its own.
        if name not in (*MESSAGE_KEYS, "seed") and old.keyed.get(name) != new.keyed.get(name):
            yield name
