"""The body as its key sees it. This is as permanent as the key: see docs/stored-formats.md."""

from collections.abc import Sequence
from typing import Any, Protocol

from promptreg.parsing.field_types import Json
from promptreg.protocols.api import without
from promptreg.protocols.ids import numbered

MASKED = "[masked]"
# They label a request for the provider's books, and are often new in every run.
_LABELS = ("metadata", "prompt_cache_key", "safety_identifier", "user")


class Mask(Protocol):
    """A compiled pattern of `re` or of `regex`."""

    def sub(self, repl: str, string: str, /) -> str: ...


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
            value = mask.sub(MASKED, value)
    elif type(value) in (int, float) and masked(str(value), masks) == MASKED:
        return MASKED
    return value
