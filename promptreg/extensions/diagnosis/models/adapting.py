"""Puts a version on another model, with settings that this model is known to take."""

from dataclasses import replace
from typing import NamedTuple

from promptreg.lint.model_rules import OTHER_TOKEN_LIMIT, unsupported_settings
from promptreg.parsing.field_types import Json
from promptreg.prompts.version import PromptVersion
from promptreg.replies.settings import TOKEN_LIMITS, Settings, overlay

_TOKEN_LIMIT_OF_API = {"chat": "max_completion_tokens", "responses": "max_output_tokens"}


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
    own_limit = any(layer.values.get(name) for name in TOKEN_LIMITS)
    for name in TOKEN_LIMITS:
        if name not in settings.values or name in layer.values:
            continue
        if own_limit:
            settings = _moved(settings, name, None)
        elif settings.api != version.settings.api:
            instead = _TOKEN_LIMIT_OF_API[settings.api]
            settings = _moved(settings, name, instead)
            notes.append(f"`{name}` was sent as `{instead}`, its name in the {settings.api} API")
    for name, verb, fault in list(unsupported_settings(settings, version.tools)):
        other_name = OTHER_TOKEN_LIMIT.get(name)
        if name in layer.values or name == "tools" or (verb == "ignores" and not other_name):
            warnings.append(f"{fault.message}. {fault.remedy}")
        else:
            settings = _moved(settings, name, other_name)
            fate = f"sent as `{other_name}`" if other_name else "left out"
            notes.append(f"{fault.message}, so it was {fate}")
    return Adapted(replace(version, settings=settings), notes, warnings)


def _moved(settings: Settings, name: str, new_name: str | None) -> Settings:
    """Renames a setting, or takes it back if there is no new name."""
    values: Json = {name: None} | ({new_name: settings.values[name]} if new_name else {})
    return overlay([settings, Settings(values, dict.fromkeys(values, settings.places[name]))])
