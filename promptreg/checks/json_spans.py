"""Where a value stands in the JSON text of a reply."""

import re
from collections.abc import Iterator, Sequence
from json import JSONDecodeError

from promptreg.checks.json_values import unfence
from promptreg.parsing.json_reader import STRICT

# A start and an end, as in a slice.
Range = tuple[int, int]
Path = Sequence[str | int]

_BETWEEN_VALUES = re.compile(r"[\s,:]*")
_WORD = re.compile(r"\S{1,30}")


def _body(text: str) -> Range:
    """Returns the range of the text that is inside any fence and outer white space."""
    inside = unfence(text)
    body = (text if inside is None else inside).strip()
    start = text.rfind(body)
    return start, start + len(body)


def _members(text: str, start: int) -> Iterator[tuple[str, Range]]:
    """Yields the members of the object or list at `start`. An item's name is its index."""
    is_object, at, number = text[start] == "{", start + 1, 0
    while text[at := _skip(text, at)] not in "]}":
        name = str(number)
        if is_object:
            name, at = STRICT.raw_decode(text, at)
            at = _skip(text, at)
        end = STRICT.raw_decode(text, at)[1]
        yield name, (at, end)
        at, number = end, number + 1


def _skip(text: str, at: int) -> int:
    between = _BETWEEN_VALUES.match(text, at)
    return between.end() if between else at


def values_at(text: str, paths: Sequence[Path]) -> list[Range | None]:
    """Finds each path's range in valid JSON, perhaps fenced, or None if it leads nowhere."""
    members: dict[int, dict[str, Range]] = {}
    body = _body(text)

    def follow(path: Path) -> Range | None:
        found: Range | None = body
        for name in path:
            if found is None or text[found[0]] not in "[{":
                return None
            if found[0] not in members:
                members[found[0]] = dict(_members(text, found[0]))
            found = members[found[0]].get(str(name))
        return found

    return [follow(path) for path in paths]


def syntax_faults(text: str, *, fences: bool) -> list[Range]:
    """Finds the word at which the text stops being JSON, or else a fence that is not allowed."""
    start, end = _body(text)
    try:
        STRICT.decode(text[start:end])
    except JSONDecodeError as error:
        word = _WORD.search(text, start + error.pos, end)
        return [word.span() if word else (max(start, end - 1), end)]
    except (ValueError, RecursionError):
        return []
    return [] if fences or unfence(text) is None else [(0, start), (end, len(text))]
