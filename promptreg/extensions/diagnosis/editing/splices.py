"""Replaces stretches of a file's text, and leaves every other byte alone."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from typing import Any, NamedTuple

from promptreg.parsing.findings import Place

_BYTE_ORDER_MARK = "\ufeff"
LINE_END = re.compile(r"\r\n|\r|\n")


class ValueChange(NamedTuple):
    # The last step may name a key that the case does not have yet.
    place: Place
    # Plain JSON data, to be written as it is. A table's cell holds it as text.
    value: Any
    # The case may take a value of its own where it now inherits one.
    override: bool = False


class Splice(NamedTuple):
    start: int
    end: int
    text: str


def spliced(text: str, splices: Iterable[Splice]) -> str:
    pieces: list[str] = []
    done = 0
    for start, end, new in sorted(splices):
        pieces += (text[done:start], new)
        done = end
    return "".join(pieces) + text[done:]


def as_loaded(stored: str) -> str:
    """Returns the text that the parsers see, and that a splice's offsets count in."""
    return stored.removeprefix(_BYTE_ORDER_MARK).replace("\r\n", "\n")


def spliced_as_stored(stored: str, splices: Iterable[Splice]) -> str:
    """Applies splices to the stored text. New lines end as the line that they are put in does."""
    body = stored.removeprefix(_BYTE_ORDER_MARK)
    mark = stored[: len(stored) - len(body)]
    dropped = [found.start() - n for n, found in enumerate(re.finditer("\r\n", body))]

    def moved(splice: Splice) -> Splice:
        start, end = (offset + bisect_left(dropped, offset) for offset in splice[:2])
        line_end = LINE_END.search(body, end) or LINE_END.search(body)
        return Splice(start, end, splice.text.replace("\n", line_end[0] if line_end else "\n"))

    return mark + spliced(body, map(moved, splices))


def line_start(text: str, offset: int) -> int:
    return max(text.rfind(character, 0, offset) for character in "\r\n") + 1


def line_end(text: str, offset: int) -> int:
    found = LINE_END.search(text, offset)
    return found.start() if found else len(text)


def column(text: str, offset: int) -> int:
    return offset - line_start(text, offset)
