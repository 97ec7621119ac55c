"""Reads a conversation from any API's spelling into the chat API's.

Reports, the judge, the tool checks and a case's `history` all use that one.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from promptreg.parsing.field_types import Json
from promptreg.parsing.scalars import as_text
from promptreg.replies.messages import Message, image_part, text_part

# Gives the chat API's parts for a part that is no text, call, result or thought.
ReadPart = Callable[[Json], list[Json]]

_TEXTS = ("text", "input_text", "output_text")
_CALLS = ("function_call", "custom_tool_call", "tool_use", "tool_call")
# A list in one of these holds parts. In any other result it may be the tool's own data.
_RESULTS_IN_PARTS = ("function_call_output", "custom_tool_call_output", "tool_result")
_RESULTS = (*_RESULTS_IN_PARTS, "tool_call_response")
# The types that need no role: parts of a message, or in the Responses API, items beside them.
ROLELESS = (*_CALLS, *_RESULTS, "reasoning", "thinking", "redacted_thinking")


def read_messages(items: Iterable[Json], read_part: ReadPart) -> list[Message]:
    """Reads items that have a `role` or a ROLELESS type as messages, leaving out thoughts."""
    messages: list[Message] = []
    for item in items:
        for message in _messages_in(item, read_part):
            # The Responses API has an item for each call of one turn.
            if item.get("type") in _CALLS and messages and messages[-1]["role"] == "assistant":
                messages[-1].setdefault("tool_calls", []).extend(message["tool_calls"])
            else:
                messages.append(message)
    return messages


def first(fields: Json, *names: str) -> Any:
    return next((fields[name] for name in names if fields.get(name) is not None), None)


def media_part(url: str, *, is_image: bool) -> Json:
    return image_part(url) if is_image else {"type": "file", "file": {"file_data": url}}


def read_parts(content: Any, read_part: ReadPart) -> list[Json]:
    """Reads what is said in a message's content, without its calls, results and thoughts."""
    parts = []
    for part in _listed(content):
        if part.get("type") in ROLELESS or part.get("thought"):
            continue
        if part.get("type", "text" if "text" in part else "") in _TEXTS:
            parts.append(text_part(as_text(first(part, "text", "content") or "")))
        else:
            parts += read_part(part)
    return parts


def _messages_in(item: Json, read_part: ReadPart) -> Iterator[Message]:
    if item.get("type") in ROLELESS:
        item = {"role": "assistant", "content": [item]}
    content = first(item, "content", "parts")
    if item["role"] == "tool" and "tool_call_id" in item:
        yield _result({"id": item["tool_call_id"], "content": content}, read_part)
        return
    parts = _listed(content)
    yield from (_result(part, read_part) for part in parts if part.get("type") in _RESULTS)
    calls = _listed(item.get("tool_calls")) + [each for each in parts if each.get("type") in _CALLS]
    message: Message = {"role": item["role"]}
    if said := read_parts(parts, read_part):
        message["content"] = _content(said)
    if calls:
        message["tool_calls"] = list(map(_call, calls))
    if said or calls:
        yield message | ({"name": item["name"]} if isinstance(item.get("name"), str) else {})


def _listed(content: Any) -> list[Json]:
    items = content if isinstance(content, list) else [] if content is None else [content]
    return [item if isinstance(item, dict) else text_part(as_text(item)) for item in items]


def _content(parts: list[Json]) -> str | list[Json]:
    """Joins the parts into one text, unless some of them are not text."""
    if all(part.get("type") == "text" for part in parts):
        return "\n".join(part["text"] for part in parts)
    return parts


def _call(call: Json) -> Json:
    nested = first(call, "function", "custom")
    function = nested if isinstance(nested, dict) else call
    arguments = first(function, "arguments", "input", "args")
    return {
        "id": as_text(first(call, "call_id", "id") or ""),
        "type": "function",
        "function": {
            "name": as_text(function.get("name", "")),
            "arguments": arguments if isinstance(arguments, str) else as_text(arguments or {}),
        },
    }


def _result(part: Json, read_part: ReadPart) -> Message:
    call_id = as_text(first(part, "call_id", "tool_use_id", "id") or "")
    result = first(part, "output", "content", "response", "result")
    is_in_parts = _is_in_parts(result, part.get("type") in _RESULTS_IN_PARTS)
    content = _content(read_parts(result, read_part)) if is_in_parts else as_text(result)
    return {"role": "tool", "tool_call_id": call_id, "content": content}


def _is_in_parts(result: Any, by_its_api: bool) -> bool:
    if not isinstance(result, list):
        return by_its_api and result is None
    kinds = [each.get("type") if isinstance(each, dict) else None for each in result]
    return all(kinds) if by_its_api else bool(kinds) and all(kind in _TEXTS for kind in kinds)
