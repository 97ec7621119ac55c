"""Rules on model settings and tools."""

import re
from collections.abc import Iterator

from promptreg.checks.case import Case
from promptreg.checks.kinds.tools import NO_TOOL_CALL, tools_named
from promptreg.lint.scope import active_prompts
from promptreg.parsing.findings import Fault, Level, Place
from promptreg.prompts.version import PromptVersion
from promptreg.replies.apis.responses import names_tool
from promptreg.replies.apis.table import FORMATS
from promptreg.replies.messages import Tool
from promptreg.replies.providers import provider_at
from promptreg.replies.settings import TOKEN_LIMITS, Settings
from promptreg.suite.loading import Suite
from promptreg.wording import did_you_mean, nearest, quote

_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


def _all_settings(suite: Suite) -> Iterator[Settings]:
    yield from (version.settings for version in suite.prompt_versions)
    yield from filter(None, (suite.config.judge, suite.config.embeddings))


def setting_range(suite: Suite) -> Iterator[Fault]:
    for settings in _all_settings(suite):
        provider = provider_at(settings.endpoint)
        ranges: dict[str, tuple[int, int | None]] = dict.fromkeys(TOKEN_LIMITS, (1, None))
        ranges["top_p"] = (0, 1)
        if provider.highest_temperature:
            ranges["temperature"] = (0, provider.highest_temperature)
        for name, (low, high) in ranges.items():
            value = settings.values.get(name)
            if value is not None and (value < low or (high is not None and value > high)):
                wanted = f"{low} or more" if high is None else f"{low} to {high}"
                message = f"`{name}` is {value}, outside what the provider takes"
                yield Fault("setting-range", settings.places[name], message, f"Choose {wanted}.")
        for name, instead in FORMATS[settings.api].foreign_settings.items():
            if name in settings.values and provider.openai_rules:
                message = f"the {settings.api} API has no `{name}`"
                yield Fault("setting-range", settings.places[name], message, instead)
    for version in suite.prompt_versions:
        mode = version.settings.structured_output
        if mode in ("schema", "strict") and not version.schema and not version.damaged:
            place = version.settings.places["structured_output"]
            message = f"`structured_output: {mode}` needs a schema.json in {version.path}"
            yield Fault("missing-file", place, message, "Add the file, or set it to off.")


def _tool_faults(tool: Tool, earlier: set[str]) -> Iterator[Fault]:
    function, place = tool.function, tool.function_place
    if function is None:
        if tool.written.keys() & {"function", "parameters"} and nearest(tool.name, ["function"]):
            message, remedy = f"{quote(tool.name)} is no tool type", "Did you mean `function`?"
            yield Fault("tool-invalid", tool.place.child("type"), message, remedy)
        return
    name, parameters = function.get("name"), function.get("parameters", {})
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        remedy = "Use 1 to 64 letters, digits, `_` and `-`."
        yield Fault("tool-invalid", place.child("name"), f"{quote(name)} is no tool name", remedy)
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


def _undeclared(name: object, version: PromptVersion) -> tuple[str, str] | None:
    names = [tool.name for tool in version.tools]
    # An MCP server names its own tools.
    is_open = "tools" in version.settings.parameters or "mcp" in names
    if is_open or version.damaged or name in names or any(names_tool(n, str(name)) for n in names):
        return None
    remedy = did_you_mean(str(name), names, "Declare it in tools.json.")
    return f"{version.path} declares no tool {quote(name)}", remedy


def tool_invalid(suite: Suite) -> Iterator[Fault]:
    for version in suite.prompt_versions:
        earlier: set[str] = set()
        for tool in version.tools:
            yield from _tool_faults(tool, earlier)
            earlier.add(tool.name)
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
        for case in cases:
            yield from _undeclared_in(case, version)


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
