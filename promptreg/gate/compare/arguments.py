"""Reads the calls of tools and their writing requests, less what any edit may change in them."""

import json
import re
import zlib
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from promptreg.checks import json_values
from promptreg.checks.kinds.tools import is_request
from promptreg.checks.transcript import Transcript
from promptreg.replies.reply import ToolCall
from promptreg.replies.secrets import looks_random

# The field that holds the ids in a request's path, and what stands for an id that no case states.
PATH, _ID = "its path", "an id"
# One word, a number with its unit, or a proper name.
_LABEL = r"(?a)[\w@./:+-]{1,60}|\S{0,3} ?\d[\d.,]{0,20} ?\S{0,3}|[A-Z]\w+( [A-Z]\w+){1,2}"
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

    `stated` has the words that the case gives. If `exact`, no model has reworded anything.
    """
    sides: tuple[dict[str, list[str | None]], ...] = ({}, {})
    # The fields that belong together: those of a call, or of one item of a list.
    groups: tuple[list[list[tuple[str, str | None]]], ...] = ([], [])
    for fields, own, calls in zip(sides, groups, (before, now), strict=True):
        for call in calls:
            is_json = json_values.spells_json(call.arguments)
            given = json_values.parse(call.arguments) if is_json else call.arguments
            ids = [(PATH, each) for each in _without_ids(call.name)[1]]
            items: list[list[tuple[str, Any]]] = []
            parts = ([*leaves(given, items=items), *ids], *items)
            spelt = [[(n, _plain(n, value, stated, exact)) for n, value in e] for e in parts]
            own += spelt
            for name, text in spelt[0]:
                fields.setdefault(name, []).append(text)
    found, compared = {}, set()
    for name in sorted(sides[0].keys() | sides[1].keys()):
        values = [each.get(name, []) for each in sides]
        if not any(None in each or len(each) > _MOST_VALUES for each in values):
            compared.add(name)
            old, new = (
                ", ".join(sorted(filter(None, each), key=str.casefold)) or "nothing"
                for each in values
            )
            if old.casefold() != new.casefold():
                found[name, old] = new
    was, has = (
        {tuple(sorted((n, str(text).casefold()) for n, text in e if n in compared)) for e in own}
        for own in groups
    )
    lost, gained = (min(filter(None, each), default=()) for each in (was - has, has - was))
    if found or not (lost and gained):
        return found
    names, old, new = (
        " and ".join(e[n] for e in g) for g, n in ((lost, 0), (lost, 1), (gained, 1))
    )
    return {(names, old): new}


def leaves(
    value: Any, name: str = "", items: list[list[tuple[str, Any]]] | None = None
) -> Iterator[tuple[str, Any]]:
    """Yields each value with its field's name. The items of a list share one, in any order.

    `items` gets the fields of each object in a list.
    """
    if isinstance(value, dict):
        for key, item in value.items():
            own = _ID if re.search(_LONG_ID, key) or looks_random(key) else key
            yield from leaves(item, f"{name}.{own}" if name else own, items)
    elif isinstance(value, list):
        for item in value:
            found = list(leaves(item, name, items))
            if items is not None and isinstance(item, dict):
                items.append(found)
            yield from found
    elif value not in (None, ""):
        yield name or "body", value


def _plain(name: str, value: Any, stated: Collection[str], exact: bool) -> str | None:
    """Spells a value to compare and to show. None for a hidden value or free text."""
    text = value if isinstance(value, str) else json.dumps(value).removesuffix(".0")
    is_label = re.fullmatch(_LABEL, text)
    is_free = re.fullmatch(rf"(.*[._])?{_FREE_NAME}", name)
    if re.fullmatch(r"\[.*\]", text) or not (exact or (is_label and not is_free)):
        return None
    # A query in code is a program, as in GraphQL or SQL.
    if is_free and not is_label and name != "query":
        words = re.findall(r"[\w.:/+-]*\w", re.sub(_DATE, "", text))
        numbers = [each for each in words if re.fullmatch(r"-?\d{1,9}(\.\d+)?", each)]
        return " ".join(("a text", *["with"] * bool(numbers), *numbers))
    if text in stated:
        return text
    if re.fullmatch(_DATE, text):
        # Its month and day, or its hour. One that the case does not hint at may be the clock's.
        parts = re.findall(r"\b0?([1-9]\d?)(?!\d)", text)[:2]
        hints = {each.lstrip("0") for each in re.findall(r"\d+", " ".join(stated))}
        return text if exact or hints.intersection(parts) else "a date"
    is_random = isinstance(value, str) and any(map(looks_random, text.split()))
    if exact:  # A random value may be a secret, so it is told apart by a short checksum.
        checksum = zlib.crc32(ascii(text).encode()) % 10_000
        return f"{_ID} (#{checksum})" if is_random else " ".join(text.split())
    is_named = name == PATH or re.search(r"(^|[._])(uu)?ids?$|I[dD]s?$", name)
    return _ID if is_named or is_random or re.search(_LONG_ID, text) else text
