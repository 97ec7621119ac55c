"""Attachments as content parts.

Until a request is sent, a part holds the hash of its file in place of the bytes. So the key
follows the content, and nothing that prints or stores a request can hold it.
"""

import posixpath
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from promptreg.parsing.attachment import Attachment
from promptreg.parsing.field_types import Json
from promptreg.replies.messages import Message, image_part, text_part


class _Reference(str):
    """Its text is part of the key: see docs/stored-formats.md."""

    attachment: Attachment


def part_for(attachment: Attachment) -> Json:
    """In the chat API's shape."""
    reference = _Reference(f"data:{attachment.media_type};sha256,{attachment.sha256}")
    reference.attachment = attachment
    if attachment.is_image:
        return image_part(reference)
    name = posixpath.basename(attachment.name)
    filename = name if name.lower().endswith(".pdf") else f"{name}.pdf"
    return {"type": "file", "file": {"filename": filename, "file_data": reference}}


def attached(messages: list[Message], attachments: Sequence[Attachment]) -> list[Message]:
    """With the files after the text of the last user message, or in a new one if there is none."""
    if not attachments:
        return messages
    if not any(each["role"] == "user" for each in messages):
        messages = [*messages, {"role": "user"}]
    last = max(number for number, each in enumerate(messages) if each["role"] == "user")
    content = messages[last].get("content") or ""
    if isinstance(content, str):  # some providers refuse a text part that is blank
        content = [text_part(content)] if content.strip() else []
    message = messages[last] | {"content": [*content, *map(part_for, attachments)]}
    return [*messages[:last], message, *messages[last + 1 :]]


def attachment_of(part: Json) -> Attachment | None:
    holder = part.get("image_url") or part.get("file")
    values = holder.values() if isinstance(holder, dict) else ()
    return next((each.attachment for each in values if isinstance(each, _Reference)), None)


def attachments_in(messages: Iterable[Message]) -> Iterator[Attachment]:
    for message in messages:
        if isinstance(content := message.get("content"), list):
            yield from filter(None, map(attachment_of, content))


def as_sent(body: Any) -> Any:
    """With each file's bytes in place of its hash."""
    if isinstance(body, dict):
        return {name: as_sent(value) for name, value in body.items()}
    if isinstance(body, list):
        return list(map(as_sent, body))
    return body.attachment.data_url() if isinstance(body, _Reference) else body
