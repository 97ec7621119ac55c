"""OpenAI's chat completions."""

from collections.abc import Iterator

from promptreg.extensions.apps.protocols.api import NO_MEDIA, Api, Unsupported, event, without
from promptreg.extensions.apps.protocols.ids import NewIds
from promptreg.parsing.field_types import Json
from promptreg.replies.apis import chat
from promptreg.replies.apis.finish_reasons import read_any_ending
from promptreg.replies.messages import Message, text_of
from promptreg.replies.reply import NoReply

# The time, the machine and its speed, as various servers report them.
_INCIDENTAL = ("created", "system_fingerprint", "timings", "time_info", "x_groq")


def _to_send(body: Json) -> Json:
    if {*(body.get("modalities") or ())} - {"text"}:
        raise Unsupported(f"the application asked the model for more than text. {NO_MEDIA}")
    return without(body, "stream", "stream_options")


def _read_messages(body: Json) -> list[Message]:
    for message in body["messages"]:
        # Fails here, and not in a report, if it is no message.
        "".join((message["role"], text_of(message)))
    return list(body["messages"])


def _read_reply(payload: Json) -> Json:
    fields = chat.read_reply(payload, read_any_ending)
    message = _message(payload["choices"][0])
    if message.get("audio") or message.get("images"):
        raise NoReply(f"the model answered with more than text. {NO_MEDIA}")
    return fields


def _message(choice: Json) -> Json:
    """Returns the choice's message, or an empty one: a blocked or cut-off choice may have none."""
    return choice.get("message") or {}


def _make_stable(payload: Json, ids: NewIds) -> None:
    for name in _INCIDENTAL:
        payload.pop(name, None)
    payload["id"] = ids.next("chatcmpl-")
    for choice in payload["choices"]:
        for call in _message(choice).get("tool_calls") or ():
            call["id"] = ids.for_call(call.get("id"))


def _to_answer(payload: Json, written: Json) -> Json:
    return {"object": "chat.completion", "created": 0, "model": written["model"], **payload}


def _write_events(payload: Json, written: Json) -> Iterator[str]:
    head = without(payload, "choices", "usage") | {"object": "chat.completion.chunk"}

    def chunk(index: int, delta: Json, rest: Json | None = None) -> str:
        choice = {"index": index, "delta": delta, "finish_reason": None, **(rest or {})}
        return event(head | {"choices": [choice]})

    for index, choice in enumerate(payload["choices"]):
        message = _message(choice)
        calls = message.get("tool_calls") or ()
        yield chunk(index, {"role": "assistant"})
        said = without(message, "role", "tool_calls")
        yield chunk(index, said, {"logprobs": choice.get("logprobs")})
        for position, call in enumerate(calls):
            yield chunk(index, {"tool_calls": [call | {"index": position}]})
        reason = choice.get("finish_reason") or ("tool_calls" if calls else "stop")
        others = without(choice, "index", "message", "delta", "logprobs", "finish_reason")
        yield chunk(index, {}, others | {"finish_reason": reason})
    options = written.get("stream_options")
    if isinstance(options, dict) and options.get("include_usage"):
        yield event(head | {"choices": [], "usage": payload.get("usage")})
    yield "data: [DONE]\n\n"


CHAT = Api(
    "chat",
    _read_reply,
    read_messages=_read_messages,
    to_send=_to_send,
    make_stable=_make_stable,
    to_answer=_to_answer,
    write_events=_write_events,
    conversation="messages",
)
