"""Where a text or a pattern occurs, by the rules that the checks compare with."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from promptreg.checks import comparison
from promptreg.checks.json_spans import Range


def occurrences(text: str, wanted: str, *, exact: bool) -> list[Range]:
    if not wanted or not comparison.contains(text, wanted, exact=exact):
        return []
    if exact or comparison.is_only_marks(wanted):
        return [match.span() for match in re.finditer(re.escape(wanted), text)]
    folded, origins = _folded(text)
    sought, _ = _folded(wanted)
    pattern = re.escape(sought[0]) + "".join(_later(sought, at) for at in range(1, len(sought)))
    return [
        (origins[match.start()], origins[match.end() - 1] + 1)
        for match in re.finditer(pattern, folded)
        if not _has_accent_after(folded, match.end())
    ]


def _later(sought: str, at: int) -> str:
    """The pattern for one character. Marks of emphasis may stand before it."""
    character = sought[at]
    if character in "*_":
        return r"\\?" + re.escape(character)
    is_gap = re.fullmatch(r"\S \S", sought[at - 1 : at + 2])
    return "[*_]{0,6}+" + (comparison.GAP if is_gap else re.escape(character))


def _has_accent_after(folded: str, end: int) -> bool:
    return end < len(folded) and unicodedata.combining(folded[end]) > 0


@lru_cache(maxsize=4096)
def _fold_character(character: str) -> str:
    return unicodedata.normalize("NFD", comparison.fold(character))


def _folded(text: str) -> tuple[str, list[int]]:
    """The folded text, and for each of its characters the offset that it came from."""
    parts = [_fold_character(each) for each in text]
    return "".join(parts), [at for at, part in enumerate(parts) for _ in part]


def past_length(text: str, most: int, unit: str, *, trim: bool) -> list[Range]:
    """What follows the first `most` characters, words or lines."""
    start = len(text) - len(text.lstrip()) if trim else 0
    end = len(text.rstrip()) if trim else len(text)
    for number, at in enumerate(_unit_starts(text, start, unit)):
        if number == most:
            return [(at, end)] if at < end else []
    return []


def _unit_starts(text: str, start: int, unit: str) -> Iterator[int]:
    if unit in ("words", "lines"):
        pattern = r"\S+" if unit == "words" else r"\S[^\n]*"
        yield from (match.start() for match in re.finditer(pattern, text))
        return
    for at in range(start, len(text)):
        yield from [at] * (2 if unit == "utf16" and ord(text[at]) > 0xFFFF else 1)
