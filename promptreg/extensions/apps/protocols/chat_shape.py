"""Builds messages in the chat API's shape, which reports, the judge and tool checks read."""

from typing import Any

from promptreg.parsing.field_types import Json
from promptreg.parsing.scalars import as_text
from promptreg.replies.messages import Message, image_part


def media_part(url: str, *, is_image: bool) -> Json:
    return image_part(url) if is_image else {"type": "file", "file": {"file_data": url}}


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
