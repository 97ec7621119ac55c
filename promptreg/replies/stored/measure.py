"""What a call took. The cache keeps it beside the reply; recordings do not."""

import math
from contextlib import suppress
from typing import NamedTuple

from promptreg.parsing.field_types import Json
from promptreg.replies.apis.payloads import Usage, parse_usage


class Measure(NamedTuple):
    # None if the server counted no tokens.
    usage: Usage | None
    seconds: float

    def to_fields(self) -> Json:
        return {**(_as_fields(self.usage) if self.usage else {}), "seconds": self.seconds}

    @classmethod
    def from_fields(cls, fields: Json) -> "Measure | None":
        """None for an entry from before these were kept."""
        seconds = fields.get("seconds")
        if type(seconds) is not float or not 0 <= seconds < math.inf:
            return None
        return cls(_read_usage(fields), seconds)


def _as_fields(usage: Usage) -> Json:
    fields: Json = {"usage": dict(zip(usage._fields[:2], usage[:2], strict=True))}
    if any(cached := usage[2:5]):
        fields["cached_tokens"] = list(cached)
    if usage.parts:
        fields["parts"] = [[model, _as_fields(part)] for model, part in usage.parts]
    return fields


def _read_usage(fields: Json) -> Usage | None:
    usage = parse_usage(fields)
    with suppress(LookupError, TypeError, ValueError):
        if "parts" in fields:
            parts = ((str(model), _read_usage(part)) for model, part in fields["parts"])
            return Usage.of_parts([(model, part) for model, part in parts if part])
        return usage and usage.with_cache(*fields["cached_tokens"])
    return usage
