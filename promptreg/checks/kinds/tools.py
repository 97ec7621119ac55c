"""The kinds that read a reply's tool calls."""

from collections.abc import Iterator
from typing import Any

from promptreg.checks import json_values
from promptreg.checks.check import AnyCheck, Check, CheckKind
from promptreg.checks.context import Context
from promptreg.checks.kinds.text import TEXT
from promptreg.checks.outcome import PASS, Mismatch, Outcome, failure
from promptreg.parsing.field_types import Data, Flag, Json, Shorthand, wrong_value
from promptreg.parsing.findings import Fault, Place
from promptreg.parsing.reader import Reader
from promptreg.parsing.scalars import parse_number
from promptreg.replies.reply import ToolCall
from promptreg.wording import quote, shorten


def _shown(calls: tuple[ToolCall, ...]) -> str:
    return ", ".join(f"{call.name}({shorten(call.arguments, 120)})" for call in calls) or "no call"


def _includes(found: Any, wanted: Any, check: AnyCheck) -> bool:
    if isinstance(wanted, dict) and isinstance(found, dict):
        return all(key in found and _includes(found[key], wanted[key], check) for key in wanted)
    if isinstance(wanted, str) and json_values.is_number(found) and "." in wanted:
        return bool(parse_number(wanted) == found)  # an unquoted 2.50 is kept as text
    return json_values.same(wanted, found, case_sensitive=check.case_sensitive)


async def _tool_call(check: Check[Json], context: Context) -> Outcome:
    name, arguments = check.value["name"], check.value.get("arguments", {})
    for call in context.transcript.tool_calls:
        try:
            if call.name == name and _includes(json_values.parse(call.arguments), arguments, check):
                return PASS
        except Mismatch:
            continue
    wanted = f"{name} with {quote(arguments, 120)}" if arguments else name
    return failure(f"expected a call of {wanted}, found {_shown(context.transcript.tool_calls)}")


async def _no_tool_call(check: Check[bool], context: Context) -> Outcome:
    calls = context.transcript.tool_calls
    return failure(f"expected no tool call, found {_shown(calls)}") if calls else PASS


class _OnlyTrue(Flag):
    def read(self, value: Any, place: Place, reader: Reader) -> bool:
        if value not in (None, "") and not super().read(value, place, reader):
            raise wrong_value(value, place, "true", "Write true, or remove the check.")
        return True

    def schema(self) -> Json:
        return {"const": True}


def _lint(check: AnyCheck) -> Iterator[Fault]:
    if check.at or check.section:
        message = "`at` and `section` read text, not tool calls"
        yield Fault("check-invalid", check.place, message, "Remove the option.")


_CALL = Shorthand(
    {
        "name": (TEXT, "The tool's name."),
        "arguments": (Data(mapping=True), "Arguments that the call must include."),
    },
    required=("name",),
)
TOOL_CALL = CheckKind(
    "tool_call", "The model calls this tool.", _CALL, _tool_call, _lint, literal=True, cell="yaml"
)
KINDS: tuple[CheckKind[Any], ...] = (
    TOOL_CALL,
    CheckKind(
        "no_tool_call", "The model calls no tool.", _OnlyTrue(), _no_tool_call, _lint, bare=True
    ),
)
