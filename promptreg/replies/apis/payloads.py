"""What a server's answer may hold in any format: token counts, or an error."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeGuard

from promptreg.parsing.field_types import Json

_STORED = ("usage", "cached_tokens", "parts")


class Usage(NamedTuple):
    input_tokens: int
    output_tokens: int
    # These are among the input, and the last is among the one before. genai-prices names them so.
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cache_write_1h_tokens: int = 0
    # The calls that the provider made for this one, if each is billed apart. The first two counts
    # are then their sums. Each has its model's name, or none if that is the request's.
    parts: tuple[tuple[str, "Usage"], ...] = ()

    def with_cache(self, read: Any, written: Any = 0, for_an_hour: Any = 0) -> "Usage":
        """Returns the usage with its cached tokens, leaving out counts that cannot be right."""
        read, written, for_an_hour = map(count_or_zero, (read, written, for_an_hour))
        if read + written > self.input_tokens:
            return self
        return Usage(*self[:2], read, written, min(for_an_hour, written))

    @classmethod
    def of_parts(cls, parts: Sequence[tuple[str, "Usage"]]) -> "Usage":
        sent = sum(usage.input_tokens for _, usage in parts)
        return cls(sent, sum(usage.output_tokens for _, usage in parts), parts=tuple(parts))


@dataclass(frozen=True, order=True)
class Tokens:
    """A call's usage as it is stored, which is read only if something asks for it.

    All compare equal, since a reply is the same reply whatever was counted for it.
    """

    fields: Json = field(default_factory=dict, compare=False)

    @classmethod
    def among(cls, stored: Json) -> "Tokens":
        return cls({name: stored[name] for name in _STORED if name in stored})

    @classmethod
    def of(cls, usage: Usage | None) -> "Tokens":
        if usage is None:
            return cls()
        fields: Json = {"usage": dict(zip(usage._fields[:2], usage[:2], strict=True))}
        if any(cached := usage[2:5]):
            fields["cached_tokens"] = list(cached)
        if usage.parts:
            fields["parts"] = [[model, cls.of(part).fields] for model, part in usage.parts]
        return cls(fields)

    @property
    def usage(self) -> Usage | None:
        usage = parse_usage(self.fields)
        with suppress(LookupError, TypeError, ValueError):
            if usage and "parts" in self.fields:
                parts = ((str(model), Tokens(part).usage) for model, part in self.fields["parts"])
                return Usage.of_parts([(model, part) for model, part in parts if part])
            if usage and "cached_tokens" in self.fields:
                return usage.with_cache(*self.fields["cached_tokens"])
        return usage


def parse_usage(payload: Any) -> Usage | None:
    usage = payload.get("usage") if isinstance(payload, dict) else None
    if not isinstance(usage, dict):
        return None
    sent: Any = usage.get("prompt_tokens", usage.get("input_tokens"))
    received: Any = usage.get("completion_tokens", usage.get("output_tokens", 0))
    total = usage.get("total_tokens")
    if not _is_count(sent):
        return None
    # xAI and Gemini leave thinking out of the output, and count it only in the total.
    outputs = (received, total - sent if _is_count(total) else None)
    output = max(filter(_is_count, outputs), default=None)
    if output is None:
        return None
    details = usage.get("prompt_tokens_details") or usage.get("input_tokens_details")
    details = details if isinstance(details, dict) else {}
    # The second name is DeepSeek's.
    read = details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens")
    return Usage(sent, output).with_cache(read, details.get("cache_write_tokens"))


def count_or_zero(value: Any) -> int:
    return value if _is_count(value) else 0


def _is_count(value: Any) -> TypeGuard[int]:
    return type(value) is int and 0 <= value < 10**9


def error_details(payload: Any) -> Json:
    """Finds an error's details, which servers put at the top, under `error`, or in a list."""
    payload = payload[0] if isinstance(payload, list) and payload else payload
    details = payload.get("error", payload) if isinstance(payload, dict) else payload
    return details if isinstance(details, dict) else {"message": details}


def error_message(payload: Any) -> str:
    details = error_details(payload)
    return " ".join(
        str(details.get("message") or details.get("detail") or "no reason given").split()
    )
