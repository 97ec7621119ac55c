"""Reads a request of OpenAI's Responses API."""

from promptreg.extensions.apis.messages import ROLELESS, media_part, read_messages
from promptreg.parsing.field_types import Json
from promptreg.replies.messages import Message, text_part


def input_items(body: Json) -> list[Json]:
    given = body.get("input") or []
    return [{"role": "user", "content": given}] if isinstance(given, str) else list(given)


def read_request(body: Json) -> list[Message]:
    """Reads a request's messages, without the items of the provider's own tools."""
    items = [{"role": "system", "content": body.get("instructions") or None}]
    for item in input_items(body):
        if item.get("type") in ROLELESS:
            items.append(item)
        elif (item.get("type") or "message") == "message":
            items.append({"role": item["role"], "content": item["content"]})
    return read_messages(items, _read_part)


def _read_part(part: Json) -> list[Json]:
    if "text" in part or "refusal" in part:
        return [text_part(part.get("text") or part.get("refusal") or "")]
    sources = ("image_url", "file_data", "file_url", "file_id")
    source = next(filter(None, map(part.get, sources)), "")
    return [media_part(source, is_image=part["type"] == "input_image")]
