"""The request body that a version's files describe, with nothing added."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from promptreg.parsing.field_types import Json
from promptreg.parsing.scalars import as_text
from promptreg.prompts.templates.errors import MissingVariable
from promptreg.replies.settings import Settings
from promptreg.suite.versions import ReplySchema, Tool, Version

# The API demands a name. It is part of the key, so it can never change.
_SCHEMA_NAME = "reply"


def messages_for(
    version: Version, variables: Mapping[str, Any], history: Sequence[Json] = ()
) -> list[Json]:
    messages = []
    if version.system:
        messages.append({"role": "system", "content": version.system.render(variables)})
    if version.user:
        question = version.user.render(variables)
    elif "input" in variables:
        question = as_text(variables["input"])
    else:
        raise MissingVariable("input")
    return [*messages, *history, {"role": "user", "content": question}]


def body_for(
    settings: Settings,
    messages: list[Json],
    schema: ReplySchema | None = None,
    tools: Sequence[Tool] = (),
) -> Json:
    body = {"model": settings.model, **settings.parameters}
    reply_format = _reply_format(settings.structured_output, schema)
    if settings.api == "responses":
        body = {"store": False, **body, "input": list(_response_items(messages))}
        if reply_format:
            flat = {"type": reply_format["type"], **reply_format.get("json_schema", {})}
            written = body.get("text")
            body["text"] = {**(written if isinstance(written, dict) else {}), "format": flat}
    else:
        body["messages"] = messages
        if reply_format:
            body["response_format"] = reply_format
    if tools:
        body["tools"] = [_tool(tool, settings.api) for tool in tools]
    return body


def _reply_format(mode: str, schema: ReplySchema | None) -> Json | None:
    if mode == "json":
        return {"type": "json_object"}
    if mode == "off" or schema is None:
        return None
    described = {"name": _SCHEMA_NAME, **schema.wrapper, "schema": schema.body}
    if mode == "strict":
        described["strict"] = True
    return {"type": "json_schema", "json_schema": described}


def _tool(tool: Tool, api: str) -> Json:
    function = tool.function
    if function is None:
        return tool.written
    return {"type": "function", **(function if api == "responses" else {"function": function})}


def _response_items(messages: list[Json]) -> Iterator[Json]:
    for message in messages:
        if message["role"] == "tool":
            call_id, output = message.get("tool_call_id"), message.get("content")
            yield {"type": "function_call_output", "call_id": call_id, "output": output}
        elif "content" in message:
            yield {"role": message["role"], "content": message["content"]}
        calls = message.get("tool_calls")
        for call in calls if isinstance(calls, list) else ():
            if isinstance(call, dict) and isinstance(call.get("function"), dict):
                yield {"type": "function_call", "call_id": call.get("id"), **call["function"]}
            else:
                yield call
