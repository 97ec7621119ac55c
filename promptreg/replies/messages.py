"""What a model is sent, apart from how any one API spells it: messages, their parts and tools."""

import json
import posixpath
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import field
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

from promptreg.frozen import frozen
from promptreg.identity import identified
from promptreg.parsing.attachment import Attachment
from promptreg.parsing.field_types import Json
from promptreg.parsing.findings import Place
from promptreg.parsing.scalars import as_text
from promptreg.replies.reply import Reply, ToolCall

# A `role`, a `content` that is text or a list of parts, and any `tool_calls` or `tool_call_id`.
# This is the chat API's shape, in which users write `history`. It is kept as it was written,
# because recorded replies are keyed by it.
Message = Json


def text_part(text: str) -> Json:
    return {"type": "text", "text": text}


def image_part(url: str) -> Json:
    return {"type": "image_url", "image_url": {"url": url}}


def text_of(message: Message) -> str:
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "\n".join(part.get("text") or f"[{part.get('type')}]" for part in content)


@identified("ReplySchema", by="body wrapper")
@frozen
class ReplySchema:
    body: Any
    place: Place = field(repr=False, compare=False)
    # What OpenAI's wrapper holds beside the schema: name, strict, description.
    wrapper: Json = field(default_factory=dict)

    @cached_property
    def text(self) -> str:
        """Returns the body as JSON."""
        return json.dumps(self.body)


@identified("Tool", by="written")
@frozen
class Tool:
    written: Json
    place: Place = field(repr=False, compare=False)

    @property
    def function(self) -> Json | None:
        """Returns the function's definition, or None for a provider's built-in tool."""
        if self.written.get("type", "function") != "function":
            return None
        nested = self.written.get("function")
        flat = {key: value for key, value in self.written.items() if key != "type"}
        return nested if isinstance(nested, dict) else flat

    @property
    def function_place(self) -> Place:
        return self.place.child("function") if "function" in self.written else self.place

    @property
    def name(self) -> str:
        # The chat API nests a custom tool as it does a function.
        custom = self.written.get("custom")
        named = self.function or (custom if isinstance(custom, dict) else self.written)
        return str(named.get("name", self.written.get("type")))


class Chat(NamedTuple):
    model: str
    parameters: Json
    messages: Sequence[Message]
    structured_output: str = "off"
    schema: ReplySchema | None = None
    tools: Sequence[Tool] = ()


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
    """Returns `value` as content parts, or None unless it is a list of them and nothing else."""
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


class _Reference(str):
    """Stands for an attachment by its hash. It is part of the key: see docs/stored-formats.md."""

    attachment: Attachment


def part_for(attachment: Attachment) -> Json:
    """Makes the content part for an attachment, in the chat API's shape."""
    reference = _Reference(f"data:{attachment.media_type};sha256,{attachment.sha256}")
    reference.attachment = attachment
    if attachment.is_image:
        return image_part(reference)
    name = posixpath.basename(attachment.name)
    filename = name if name.lower().endswith(".pdf") else f"{name}.pdf"
    return {"type": "file", "file": {"filename": filename, "file_data": reference}}


def attached(messages: list[Message], attachments: Sequence[Attachment]) -> list[Message]:
    """Adds the files after the text of the last user message, or in a new one if there is none."""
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
    """Returns the body with each file's bytes in place of its hash."""
    if isinstance(body, dict):
        return {name: as_sent(value) for name, value in body.items()}
    if isinstance(body, list):
        return list(map(as_sent, body))
    return body.attachment.data_url() if isinstance(body, _Reference) else body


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
    """Returns a message's text, and a line for each of its calls."""
    calls = Reply(tool_calls=calls_in(message)).shown
    return "\n".join(filter(None, (text_of(message), calls)))


def is_among(call: ToolCall, others: Iterable[ToolCall]) -> bool:
    """Says whether a call is among others, however the JSON of its arguments is laid out."""
    arguments = _parsed(call.arguments)
    return any(each.name == call.name and _parsed(each.arguments) == arguments for each in others)


def _parsed(arguments: str) -> Any:
    try:
        return json.loads(arguments)
    except (ValueError, RecursionError):
        return arguments


def assistant_message(reply: Reply, earlier: Sequence[Message]) -> Message:
    """Writes the reply as the next request repeats it, which is part of that request's key.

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
