"""A prompt's schema, tools and list of messages, from wherever they were read."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

from promptreg.parsing.findings import Invalid, Place
from promptreg.parsing.scalars import as_text, to_data
from promptreg.prompts.prompt_template import MessageTemplate
from promptreg.prompts.templates.template import Template
from promptreg.replies.messages import ReplySchema, Tool

# With the names that LangChain and Gemini use.
_ROLES = {name: name for name in ("system", "developer", "user", "assistant", "tool")}
_ROLES |= {"human": "user", "ai": "assistant", "model": "assistant"}
_OTHER_KEYS = ("name", "tool_calls", "tool_call_id")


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
        more = {}
        if isinstance(item, dict) and item.keys() <= {"role", "content", *_OTHER_KEYS}:
            more = {key: _plain(item[key], place, text) for key in _OTHER_KEYS if key in item}
            content = item.get("content")
            if more and not isinstance(content, text):  # a call has none, and a result may be data
                more["content"] = content and as_text(_plain(content, place, text))
            item = item.get("role"), content
        role, content = item if isinstance(item, list | tuple) and len(item) == 2 else (None, None)
        role = _ROLES.get(role.constant or "") if isinstance(role, text) else None
        is_complete = role != "tool" or "tool_call_id" in more
        if not (role and is_complete and (isinstance(content, text) or "content" in more)):
            raise Invalid("wrong-type", place, f"message {number} is not a role and a text", remedy)
        empty = Template("", "none", place.source, spans=((0, place),))
        template = as_template(content) if isinstance(content, text) else empty
        messages.append(MessageTemplate(f"message {number}", role, template, more or None))
    return tuple(messages)


def _plain(value: Any, place: Place, text: type[T]) -> Any:
    if isinstance(value, dict):
        return {key: _plain(each, place, text) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each, place, text) for each in value]
    if isinstance(value, text) and value.constant is None:
        message = "a tool call in these messages depends on a variable"
        raise Invalid("wrong-type", place, message, "Put the call in a case's `history`.")
    return value.constant if isinstance(value, text) else value
