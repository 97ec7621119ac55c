"""Builds messages in the chat API's shape, which reports, the judge and tool checks read."""

import json
from typing import Any

from promptreg.parsing.field_types import Json
from promptreg.replies.messages import Message


def text_part(text: str) -> Json:
    return {"type": "text", "text": text}


def media_part(url: str, *, is_image: bool) -> Json:
    if is_image:
        return {"type": "image_url", "image_url": {"url": url}}
    return {"type": "file", "file": {"file_data": url}}


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def content_of(parts: list[Json]) -> str | list[Json]:
    if all(part["type"] == "text" for part in parts):
        return "\n".join(part["text"] for part in parts)
    return parts


def tool_call(call_id: str, name: str, arguments: Any) -> Json:
    function = {"name": name, "arguments": as_text(arguments)}
    return {"id": call_id, "type": "function", "function": function}


def tool_result(call_id: str, parts: list[Json]) -> Message:
    return {"role": "tool", "tool_call_id": call_id, "content": content_of(parts)}


def turn(role: str, parts: list[Json], calls: list[Json]) -> list[Message]:
    """One message, or none if there is nothing to put in it."""
    if calls:
        return [{"role": role, "content": content_of(parts) or None, "tool_calls": calls}]
    return [{"role": role, "content": content_of(parts)}] if parts else []
