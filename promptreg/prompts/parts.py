"""A prompt's schema, tools and list of messages, from wherever they were read."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

from promptreg.parsing.findings import Invalid, Place
from promptreg.parsing.scalars import to_data
from promptreg.prompts.prompt_template import MessageTemplate
from promptreg.prompts.templates.template import Template
from promptreg.replies.messages import ReplySchema, Tool

# With the names that LangChain and Gemini use.
_ROLES = {name: name for name in ("system", "developer", "user", "assistant")}
_ROLES |= {"human": "user", "ai": "assistant", "model": "assistant"}


class _Text(Protocol):
    @property
    def constant(self) -> str | None: ...


T = TypeVar("T", bound=_Text)


def read_schema(value: Any, place: Place) -> ReplySchema:
    body = to_data(value, place)
    if not isinstance(body, dict | bool):
        remedy = 'Write a JSON Schema, such as {"type": "object"}, or delete the file.'
        raise Invalid("schema-invalid", place, "schema.json must hold an object", remedy)
    if isinstance(body, dict) and isinstance(body.get("json_schema"), dict):
        body, place = body["json_schema"], place.child("json_schema")
    if isinstance(body, dict) and isinstance(body.get("schema"), dict | bool):
        wrapper = {key: body[key] for key in ("name", "strict", "description") if key in body}
        if body.keys() - wrapper.keys() <= {"schema", "type"}:
            return ReplySchema(body["schema"], place.child("schema"), wrapper)
    return ReplySchema(body, place)


def read_tools(value: Any, place: Place) -> tuple[Tool, ...]:
    tools = to_data(value, place)
    if isinstance(tools, dict) and tools.keys() == {"tools"}:
        tools, place = tools["tools"], place.child("tools")
    if isinstance(tools, dict):
        return (Tool(tools, place),)
    if not isinstance(tools, list) or not all(isinstance(tool, dict) for tool in tools):
        remedy = 'Write [{"type": "function", "function": {"name": ..., "parameters": ...}}].'
        raise Invalid("tool-invalid", place, "tools.json must hold a list of tools", remedy)
    return tuple(Tool(tool, place.child(number)) for number, tool in enumerate(tools))


def read_messages(
    value: Any, place: Place, text: type[T], as_template: Callable[[T], Template]
) -> tuple[MessageTemplate, ...]:
    """Reads messages, each `{role, content}` or a pair of the two, both of the type `text`."""
    remedy = "Write each as {role: user, content: TEXT}. The roles are " + ", ".join(_ROLES) + "."
    if not isinstance(value, list | tuple) or not value:
        raise Invalid("wrong-type", place, "`messages` must be a list of messages", remedy)
    messages = []
    for number, item in enumerate(value, 1):
        if isinstance(item, dict) and item.keys() == {"role", "content"}:
            item = item["role"], item["content"]
        is_pair = isinstance(item, list | tuple) and len(item) == 2
        if not (
            is_pair and all(isinstance(each, text) for each in item) and item[0].constant in _ROLES
        ):
            raise Invalid("wrong-type", place, f"message {number} is not a role and a text", remedy)
        role = _ROLES[item[0].constant]
        messages.append(MessageTemplate(f"message {number}", role, as_template(item[1])))
    return tuple(messages)
