"""Puts a version on another model, with settings that this model is known to take."""

from dataclasses import replace
from typing import Any, NamedTuple

from promptreg.lint.model_rules import OTHER_TOKEN_LIMIT, unsupported_settings
from promptreg.lint.setting_rules import of_other_api
from promptreg.parsing.field_types import Json
from promptreg.prompts.version import PromptVersion
from promptreg.replies.providers import provider_at
from promptreg.replies.settings import TOKEN_LIMITS, Settings, overlay


class Adapted(NamedTuple):
    version: PromptVersion
    # What was changed without being asked for, and why.
    notes: list[str]
    # What the model is known not to take, and is sent all the same.
    warnings: list[str]


def on_model(version: PromptVersion, layer: Settings) -> Adapted:
    """Puts the version on the model of `layer`, and adapts its other settings.

    What `layer` sets is always sent, since the facts about a model may be out of date.
    """
    settings = overlay([version.settings, layer])
    notes, warnings = [], []
    if any(layer.values.get(name) for name in TOKEN_LIMITS):
        inherited = (settings.values.keys() & TOKEN_LIMITS) - layer.values.keys()
        for name in inherited:
            settings = _replaced(settings, name, {})
    is_strict = provider_at(settings.endpoint).openai_rules
    for name, instead in of_other_api(settings).items():
        if name in layer.values or settings.api == version.settings.api:
            continue
        if instead:
            how = "in its shape" if name in instead else "its name"
            settings = overlay([_replaced(settings, name, instead), layer])
            notes.append(f"`{name}` was sent as `{min(instead)}`, {how} in the {settings.api} API")
        elif is_strict:
            settings = _replaced(settings, name, {})
            notes.append(f"the {settings.api} API has no `{name}`, so it was left out")
    for name, verb, fault in list(unsupported_settings(settings, version.tools)):
        other_name = OTHER_TOKEN_LIMIT.get(name)
        if name in layer.values or name == "tools" or (verb == "ignores" and not other_name):
            warnings.append(f"{fault.message}. {fault.remedy}")
            continue
        value = settings.values[name]
        instead = {other_name: value} if other_name else {}
        if verb == "lacks" and (rest := _without_effort(value)):
            instead = {name: rest}
        settings = _replaced(settings, name, instead)
        fate = f"sent as `{other_name}`" if other_name else "left out"
        notes.append(f"{fault.message}, so it was {fate}")
    return Adapted(replace(version, settings=settings), notes, warnings)


def _without_effort(value: Any) -> Json:
    """Returns what else `reasoning` or `extra` holds."""
    members = value.items() if isinstance(value, dict) else ()
    return {
        name: _without_effort(each) if name == "reasoning" else each
        for name, each in members
        if name not in ("effort", "reasoning_effort")
    }


def _replaced(settings: Settings, name: str, instead: Json) -> Settings:
    """Takes a setting back, and sets others in its place."""
    layers = ({name: None}, instead)
    place = settings.places[name]
    return overlay([settings, *(Settings(each, dict.fromkeys(each, place)) for each in layers)])
