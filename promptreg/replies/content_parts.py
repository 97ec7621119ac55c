"""Tells a message's content parts from other lists."""

from typing import Any

from promptreg.parsing.field_types import Json
from promptreg.parsing.scalars import as_text
from promptreg.replies.messages import Message

# By type, the keys that can hold a part's content.
_CONTENT_KEYS = {
    **dict.fromkeys(("text", "input_text", "output_text"), ("text",)),
    **{name: (name,) for name in ("image_url", "audio_url", "video_url", "input_audio", "file")},
    **dict.fromkeys(("image", "document"), ("source",)),
    "refusal": ("refusal",),
    "input_image": ("image_url", "file_id"),
    "input_file": ("file_id", "file_data", "file_url"),
}
_OTHER_KEYS = ("type", "detail", "filename", "annotations", "logprobs", "cache_control")


def _is_known(item: Json) -> bool:
    own = item.keys() - _OTHER_KEYS
    return bool(own) and own <= {*_CONTENT_KEYS.get(item["type"], ())}


def as_parts(value: Any) -> list[Json] | None:
    """None unless `value` is a list of content parts and nothing else."""
    if not isinstance(value, list):
        return None
    typed = all(isinstance(item, dict) and isinstance(item.get("type"), str) for item in value)
    # One known part vouches for the others, since servers add types of their own.
    if not (typed and any(map(_is_known, value))):
        return None
    # An unquoted 7 was read as a number.
    return [part | {"text": as_text(part["text"])} if "text" in part else part for part in value]


def user_message(value: Any) -> Message:
    return {"role": "user", "content": as_parts(value) or as_text(value)}
