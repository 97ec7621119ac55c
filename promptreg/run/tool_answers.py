"""Holds a model's tool calls to the tools that it was offered, and answers them from the case."""

from collections.abc import Sequence
from typing import Any

from promptreg.checks import json_values
from promptreg.checks.case import ToolResult
from promptreg.checks.kinds.tools import call_fits, shown_calls
from promptreg.checks.outcome import CheckError, Mismatch
from promptreg.parsing.field_types import Json
from promptreg.parsing.scalars import as_text
from promptreg.replies.reply import NoReply, ToolCall
from promptreg.replies.request import Request


def _offered(request: Request) -> dict[str, Json]:
    """Returns the offered tools by name. It reads the body, since `extra` can offer tools too."""
    tools = request.body.get("tools")
    written = [each for each in tools if isinstance(each, dict)] if isinstance(tools, list) else []
    functions = (tool.get("function", _flat(tool)) for tool in written)
    return {
        str(each.get("name", each.get("type"))): each
        for each in functions
        if isinstance(each, dict)
    }


def _flat(tool: Json) -> Json:
    """Flattens a custom tool, which the chat API nests and the Responses API does not."""
    custom = tool.get("custom")
    return tool | custom if isinstance(custom, dict) else tool


def require_valid(call: ToolCall, request: Request) -> None:
    """Raises Mismatch for a call that no application could carry out."""
    offered, shown = _offered(request), shown_calls((call,))
    if call.name not in offered:
        raise Mismatch(f"called {shown}, but no such tool is offered")
    if offered[call.name].get("type") == "custom":  # it takes any text
        return
    try:
        fault = _fault_in(call.arguments, offered[call.name].get("parameters"))
    except CheckError as error:
        raise NoReply(f"the call {shown} could not be checked: {error}") from None
    if fault:
        raise Mismatch(f"called {shown}, whose arguments {fault}")


def _fault_in(arguments: str, schema: Any) -> str:
    try:
        value = json_values.parse(arguments)
    except Mismatch as mismatch:
        return f"are {mismatch}"
    if not isinstance(value, dict):
        return "are not a JSON object"
    if not schema:
        return ""
    from promptreg.checks.json_schema import violation

    broken = violation(schema, value)
    return broken and f"break the tool's schema {broken}"


def answer(call: ToolCall, results: Sequence[ToolResult]) -> str:
    """Returns the first of the case's results that fits the call, or raises Mismatch."""
    for each in results:
        if call_fits(call, each.name, each.arguments):
            return as_text(each.result)
    raise Mismatch(f"called {shown_calls((call,))}, which no entry of `tool_results` fits")
