"""Small helpers for messages."""

import json
from collections.abc import Iterable, Sequence


def plural(count: int, noun: str, nouns: str = "") -> str:
    return f"{count} {noun if count == 1 else nouns or noun + 's'}"


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def quote(value: object, width: int = 80) -> str:
    """Writes a value as JSON, cut to fit a message."""
    if isinstance(value, str):
        return json.dumps(shorten(value, width), ensure_ascii=False)
    return shorten(json.dumps(value, ensure_ascii=False, default=str), width)


def some(names: Sequence[str], most: int = 5) -> str:
    rest = len(names) - most
    return ", ".join(names[:most]) + (f" and {rest} more" if rest > 0 else "")


def nearest(name: str, known: Iterable[str], cutoff: float = 0.7) -> str | None:
    """Returns the known name that `name` is most likely a slip for."""
    import difflib

    by_folded = {candidate.casefold(): candidate for candidate in sorted(known)}
    matches = difflib.get_close_matches(name[:100].casefold(), by_folded, 1, cutoff)
    return by_folded[matches[0]] if matches else None


def did_you_mean(name: str, known: Iterable[str], otherwise: str = "") -> str:
    match = nearest(name, known)
    return f"Did you mean `{match}`?" if match else otherwise


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    return f"${amount:.2f}" if amount >= 1 or amount == 0 else f"${amount:.4f}"
