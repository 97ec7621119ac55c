"""Hands a logged reply to the reader of its API, so that it says what it would say to `check`."""

from contextlib import suppress
from typing import Any

from promptreg.extensions.apis import anthropic
from promptreg.parsing.field_types import Json
from promptreg.replies.apis import chat, responses
from promptreg.replies.apis.table import reply_from
from promptreg.replies.messages import assistant_message


def is_output(items: list[Any]) -> bool:
    """Whether these are the items of a reply of the Responses API."""
    kinds = [str(each.get("type")) if isinstance(each, dict) else "" for each in items]
    return all(kinds) and any(
        kind in ("message", "reasoning", "mcp_approval_request") or kind.endswith("_call")
        for kind in kinds
    )


def as_one_turn(items: list[Any], holders: list[Json]) -> list[Any]:
    """Returns the reply as one message, or the items as they are if no API has their shape.

    Adds the reply's messages to `holders`, since they may say how the call ended.
    """
    if not all(isinstance(each, dict) for each in items):
        return items
    items = [each for each in items if not responses.is_commentary(each)]
    said = [each for each in items if "role" in each]
    if any(each["role"] != "assistant" for each in said):
        return items
    holders += said if is_output(items) else said[:1]
    with suppress(AttributeError, LookupError, TypeError, ValueError):
        return [assistant_message(reply_from(_fields(items, holders), ""), ())]
    return items


def _fields(items: list[Json], holders: list[Json]) -> Json:
    """Reads the fields of a Reply, without the calls that the provider has carried out itself."""
    if len(items) == 1 and _is_anthropics(items[0]):
        return anthropic.read_blocks(items[0]["content"], ("tool_use",))
    if is_output(items):
        answered = [each.get("call_id") for each in items if each["type"].endswith("_output")]
        waiting = (
            each
            for each in items
            if each["type"] in (*responses.OWN_KINDS, "mcp_approval_request")
            or ("call_id" in each and each["call_id"] not in answered)
        )
        text = responses.read_text([_as_sent(each) for each in items if "role" in each])
        return {"text": text, "tool_calls": responses.read_calls(waiting)}
    return chat.read_message(items[0]) if any("choices" in each for each in holders) else {}


def _is_anthropics(message: Json) -> bool:
    blocks = message.get("content")
    is_message = message.get("type") == "message" or "stop_reason" in message
    if not (is_message and isinstance(blocks, list)):
        return False
    return any(block.get("type") in ("text", "tool_use") for block in blocks)


def _as_sent(message: Json) -> Json:
    """Restores a message's parts, which a logger may have written as plain text."""
    if isinstance(text := message.get("content"), str):
        return message | {"content": [{"type": "output_text", "text": text}]}
    return message
