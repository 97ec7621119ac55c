"""Reads the calls of tools and their writing requests, less what any edit may change in them."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from promptreg.checks import json_values
from promptreg.checks.kinds.tools import is_request
from promptreg.checks.transcript import Transcript
from promptreg.replies.reply import ToolCall
from promptreg.replies.secrets import looks_random

# The field that holds the ids in a request's path, and what stands for an id that no case states.
PATH, _ID = "its path", "an id"
_LABEL = r"(?a)[\w@./:+-]{1,60}"
_DATE = r"\d{4}[-/]\d\d?([-/]\d\d?(T[\w:.+-]+)?)?|\d\d?[./]\d\d?[./]\d{4}|\d\d?:\d\d[\d:.]*"
_LONG_ID = r"(?<![.\d])\d{10}|(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{8}"
# A model chooses these freely, even where it writes one word or a number.
_FREE_NAME = (
    r"(?i:q|query|queries|search|terms?|keywords?|tags|topic|text|content|body|message|subject"
    r"|title|summary|description|reason|notes?|comment|thought|answer|confidence|score)"
)
# More values than this under one name are data, such as a vector.
_MOST_VALUES = 20


def actions_in(transcript: Transcript) -> dict[str, list[ToolCall]]:
    """Groups the calls by tool, and the writing requests by method and address."""
    groups: dict[str, list[ToolCall]] = {}
    for call in transcript.actions:
        if not call.name.startswith(("GET ", "HEAD ", "OPTIONS ")):
            groups.setdefault(_without_ids(call.name)[0], []).append(call)
    return groups


def _without_ids(name: str) -> tuple[str, list[str]]:
    """Puts `*` for each part of a request's path that is no fixed word, and returns those too."""
    parts = name.split("/") if is_request(name) else [name]
    ids = [each for each in parts[3:] if not _is_word(each)]
    return "/".join(parts[:3] + ["*" if each in ids else each for each in parts[3:]]), ids


def _is_word(text: str) -> bool:
    return bool(re.fullmatch(r"v\d\w*|[A-Za-z_.:$\[\]-]*", text)) and not looks_random(text)


def changed(
    before: Iterable[ToolCall], now: Iterable[ToolCall], stated: Collection[str], *, exact: bool
) -> dict[tuple[str, str], str]:
    """Gives each field that differs, with its value before, the value that it has now.

    `stated` has the case's own words. If `exact`, no model has reworded anything, so the numbers in
    a text count too.
    """
    sides: tuple[dict[str, list[str | None]], ...] = ({}, {})
    for fields, calls in zip(sides, (before, now), strict=True):
        for call in calls:
            is_json = json_values.spells_json(call.arguments)
            given = json_values.parse(call.arguments) if is_json else call.arguments
            ids = ((PATH, each) for each in _without_ids(call.name)[1])
            for name, value in (*leaves(given), *ids):
                fields.setdefault(name, []).append(_plain(name, value, stated, exact))
    found = {}
    for name in sorted(sides[0].keys() | sides[1].keys()):
        values = [each.get(name, []) for each in sides]
        if not any(None in each or len(each) > _MOST_VALUES for each in values):
            old, new = (", ".join(sorted(filter(None, each))) or "nothing" for each in values)
            if old.casefold() != new.casefold():
                found[name, old] = new
    return found


def leaves(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Yields each value with its field's name. The items of a list share one, in any order."""
    if isinstance(value, dict):
        for key, item in value.items():
            own = _ID if re.search(_LONG_ID, key) or looks_random(key) else key
            yield from leaves(item, f"{name}.{own}" if name else own)
    elif isinstance(value, list):
        for item in value:
            yield from leaves(item, name)
    elif value not in (None, ""):
        yield name or "body", value


def _plain(name: str, value: Any, stated: Collection[str], exact: bool) -> str | None:
    """Spells a value to compare and to show. None for a date, a hidden value or free text."""
    text = value if isinstance(value, str) else json.dumps(value).removesuffix(".0")
    if re.fullmatch(_DATE, text) or re.fullmatch(r"\[.*\]", text):
        return None
    if not re.fullmatch(_LABEL, text):
        words = re.findall(r"[\w.:/+-]*\w", re.sub(_DATE, "", text))
        numbers = [each for each in words if re.fullmatch(r"-?\d{1,9}(\.\d+)?", each)]
        return " ".join(("a text", *["with"] * bool(numbers), *numbers)) if exact else None
    if not exact and re.fullmatch(rf"(.*[._])?{_FREE_NAME}", name):
        return None
    is_named = name == PATH or re.search(r"(^|[._])(uu)?ids?$|I[dD]s?$", name)
    is_random = re.search(_LONG_ID, text) or (isinstance(value, str) and looks_random(text))
    return _ID if (is_named or is_random) and text not in stated else text
