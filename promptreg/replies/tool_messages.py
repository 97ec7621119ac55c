"""Tool calls as they stand in a conversation's messages."""

import json
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

from promptreg.parsing.field_types import Json
from promptreg.parsing.scalars import as_text
from promptreg.replies.messages import Message, text_of
from promptreg.replies.reply import Reply, ToolCall


def _written_calls(message: Message) -> list[Json]:
    calls = message.get("tool_calls")
    return [call for call in calls if isinstance(call, dict)] if isinstance(calls, list) else []


def calls_in(message: Message) -> tuple[ToolCall, ...]:
    functions = (call.get("function", call) for call in _written_calls(message))
    return tuple(
        ToolCall(as_text(function.get("name", "")), as_text(function.get("arguments", "")))
        for function in functions
        if isinstance(function, dict)
    )


def shown(message: Message) -> str:
    """Its text, and a line for each call."""
    calls = Reply(tool_calls=calls_in(message)).shown
    return "\n".join(filter(None, (text_of(message), calls)))


def is_among(call: ToolCall, others: Iterable[ToolCall]) -> bool:
    """However the JSON of its arguments is laid out."""
    arguments = _parsed(call.arguments)
    return any(each.name == call.name and _parsed(each.arguments) == arguments for each in others)


def _parsed(arguments: str) -> Any:
    try:
        return json.loads(arguments)
    except (ValueError, RecursionError):
        return arguments


def assistant_message(reply: Reply, earlier: Sequence[Message]) -> Message:
    """The reply as the next request repeats it. This is part of that request's key.

    So its calls are numbered, where the provider's own ids would differ from run to run. Mistral
    takes only ids of nine letters and digits.
    """
    message: Message = {"role": "assistant", "content": reply.text or reply.refusal or None}
    if reply.tool_calls:
        taken = [call.get("id") for each in earlier for call in _written_calls(each)]
        free = (name for number in count(1) if (name := f"call{number:05}") not in taken)
        message["tool_calls"] = [
            {"id": next(free), "type": "function", "function": call._asdict()}
            for call in reply.tool_calls
        ]
    return message
