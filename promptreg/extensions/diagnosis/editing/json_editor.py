"""Sets values in JSON or JSON Lines that is known to load."""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from promptreg.extensions.diagnosis.editing.splices import LINE_END, Splice, ValueChange, line_start
from promptreg.parsing.findings import Pointer

_DECODER = json.JSONDecoder()
_BETWEEN = re.compile(r"[\s,:]*")
_INDENT = re.compile(r"[ \t]*")
# JSON allows these as they are, but YAML does not, and editors take some for line breaks.
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")


class _Member(NamedTuple):
    key_start: int
    key_end: int
    start: int
    end: int


def to_json(value: Any, indent: str | None = None) -> str:
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def set_in_json(text: str, changes: Sequence[ValueChange]) -> list[Splice]:
    return [_splice(text, 0, place.pointer, value) for place, value, _ in changes]


def set_in_json_lines(text: str, changes: Sequence[ValueChange]) -> list[Splice]:
    starts = [line.start() for line in re.finditer(r"[^\r\n]+", text) if line[0].strip()]
    pointers = ((place.pointer, value) for place, value, _ in changes)
    return [_splice(text, starts[int(each[0])], each[1:], value) for each, value in pointers]


def _splice(text: str, start: int, pointer: Pointer, value: Any) -> Splice:
    start = _skip(text, start)
    for step in pointer[:-1]:
        start = _members(text, start)[step].start
    members = _members(text, start)
    if old := members.get(pointer[-1]):
        return Splice(old.start, old.end, _laid_out_like(old, text, value))
    # The new member copies the spacing of the last one.
    last = list(members.values())[-1]
    space = text[len(text[: last.key_start].rstrip()) : last.key_start]
    colon = text[last.key_end : last.start]
    return Splice(last.end, last.end, f",{space}{to_json(pointer[-1])}{colon}{to_json(value)}")


def _skip(text: str, offset: int, pattern: re.Pattern[str] = _BETWEEN) -> int:
    found = pattern.match(text, offset)
    return found.end() if found else offset


# Each change finds its way through the same outer lists.
@lru_cache(maxsize=32)
def _members(text: str, opening: int) -> dict[str | int, _Member]:
    """Locates the members of the object or list that starts at `opening`."""
    members: dict[str | int, _Member] = {}
    end = opening + 1
    while text[key_start := _skip(text, end)] not in "]}":
        key, key_end = len(members), key_start
        if text[opening] == "{":
            key, key_end = _DECODER.raw_decode(text, key_start)
        start = _skip(text, key_end)
        end = _DECODER.raw_decode(text, start)[1]
        members[key] = _Member(key_start, key_end, start, end)
    return members


def _laid_out_like(old: _Member, text: str, value: Any) -> str:
    line_break = LINE_END.search(text, old.start, old.end)
    if not line_break:
        return to_json(value)
    outer, inner = (
        text[start : _skip(text, start, _INDENT)]
        for start in (line_start(text, old.start), line_break.end())
    )
    return to_json(value, inner.removeprefix(outer) or "  ").replace("\n", "\n" + outer)
