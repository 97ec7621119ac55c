"""The kinds that read a reply's tool calls, and the HTTP requests of an application's tools."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

from promptreg.checks import json_values
from promptreg.checks.bounds import WHOLE, bounds_type, lint_bounds, outside
from promptreg.checks.case import AnyCheck, Check, CheckKind, Context
from promptreg.checks.expected import Expected, matches
from promptreg.checks.faults import vacuous
from promptreg.checks.kinds.text import TEXT
from promptreg.checks.outcome import PASS, Mismatch, Outcome, failure
from promptreg.parsing.field_types import Flag, Json, Many, Shorthand, wrong_value
from promptreg.parsing.findings import Fault, Invalid, Place
from promptreg.parsing.reader import Reader
from promptreg.parsing.scalars import is_null, parse_number
from promptreg.replies.apis.responses import names_tool
from promptreg.replies.reply import ToolCall
from promptreg.wording import quote, shorten

# A part of a path as a framework's routes write it.
_PARAMETER = r"\{[^/]*?\}|<[^/]*?>|(?<=/):\w+"


def shown_calls(calls: Sequence[ToolCall]) -> str:
    return ", ".join(f"{call.name}({shorten(call.arguments, 120)})" for call in calls) or "no call"


def is_request(name: str) -> bool:
    """Tells a method and an address, as in `POST /refunds`, from a tool's name."""
    return bool(re.match(r"[A-Z]+ \S", name))


def stands_for(name: str, called: str) -> bool:
    """Says whether a check's name fits a call. A request's path may be the end of its address."""
    if is_request(name):
        pattern = re.sub(_PARAMETER, "*", name.removesuffix("/"))
        pattern = pattern.replace(" ", " *", 1).replace("[", "[[]")
        return any(fnmatchcase(called, pattern + end) for end in ("", "/"))
    return names_tool(name, called)


def _calls_for(check: AnyCheck, context: Context) -> Sequence[ToolCall]:
    reads_requests = any(map(is_request, tools_named(check)))
    return context.transcript.actions if reads_requests else context.transcript.tool_calls


def _includes(found: Any, wanted: Any, case_sensitive: bool) -> bool:
    if isinstance(wanted, dict) and isinstance(found, dict):
        return all(
            key in found and _includes(found[key], wanted[key], case_sensitive) for key in wanted
        )
    if isinstance(wanted, str) and json_values.is_number(found) and "." in wanted:
        return bool(parse_number(wanted) == found)  # an unquoted 2.50 is kept as text
    return matches(wanted, found, case_sensitive=case_sensitive)


def call_fits(call: ToolCall, name: str, arguments: Json, case_sensitive: bool = False) -> bool:
    """Says whether it calls that tool, with at least these arguments."""
    if not stands_for(name, call.name):
        return False
    try:
        return _includes(json_values.parse(call.arguments), arguments, case_sensitive)
    except Mismatch:
        # A custom tool takes any text, but an object that is begun must be whole.
        return not (arguments or call.arguments.lstrip().startswith("{"))


async def _tool_call(check: Check[Json], context: Context) -> Outcome:
    name, arguments = check.value["name"], check.value.get("arguments", {})
    calls = _calls_for(check, context)
    count = sum(call_fits(call, name, arguments, check.case_sensitive) for call in calls)
    if not (times := outside(times_of(check.value), count)):
        return PASS
    wanted = f"{name} with {quote(arguments, 120)}" if arguments else name
    given = (call.arguments for call in calls if stands_for(name, call.name))
    unread = not all(map(json_values.spells_json, given))
    noun = "call" if times.split()[-1] == "1" else "calls"
    how_many = f"{times} {noun}" if "times" in check.value else "a call"
    reason = f"expected {how_many} of {wanted}, found {shown_calls(calls)}"
    return Outcome("fail", reason, unread=unread)


def times_of(call: Json) -> Json:
    """Returns the bounds of a `tool_call`. A ceiling alone does not lift the need for a call."""
    times: Json = call.get("times", {})
    return {"min": min(1, times.get("max", 1))} | times


async def _no_tool_call(check: Check[bool | tuple[str, ...]], context: Context) -> Outcome:
    names, calls = tools_named(check), _calls_for(check, context)

    def forbids(name: str, called: str) -> bool:
        # Many servers route a path in any letter case.
        return stands_for(*(each.upper() if is_request(name) else each for each in (name, called)))

    found = [e for e in calls if check.value is True or any(forbids(n, e.name) for n in names)]
    wanted = f"no call of {' or '.join(names)}" if names else "no tool call"
    return failure(f"expected {wanted}, found {shown_calls(found)}") if found else PASS


async def _tool_order(check: Check[tuple[str, ...]], context: Context) -> Outcome:
    called = [call.name for call in _calls_for(check, context)]
    rest = iter(called)
    if all(any(stands_for(name, each) for each in rest) for name in check.value):
        return PASS
    found = ", ".join(called) or "no call"
    return failure(f"expected calls of {', then '.join(check.value)}, found {found}")


def tools_named(check: AnyCheck) -> tuple[str, ...]:
    if check.kind not in KINDS or check.value is True:
        return ()
    return (check.value["name"],) if check.kind is TOOL_CALL else check.value


class _Names(Many):
    """A list of tools' names, also as `a, b` from a cell or a slip. No name holds a comma."""

    def read(self, value: Any, place: Place, reader: Reader) -> Any:
        written = super().read(value, place, reader)
        return tuple(name.strip() for each in written for name in re.split("[,\n]", each.strip()))


class _Forbidden(_Names):
    def read(self, value: Any, place: Place, reader: Reader) -> Any:
        if is_null(value) or value == "":
            return True
        try:
            flag = Flag().read(value, place, reader)
        except Invalid:
            return super().read(value, place, reader)
        if not flag:
            remedy = "Write true or a tool's name, or remove the check."
            raise wrong_value(value, place, "true", remedy)
        return True


def _lint(check: AnyCheck) -> Iterator[Fault]:
    if check.at or check.section:
        message = "`at` and `section` read text, not tool calls"
        yield Fault("check-invalid", check.place, message, "Remove the option.")
    for name in tools_named(check):
        if re.search(r"(^| )/|://", name) and not re.fullmatch(r"[A-Z]+ [^?\s]+", name):
            remedy = "Write it like `POST /orders/*`, and give any query under `arguments`."
            yield Fault("check-invalid", check.place, f"no request is named `{name}`", remedy)
    if check.value == ():
        yield vacuous(check, "names no tool")
    if check.kind is TOOL_CALL and "times" in check.value:
        yield from lint_bounds(replace(check, value=times_of(check.value)))


_CALL = Shorthand(
    {
        "name": (TEXT, "The tool's name."),
        "arguments": (Expected(mapping=True), "Arguments that the call must include."),
        "times": (bounds_type(WHOLE), "How many such calls there are. Default: at least one."),
    },
    required=("name",),
)
TOOL_CALL = CheckKind(
    "tool_call", "The model calls this tool.", _CALL, _tool_call, _lint, literal=True, cell="yaml"
)
NO_TOOL_CALL = CheckKind(
    "no_tool_call",
    "The model calls none of these tools, or with `true` no tool at all.",
    _Forbidden(TEXT),
    _no_tool_call,
    _lint,
    literal=True,
    bare=True,
    cell="lines",
)
TOOL_ORDER = CheckKind(
    "tool_order",
    "The model calls these tools in this order, with any others between them.",
    _Names(TEXT),
    _tool_order,
    _lint,
    literal=True,
    cell="lines",
)
KINDS: tuple[CheckKind[Any], ...] = (TOOL_CALL, NO_TOOL_CALL, TOOL_ORDER)
