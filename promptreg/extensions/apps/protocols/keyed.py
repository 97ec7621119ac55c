"""The body as its key sees it. This is as permanent as the key: see docs/stored-formats.md."""

import re
from collections.abc import Sequence
from typing import Any

from promptreg.extensions.apps.protocols.api import without
from promptreg.extensions.apps.protocols.ids import numbered
from promptreg.parsing.field_types import Json

MASKED = "[masked]"
# They label a request for the provider's own records, and are often new in every run.
_LABELS = ("metadata", "prompt_cache_key", "safety_identifier", "user")


class Mask:
    """Hides what a pattern matches, except for the values that the case itself states."""

    def __init__(self, pattern: re.Pattern[str], case_text: str = "") -> None:
        self._pattern = pattern
        self._stated = {found[0] for found in pattern.finditer(case_text)}

    def apply(self, text: str) -> str:
        return self._pattern.sub(lambda each: each[0] if each[0] in self._stated else MASKED, text)


def keyed_body(body: Json, conversation: str, masks: Sequence[Mask]) -> Json:
    keyed = without(body, *_LABELS)
    if conversation in keyed:
        keyed[conversation] = numbered(keyed[conversation])
    if not masks:
        return keyed
    # A pattern for dates also fits the end of a model's name, and another model is another request.
    return {
        name: value if name == "model" else masked(value, masks) for name, value in keyed.items()
    }


def masked(value: Any, masks: Sequence[Mask]) -> Any:
    if isinstance(value, dict):
        return {name: masked(item, masks) for name, item in value.items()}
    if isinstance(value, list):
        return [masked(item, masks) for item in value]
    if isinstance(value, str):
        for mask in masks:
            value = mask.apply(value)
    elif type(value) in (int, float) and masked(str(value), masks) == MASKED:
        return MASKED
    return value
