"""What the formats share in turning one body into a request's messages."""

from collections.abc import Mapping, Sequence
from typing import Any

from promptreg.prompts.templates.errors import MissingVariable, TemplateError, line_at
from promptreg.prompts.templates.template import Template, style_named
from promptreg.replies.messages import Message, user_message


def line_of(name: str, template: Template) -> int:
    return line_at(template.text, template.placeholders.get(name, 0))


def missing(name: str, template: Template) -> MissingVariable:
    error = MissingVariable(name)
    error.line = line_of(name, template)
    return error


def rendered(template: Template, variables: Mapping[str, Any]) -> str:
    """Renders the body without trimming it, since `strip` applies to each message."""
    try:
        return style_named(template.style).render(template.text, template, variables)
    except MissingVariable as error:
        raise missing(error.name, template) from None


def completed(
    messages: list[Message],
    template: Template,
    variables: Mapping[str, Any],
    history: Sequence[Message],
    history_at: int | None = None,
) -> list[Message]:
    """Adds the case's history, and its `input` if the body has no other place for that."""
    for message in messages:
        if template.habits.strip and isinstance(message["content"], str):
            message["content"] = message["content"].strip()
    has_spare_input = "input" in variables and "input" not in template.placeholders
    if has_spare_input and all(message["role"] != "user" for message in messages):
        messages = [*messages, user_message(variables["input"])]
    if history_at is None:
        history_at = len(messages) - bool(messages and messages[-1]["role"] == "user")
    if not (messages or history):
        raise TemplateError("the body renders to no message")
    return [*messages[:history_at], *history, *messages[history_at:]]
