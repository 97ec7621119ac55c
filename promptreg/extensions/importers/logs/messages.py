"""Logged messages, from any API's spelling to the chat API's, in which `history` is written."""

import json
from collections.abc import Iterator
from typing import Any

from promptreg.parsing.field_types import Json
from promptreg.parsing.scalars import as_text
from promptreg.replies.messages import Message

_ROLES = {
    **{role: role for role in ("system", "developer", "user", "assistant", "tool")},
    "human": "user",
    "ai": "assistant",
    "model": "assistant",
}
_TEXTS = ("text", "input_text", "output_text")
_CALLS = ("function_call", "tool_use", "tool_call")
_RESULTS = ("function_call_output", "tool_result", "tool_call_response")
_THOUGHTS = ("reasoning", "thinking", "redacted_thinking")


class Unusable(Exception):
    """Why a logged request cannot become a case."""


def decoded(value: Any) -> Any:
    """Logs often hold a JSON list or object inside a string."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            pass
    return value


def first(fields: Json, *names: str) -> Any:
    return next((fields[name] for name in names if fields.get(name) is not None), None)


def chat_messages(written: Any) -> list[Message]:
    if not isinstance(written, list) or not all(isinstance(item, dict) for item in written):
        raise Unusable("the messages are not a list of objects")
    messages: list[Message] = []
    for item in written:
        for message in _messages_in(item):
            # The Responses API has an item for each call of one turn.
            if item.get("type") in _CALLS and messages and messages[-1]["role"] == "assistant":
                messages[-1].setdefault("tool_calls", []).extend(message["tool_calls"])
            else:
                messages.append(message)
    return messages


def _messages_in(item: Json) -> Iterator[Message]:
    if item.get("type") in (*_CALLS, *_RESULTS, *_THOUGHTS):
        item = {"role": "assistant", "content": [item]}
    role = _ROLES.get(str(first(item, "role", "type")).lower())
    if role is None:
        raise Unusable("a message has an unknown role")
    written = first(item, "content", "parts")
    if role == "tool" and "tool_call_id" in item:
        yield _result(item["tool_call_id"], written)
        return
    parts = _parts(written)
    for part in parts:
        if part.get("type") in _RESULTS:
            call_id = first(part, "call_id", "tool_use_id", "id")
            yield _result(call_id, first(part, "output", "content", "response", "result"))
    calls = _parts(item.get("tool_calls")) + [part for part in parts if part.get("type") in _CALLS]
    said = [part for part in parts if part.get("type") not in (*_CALLS, *_RESULTS, *_THOUGHTS)]
    message: Message = {"role": role}
    if said:
        message["content"] = _content(said)
    if calls:
        message["tool_calls"] = [_call(call) for call in calls]
    if said or calls:
        yield message | ({"name": item["name"]} if isinstance(item.get("name"), str) else {})


def _parts(content: Any) -> list[Json]:
    items = content if isinstance(content, list) else [] if content is None else [content]
    return [
        item if isinstance(item, dict) else {"type": "text", "text": as_text(item)}
        for item in items
    ]


def _is_text(part: Json) -> bool:
    return part.get("type", "text" if "text" in part else "") in _TEXTS


def _content(parts: list[Json]) -> str | list[Json]:
    """Text, unless it has other parts too. These stay as they were logged, after the text."""
    text = "\n".join(as_text(first(p, "text", "content") or "") for p in parts if _is_text(p))
    others = [part for part in parts if not _is_text(part)]
    return [{"type": "text", "text": text}, *others] if others else text


def _call(call: Json) -> Json:
    function = call["function"] if isinstance(call.get("function"), dict) else call
    arguments = first(function, "arguments", "input", "args") or "{}"
    return {
        "id": as_text(first(call, "call_id", "id") or ""),
        "type": "function",
        "function": {"name": as_text(function.get("name", "")), "arguments": as_text(arguments)},
    }


def _result(call_id: Any, result: Any) -> Message:
    if isinstance(result, list) and result and all(map(_is_text_part, result)):
        result = _content(result)
    return {"role": "tool", "tool_call_id": as_text(call_id or ""), "content": as_text(result)}


def _is_text_part(item: Any) -> bool:
    return isinstance(item, dict) and item.get("type") in _TEXTS
