"""Warnings from the table of what providers and their models take."""

import re
from collections.abc import Iterator
from datetime import date

from promptreg.lint.attachment_rules import refused_attachments
from promptreg.lint.scope import warning
from promptreg.parsing.findings import Fault, Level, Place
from promptreg.replies.messages import Tool
from promptreg.replies.providers import (
    DEFAULT_MODEL,
    UnsupportedSettings,
    has_effort_none,
    needs_responses,
    provider_at,
    shutdown_date,
)
from promptreg.replies.settings import Settings
from promptreg.suite.loading import Suite

OTHER_TOKEN_LIMIT = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
# A model that takes no other value still takes its default.
_ALWAYS_TAKEN = (("temperature", 1), ("top_p", 1), ("structured_output", "off"))
_DAYS_OF_NOTICE = 30


def provider_unsupported(suite: Suite) -> Iterator[Fault]:
    for version in suite.prompt_versions:
        yield from _unsupported(version.settings, version.tools)
    for settings in filter(None, (suite.config.judge, suite.config.embeddings)):
        yield from _unsupported(settings, ())
    yield from refused_attachments(suite)


def unsupported_settings(
    settings: Settings, tools: tuple[Tool, ...]
) -> Iterator[tuple[str, str, Fault]]:
    """Yields each such setting's name, a verb and a fault.

    The model `refuses` or `ignores` the setting, or `lacks` the reasoning effort that it holds.
    """
    subject = f"{settings.model} at {settings.endpoint}"
    unreported = _sent(settings, tools)
    rows = provider_at(settings.endpoint).unsupported
    for row in (row for row in rows if _applies(row, settings)):
        for name in (name for name in row.settings if name in unreported):
            what = "tools in the chat API" if name == "tools" else f"`{name}`"
            if row.when != "always":
                is_pair = row.when == "with temperature"
                what += " together with `temperature`" if is_pair else " while it reasons"
            message, remedy = f"{subject} {row.verb} {what}", _remedy(name, row, settings)
            fault = warning("provider-unsupported", unreported.pop(name), message, remedy)
            yield name, row.verb, fault
    lacks_none = provider_at(settings.endpoint).openai_rules and not _stops_reasoning(settings)
    if lacks_none and _effort(settings) == "none":
        name = next(filter(settings.values.get, ("reasoning_effort", "reasoning", "extra")))
        message = f"{subject} has no reasoning effort `none`"
        fault = warning("provider-unsupported", settings.places[name], message, "Choose `low`.")
        yield name, "lacks", fault


def _unsupported(settings: Settings, tools: tuple[Tool, ...]) -> Iterator[Fault]:
    yield from (fault for _, _, fault in unsupported_settings(settings, tools))
    if settings.api == "chat" and needs_responses(settings.endpoint, settings.model):
        message = f"{settings.model} at {settings.endpoint} is not served by the chat API"
        place, remedy = settings.places["model"], "Set `api: responses`."
        yield warning("provider-unsupported", place, message, remedy)


def _sent(settings: Settings, tools: tuple[Tool, ...]) -> dict[str, Place]:
    """Returns where each setting that a row could name is written."""
    places = {
        name: settings.places[name]
        for name, value in settings.values.items()
        if (name, value) not in _ALWAYS_TAKEN
    }
    functions = [tool for tool in tools if tool.function is not None]
    if functions and settings.api == "chat":
        places["tools"] = functions[0].place
    return places


def _effort(settings: Settings) -> object:
    parameters = settings.parameters
    reasoning = parameters.get("reasoning")
    nested = reasoning.get("effort") if isinstance(reasoning, dict) else None
    return parameters.get("reasoning_effort", nested)


def _stops_reasoning(settings: Settings) -> bool:
    return _effort(settings) == "none" and has_effort_none(settings.model)


def _applies(row: UnsupportedSettings, settings: Settings) -> bool:
    holds = {
        "always": True,
        "effort is set": _effort(settings) not in (None, "none"),
        "effort is not none": not _stops_reasoning(settings),
        "with temperature": "temperature" in settings.values,
    }
    return holds[row.when] and bool(re.match(row.models, settings.model, re.IGNORECASE))


def _remedy(name: str, row: UnsupportedSettings, settings: Settings) -> str:
    if name in OTHER_TOKEN_LIMIT:
        return f"Use `{OTHER_TOKEN_LIMIT[name]}`."
    if row.when == "with temperature":
        return "Keep one."
    remedy = "Set `api: responses`" if name == "tools" else "Remove it"
    if row.when != "always" and has_effort_none(settings.model):
        none = "reasoning_effort: none" if settings.api == "chat" else "reasoning: {effort: none}"
        remedy += f", or set `{none}`"
    return remedy + "."


def model_retired(suite: Suite) -> Iterator[Fault]:
    in_use = [version.settings for version in suite.prompt_versions if version.active]
    for settings in filter(None, (*in_use, suite.config.judge)):
        day = shutdown_date(settings.endpoint, settings.model)
        if day and (days_left := (day - date.today()).days) <= _DAYS_OF_NOTICE:
            is_openai = settings.endpoint == "openai"
            who = "OpenAI" if is_openai else settings.endpoint
            message = f"{who} shut {settings.model} down on {day}, so only stored replies work"
            level: Level = "warning"
            if days_left > 0:
                message, level = f"{who} will shut {settings.model} down on {day}", "note"
            remedy = f"Move to a current model{f', such as {DEFAULT_MODEL}' if is_openai else ''}."
            yield Fault("model-retired", settings.places["model"], message, remedy, level)
