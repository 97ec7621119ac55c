"""Warnings from the table of what providers and their models take."""

import re
from collections.abc import Iterator
from datetime import date

from promptreg.checks.case import Need
from promptreg.lint.scope import active_prompts, warning
from promptreg.parsing.findings import Fault, Place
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


def provider_unsupported(suite: Suite) -> Iterator[Fault]:
    for version in suite.prompt_versions:
        yield from _unsupported(version.settings, version.tools)
    for settings in filter(None, (suite.config.judge, suite.config.embeddings)):
        yield from _unsupported(settings, ())
    yield from _unread_pdfs(suite)


def _unread_pdfs(suite: Suite) -> Iterator[Fault]:
    judge = suite.config.judge
    for version, cases in active_prompts(suite):
        for case in (case for case in cases if case.attachments):
            readers = (version.settings, judge if case.needs(Need.JUDGE) else None)
            has_pdf = not all(each.is_image for each in case.attachments)
            for endpoint in (each.endpoint for each in readers if each and has_pdf):
                if provider_at(endpoint).drops_pdfs:
                    message = f"{endpoint} does not read a PDF that is sent in OpenAI's format"
                    place, remedy = case.place.key("attachments"), "Attach its pages as images."
                    yield warning("provider-unsupported", place, message, remedy, case.id)


def unsupported_settings(
    settings: Settings, tools: tuple[Tool, ...]
) -> Iterator[tuple[str, str, Fault]]:
    """Yields each such setting's name, whether the model `refuses` or `ignores` it, and a fault."""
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


def _unsupported(settings: Settings, tools: tuple[Tool, ...]) -> Iterator[Fault]:
    yield from (fault for _, _, fault in unsupported_settings(settings, tools))
    if settings.api == "chat" and needs_responses(settings.endpoint, settings.model):
        message = f"{settings.model} at {settings.endpoint} is not served by the chat API"
        place, remedy = settings.places["model"], "Set `api: responses`."
        yield warning("provider-unsupported", place, message, remedy)
    provider = provider_at(settings.endpoint)
    if provider.openai_rules and _effort(settings) == "none" and not _stops_reasoning(settings):
        written = next(filter(settings.values.get, ("reasoning_effort", "reasoning", "extra")))
        message = f"{settings.model} at {settings.endpoint} has no reasoning effort `none`"
        yield warning("provider-unsupported", settings.places[written], message, "Choose `low`.")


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
        if day and day <= date.today():
            is_openai = settings.endpoint == "openai"
            who = "OpenAI" if is_openai else settings.endpoint
            message = f"{who} shut {settings.model} down on {day}, so only stored replies work"
            remedy = f"Move to a current model{f', such as {DEFAULT_MODEL}' if is_openai else ''}."
            yield warning("model-retired", settings.places["model"], message, remedy)
