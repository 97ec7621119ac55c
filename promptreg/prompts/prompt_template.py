"""A prompt, wherever it was read from: message templates, settings, schema and tools."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Protocol, Self

from promptreg.frozen import frozen
from promptreg.identity import identified, identity_of
from promptreg.parsing.attachment import Attachment
from promptreg.parsing.field_types import Json
from promptreg.parsing.findings import Fault
from promptreg.parsing.scalars import as_text
from promptreg.prompts.templates.errors import MissingVariable, TemplateError
from promptreg.prompts.templates.template import Template
from promptreg.replies.messages import Message, ReplySchema, Tool, as_parts, attached, user_message
from promptreg.replies.settings import Settings


@identified("MessageTemplate", by="name role template", added="more")
class MessageTemplate(NamedTuple):
    # Pairs it with the same message of another version, and heads its part of a diff.
    name: str
    role: str
    template: Template
    # Its other keys, such as `tool_calls`, which are sent as they are written.
    more: Json | None = None


@lru_cache(maxsize=32)
def _shared(text: str) -> str:
    """Returns an equal text from a recent case, so that one which many send is in memory once."""
    return text


def _rendered(message: MessageTemplate, variables: Mapping[str, Any]) -> Message:
    """Renders one message. A template that is only a placeholder passes content parts on intact."""
    text, names = message.template.render(variables), message.template.placeholders
    for value in (variables.get(name) for name in names):
        if (parts := as_parts(value)) and text.strip() == as_text(value):
            return {"role": message.role, "content": parts}
    return {"role": message.role, "content": _shared(text), **(message.more or {})}


class Script(Protocol):
    """Turns a template that holds several messages into them. It declares its identity."""

    def __call__(
        self, template: Template, variables: Mapping[str, Any], history: Sequence[Message], /
    ) -> list[Message]: ...

    def has_user(self, template: Template) -> bool:
        """Says whether the text writes a user message. If not, a case's `input` may be that."""

    def doubts(self, template: Template, variables: Mapping[str, Any]) -> Iterable[TemplateError]:
        """Reports where the format's runtimes would not all send the same for these variables."""


@frozen
class PromptTemplate:
    settings: Settings
    messages: tuple[MessageTemplate, ...] = ()
    schema: ReplySchema | None = None
    tools: tuple[Tool, ...] = ()
    # For the variables that a case leaves out.
    defaults: Json = field(default_factory=dict)
    # With this, `messages` holds one template, which says itself where each message starts.
    script: Script | None = None
    # By `tools` or `schema`: what a prompt file only names, and the fault if no source gives it.
    in_code: Mapping[str, Fault] = field(default_factory=dict, repr=False, kw_only=True)

    @property
    def templates(self) -> list[Template]:
        return [message.template for message in self.messages]

    @property
    def texts(self) -> dict[str, Template]:
        """Returns each message's template by its name, and each included one by its file."""
        own = {message.name: message.template for message in self.messages}
        return own | {t.source.path: t for each in self.templates for t in each.includes.values()}

    def with_text(self, name: str, text: str) -> Self:
        """Returns a copy with one of `texts` replaced. A message left with no text is dropped."""

        def changed(message: MessageTemplate) -> MessageTemplate:
            template = message.template
            includes = {
                key: replace(each, text=text) if each.source.path == name else each
                for key, each in template.includes.items()
            }
            own = text if message.name == name else template.text
            return message._replace(template=replace(template, text=own, includes=includes))

        messages = (e for e in map(changed, self.messages) if e.template.text.strip() or e.more)
        return replace(self, messages=tuple(messages))

    @property
    def user(self) -> Template | None:
        """Returns the closing user message. Without one, a case's `input` is that message."""
        last = self.messages[-1] if self.messages else None
        if last and self.script:
            return last.template if self.script.has_user(last.template) else None
        return last.template if last and last.role == "user" else None

    @property
    def _input_is_message(self) -> bool:
        return self.user is None and all("input" not in t.placeholders for t in self.templates)

    @cached_property
    def variables(self) -> frozenset[str]:
        names = {name for template in self.templates for name in template.placeholders}
        return frozenset(names if self.user else names | {"input"})

    @cached_property
    def content(self) -> str:
        """Returns a text that is equal for two prompts that send and demand the same."""
        return identity_of(
            (self.settings, self.messages, self.schema, self.tools, self.defaults, self.script)
        )

    def render(
        self,
        variables: Mapping[str, Any],
        history: Sequence[Message] = (),
        attachments: Sequence[Attachment] = (),
    ) -> list[Message]:
        """Makes the messages, with `history` before the closing user one. Raises TemplateError."""
        variables = {**self.defaults, **variables} if self.defaults else variables
        if attachments and self._input_is_message and not self.resumes(variables, history):
            variables = {"input": "", **variables}  # the files alone make a message
        return attached(self._messages(variables, history), attachments)

    def _messages(self, variables: Mapping[str, Any], history: Sequence[Message]) -> list[Message]:
        if self.script:
            return self.script(self.templates[0], variables, history) if self.messages else []
        if self.resumes(variables, history):
            opening = self.messages[:-1] if self.user else self.messages
            return [*(_rendered(each, variables) for each in opening), *history]
        messages = [_rendered(each, variables) for each in self.messages]
        if self.user is None:
            if "input" not in variables:
                raise MissingVariable("input")
            messages.append(user_message(variables["input"]))
        messages[-1:-1] = history
        return messages

    def resumes(self, variables: Mapping[str, Any], history: Sequence[Message]) -> bool:
        """Says whether the model goes on from a tool's result, as the case has no user message."""
        if self.script or not history or history[-1].get("role") != "tool":
            return False
        if self.user is None:
            return "input" not in variables
        earlier = {name for template in self.templates[:-1] for name in template.placeholders}
        own = self.user.placeholders.keys() - earlier
        return bool(own) and own.isdisjoint(variables)

    def body(self, messages: Sequence[Message]) -> Json:
        return self.settings.body(messages, self.schema, self.tools)
