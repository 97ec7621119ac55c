"""A prompt, wherever it was read from: message templates, settings, schema and tools."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from promptreg.parsing.field_types import Json
from promptreg.parsing.scalars import as_text
from promptreg.prompts.templates.errors import MissingVariable
from promptreg.prompts.templates.template import Template
from promptreg.replies.messages import Message, ReplySchema, Tool
from promptreg.replies.settings import Settings


class MessageTemplate(NamedTuple):
    # Pairs it with the same message of another version, and heads its part of a diff.
    name: str
    role: str
    template: Template


@dataclass(frozen=True)
class PromptTemplate:
    settings: Settings
    messages: tuple[MessageTemplate, ...] = ()
    schema: ReplySchema | None = None
    tools: tuple[Tool, ...] = ()

    @property
    def templates(self) -> list[Template]:
        return [message.template for message in self.messages]

    @property
    def user(self) -> Template | None:
        """The closing user message. Without one, a case's `input` is that message."""
        last = self.messages[-1] if self.messages else None
        return last.template if last and last.role == "user" else None

    @cached_property
    def variables(self) -> frozenset[str]:
        names = {name for template in self.templates for name in template.placeholders}
        return frozenset(names if self.user else names | {"input"})

    @cached_property
    def content(self) -> str:
        """Equal for two prompts that send and demand the same. Unlike ==, tells 1 from true."""
        return repr((self.settings, self.messages, self.schema, self.tools))

    def render(
        self, variables: Mapping[str, Any], history: Sequence[Message] = ()
    ) -> list[Message]:
        """`history` goes before the closing user message. Raises TemplateError."""
        messages = [
            {"role": role, "content": template.render(variables)}
            for _, role, template in self.messages
        ]
        if self.user is None:
            if "input" not in variables:
                raise MissingVariable("input")
            messages.append({"role": "user", "content": as_text(variables["input"])})
        messages[-1:-1] = history
        return messages

    def body(self, messages: Sequence[Message]) -> Json:
        return self.settings.body(messages, self.schema, self.tools)
