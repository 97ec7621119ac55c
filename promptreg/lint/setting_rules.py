"""Rules on model settings and tools."""

import json
import re
from collections.abc import Iterator
from typing import Any

from promptreg.checks.case import Case
from promptreg.checks.kinds.tools import NO_TOOL_CALL, tools_named
from promptreg.lint.history_rule import unpaired_calls, unpaired_examples
from promptreg.lint.scope import active_prompts, warning
from promptreg.parsing.field_types import Json
from promptreg.parsing.findings import Fault, Level, Place
from promptreg.prompts.version import PromptVersion
from promptreg.replies.apis.responses import names_tool
from promptreg.replies.apis.table import FORMATS
from promptreg.replies.messages import Tool
from promptreg.replies.providers import (
    OPENAI_CHOICES,
    OPENAI_MOST_STOPS,
    OPENAI_NAME,
    OPENAI_RANGES,
    PROVIDERS,
    Provider,
    provider_at,
)
from promptreg.replies.settings import TOKEN_LIMITS, Settings
from promptreg.suite.loading import Suite
from promptreg.wording import did_you_mean, nearest, quote

_SCHEMA_NAMES = ("response_format.json_schema.name", "text.format.name")
_NAME_REMEDY = "Use 1 to 64 letters, digits, `_` and `-`."


def _all_settings(suite: Suite) -> Iterator[Settings]:
    yield from (version.settings for version in suite.prompt_versions)
    yield from filter(None, (suite.config.judge, suite.config.embeddings))


def _value_at(settings: Settings, path: str) -> Any:
    value: Any = settings.values
    for name in path.split("."):
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _place_of(settings: Settings, path: str) -> Place:
    name, *inner = path.split(".")
    return settings.places[name].child(*inner)


def of_other_api(settings: Settings) -> dict[str, Json]:
    """Maps each setting in the other API's spelling to the same in this one's, or to {}."""
    found: dict[str, Json] = {}
    for path, own in FORMATS[settings.api].foreign_settings.items():
        if (value := _value_at(settings, path)) is not None:
            name, _, inner = own.partition(".")
            instead = {name: {inner: value} if inner else value} if own else {}
            found.setdefault(path.partition(".")[0], instead)
    choice = settings.values.get("tool_choice")
    kind = _value_at(settings, "tool_choice.type")
    if isinstance(choice, dict) and kind in ("function", "custom", "allowed_tools"):
        respelt = _nested(choice) if settings.api == "chat" else _flat(choice)
        if respelt != choice:
            found["tool_choice"] = {"tool_choice": respelt}
    return found


def _flat(choice: Any) -> Any:
    """Spells a choice of tools as the Responses API does."""
    if not (
        isinstance(choice, dict) and isinstance(inner := choice.get(str(choice.get("type"))), dict)
    ):
        return choice
    tools = (
        {"tools": list(map(_flat, inner["tools"]))} if isinstance(inner.get("tools"), list) else {}
    )
    return {"type": choice["type"], **inner, **tools}


def _nested(choice: Any) -> Any:
    """Spells it as the chat API does."""
    if not isinstance(choice, dict) or str(choice.get("type", "type")) in {*choice, "type"}:
        return choice
    inner = {key: value for key, value in choice.items() if key != "type"}
    tools = (
        {"tools": list(map(_nested, inner["tools"]))}
        if isinstance(inner.get("tools"), list)
        else {}
    )
    return {"type": choice["type"], str(choice["type"]): inner | tools}


def _out_of_range(settings: Settings, provider: Provider) -> Iterator[Fault]:
    ranges: dict[str, tuple[int, int | None]] = dict.fromkeys(TOKEN_LIMITS, (1, None))
    ranges |= {"top_p": (0, 1), **(OPENAI_RANGES if provider.openai_rules else {})}
    if provider.highest_temperature:
        ranges["temperature"] = (0, provider.highest_temperature)
    for name, (low, high) in ranges.items():
        value = settings.values.get(name)
        if value is not None and (value < low or (high is not None and value > high)):
            wanted = f"{low} or more" if high is None else f"{low} to {high}"
            message = f"`{name}` is {value}, outside what the provider takes"
            yield Fault("setting-range", settings.places[name], message, f"Choose {wanted}.")
    for path, words in OPENAI_CHOICES.items() if settings.endpoint in PROVIDERS else ():
        word = _value_at(settings, path)
        # Another provider may have words of its own, so there only a misspelling is reported.
        if word not in (None, *words) and (
            provider.openai_rules or nearest(str(word), words, 0.75)
        ):
            message = f"`{path}` is {quote(word)}, which the provider is not known to take"
            remedy = did_you_mean(str(word), words, f"Choose from: {', '.join(words)}.")
            yield warning("setting-range", _place_of(settings, path), message, remedy)


def _against_openai(settings: Settings) -> Iterator[Fault]:
    for name, instead in of_other_api(settings).items():
        message, remedy = f"the {settings.api} API has no `{name}`", "Remove it."
        message += " of this shape" * (name in instead)
        for own, value in instead.items():
            spelt = re.sub(r'"([A-Za-z_][\w-]*)"', r"\1", json.dumps(value))
            remedy = f"Use `{own}`." if own in TOKEN_LIMITS else f"Write `{own}: {spelt}`."
        yield Fault("setting-range", settings.places[name], message, remedy)
    stops = settings.values.get("stop")
    if settings.api == "chat" and isinstance(stops, list) and len(stops) > OPENAI_MOST_STOPS:
        message, remedy = f"`stop` has {len(stops)} texts", f"Keep at most {OPENAI_MOST_STOPS}."
        yield Fault("setting-range", settings.places["stop"], message, remedy)
    if settings.api == "chat" and {"max_tokens", "max_completion_tokens"} <= settings.values.keys():
        message = f"{settings.endpoint} refuses `max_tokens` beside `max_completion_tokens`"
        remedy = "Remove `max_tokens`, or set it to null where it is inherited."
        yield warning("provider-unsupported", settings.places["max_tokens"], message, remedy)
    for path in _SCHEMA_NAMES:
        if (name := _value_at(settings, path)) is not None:
            yield from _bad_schema_name(name, _place_of(settings, path))


def _bad_schema_name(name: object, place: Place) -> Iterator[Fault]:
    if not (isinstance(name, str) and re.fullmatch(OPENAI_NAME, name)):
        yield Fault("schema-invalid", place, f"{quote(name)} is no schema name", _NAME_REMEDY)


def setting_range(suite: Suite) -> Iterator[Fault]:
    for settings in _all_settings(suite):
        provider = provider_at(settings.endpoint)
        yield from _out_of_range(settings, provider)
        yield from _against_openai(settings) if provider.openai_rules else ()
    for version in suite.prompt_versions:
        mode, schema = version.settings.structured_output, version.schema
        if mode not in ("schema", "strict"):
            continue
        if schema and "name" in schema.wrapper and provider_at(version.endpoint).openai_rules:
            place = Place(schema.place.source, (*schema.place.pointer[:-1], "name"))
            yield from _bad_schema_name(schema.wrapper["name"], place)
        elif not schema and not version.damaged:
            place = version.settings.places["structured_output"]
            message = f"`structured_output: {mode}` needs a schema.json in {version.path}"
            yield Fault("missing-file", place, message, "Add the file, or set it to off.")


def _tool_faults(tool: Tool, earlier: set[str], provider: Provider) -> Iterator[Fault]:
    function, place = tool.function, tool.function_place
    if function is None:
        if tool.written.keys() & {"function", "parameters"} and nearest(tool.name, ["function"]):
            message, remedy = f"{quote(tool.name)} is no tool type", "Did you mean `function`?"
            yield Fault("tool-invalid", tool.place.child("type"), message, remedy)
        return
    name, parameters = function.get("name"), function.get("parameters", {})
    if not isinstance(name, str) or not re.fullmatch(provider.tool_name, name):
        message = f"{quote(name)} is no tool name"
        yield Fault("tool-invalid", place.child("name"), message, _NAME_REMEDY)
    elif name in earlier:
        yield Fault(
            "duplicate-id", place.child("name"), f"two tools are named `{name}`", "Rename one."
        )
    if not isinstance(parameters, dict) or (parameters and parameters.get("type") != "object"):
        message, remedy = "`parameters` must be an object schema", 'Give it "type": "object".'
        yield Fault("tool-invalid", place.child("parameters"), message, remedy)
    if "input_schema" in function:
        message = "`input_schema` is not part of OpenAI's tool format"
        yield Fault("tool-invalid", place.key("input_schema"), message, "Name it `parameters`.")
    lacking = [key for key in ("parameters", "description", "strict") if key not in function]
    for key in function:
        if meant := nearest(key, lacking, 0.75):
            message, remedy = f"`{key}` is no key of a tool", f"Did you mean `{meant}`?"
            level: Level = "error" if meant == "parameters" else "warning"
            yield Fault("tool-invalid", place.key(key), message, remedy, level)


def _undeclared(name: object, version: PromptVersion) -> tuple[str, str] | None:
    names = [tool.name for tool in version.tools]
    # An MCP server names its own tools.
    is_open = "tools" in version.settings.parameters or "mcp" in names
    if is_open or version.damaged or name in names or any(names_tool(n, str(name)) for n in names):
        return None
    remedy = did_you_mean(str(name), names, "Declare it in tools.json.")
    return f"{version.path} declares no tool {quote(name)}", remedy


def _parallel_without_tools(version: PromptVersion) -> Iterator[Fault]:
    settings, name = version.settings, "parallel_tool_calls"
    is_refused = settings.api == "chat" and provider_at(version.endpoint).openai_rules
    has_tools = version.tools or version.damaged or "tools" in settings.parameters
    if is_refused and name in settings.values and not has_tools:
        message = f"{version.endpoint} refuses `{name}`, since {version.path} has no tools"
        remedy = "Remove it, or set it to null where it is inherited."
        yield warning("provider-unsupported", settings.places[name], message, remedy)


def tool_invalid(suite: Suite) -> Iterator[Fault]:
    for version in suite.prompt_versions:
        earlier: set[str] = set()
        for tool in version.tools:
            yield from _tool_faults(tool, earlier, provider_at(version.endpoint))
            earlier.add(tool.name)
        yield from _parallel_without_tools(version)
        choice = version.settings.values.get("tool_choice")
        if isinstance(choice, dict) and choice.get("type") == "function":
            chosen = choice.get("function", choice)
            name = chosen.get("name") if isinstance(chosen, dict) else chosen
            if why := _undeclared(name, version):
                yield Fault("tool-invalid", version.settings.places["tool_choice"], *why)
        elif (
            choice == "required" and not version.tools and (why := _undeclared("to call", version))
        ):
            message = f"a tool call is required, but {version.path} declares no tool"
            yield Fault("tool-invalid", version.settings.places["tool_choice"], message, why[1])
    for version, cases in active_prompts(suite):
        yield from unpaired_examples(version)
        for case in cases:
            yield from _undeclared_in(case, version)
            yield from unpaired_calls(case, version.settings) if case.history else ()


def _undeclared_in(case: Case, version: PromptVersion) -> Iterator[Fault]:
    """Reports a case's undeclared tools. One that it does without may be dropped, so only warns."""
    named: list[tuple[str, Place, Level]] = []
    for outer in case.all_checks:
        level: Level = "warning" if outer.kind is NO_TOOL_CALL or outer.members else "error"
        for check in outer.walk():
            named += ((name, check.value_place, level) for name in tools_named(check))
    results = sum((turn.tool_results for turn in case.then), case.tool_results)
    named += ((each.name, each.place.child("name"), "warning") for each in results)
    for name, place, level in named:
        if why := _undeclared(name, version):
            yield Fault("tool-invalid", place, *why, level, case.id)
