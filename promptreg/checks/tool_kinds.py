"""The checks on a reply's tool calls."""

from typing import Any

from promptreg.checks import json_values
from promptreg.checks.outcome import PASS, Context, Mismatch, Outcome, failure
from promptreg.parsing.scalars import parse_number
from promptreg.replies.reply import ToolCall
from promptreg.suite.check_format import Check
from promptreg.wording import quote, shorten


def _shown(calls: tuple[ToolCall, ...]) -> str:
    return ", ".join(f"{call.name}({shorten(call.arguments, 120)})" for call in calls) or "no call"


def _includes(found: Any, wanted: Any, check: Check) -> bool:
    if isinstance(wanted, dict) and isinstance(found, dict):
        return all(key in found and _includes(found[key], wanted[key], check) for key in wanted)
    if isinstance(wanted, str) and json_values.is_number(found) and "." in wanted:
        return bool(parse_number(wanted) == found)  # an unquoted 2.50 is kept as text
    return json_values.same(wanted, found, case_sensitive=check.case_sensitive)


def tool_call(check: Check, _: Any, context: Context) -> Outcome:
    name, arguments = check.value["name"], check.value.get("arguments", {})
    for call in context.reply.tool_calls:
        try:
            if call.name == name and _includes(json_values.parse(call.arguments), arguments, check):
                return PASS
        except Mismatch:
            continue
    wanted = f"{name} with {quote(arguments, 120)}" if arguments else name
    return failure(f"expected a call of {wanted}, found {_shown(context.reply.tool_calls)}")


def no_tool_call(check: Check, _: Any, context: Context) -> Outcome:
    calls = context.reply.tool_calls
    return failure(f"expected no tool call, found {_shown(calls)}") if calls else PASS
