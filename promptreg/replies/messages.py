"""What a model is sent, apart from how any one API spells it."""

import json
from collections.abc import Sequence
from dataclasses import field
from functools import cached_property
from typing import Any, NamedTuple

from promptreg.parsing.field_types import Json
from promptreg.parsing.findings import Place
from promptreg.records import read_only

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


@read_only
class ReplySchema:
    body: Any
    place: Place = field(repr=False, compare=False)
    # What OpenAI's wrapper holds beside the schema: name, strict, description.
    wrapper: Json = field(default_factory=dict)

    @cached_property
    def text(self) -> str:
        """The body as JSON."""
        return json.dumps(self.body)


@read_only
class Tool:
    written: Json
    place: Place = field(repr=False, compare=False)

    @property
    def function(self) -> Json | None:
        """None for a provider's built-in tool."""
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
        return str((self.function or self.written).get("name", self.written.get("type")))


class Chat(NamedTuple):
    model: str
    parameters: Json
    messages: Sequence[Message]
    structured_output: str = "off"
    schema: ReplySchema | None = None
    tools: Sequence[Tool] = ()
