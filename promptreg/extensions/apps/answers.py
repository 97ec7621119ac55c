"""Finds the reply in a server's answer: one JSON value, a stream of events, or plain text."""

import json
import re
from collections.abc import Iterator
from typing import Any

from promptreg.checks.outcome import CheckError
from promptreg.parsing.scalars import as_text
from promptreg.wording import quote

_FIRST_EVENT = re.compile(r"\s*(?:(?:event|id|retry|):[^\r\n]*[\r\n]+)*data:")
_GAP = re.compile(r"[\s\x1e]*")
LAST_EVENT = "[DONE]"


class BadAnswer(Exception):
    """Its text completes a sentence that starts with the application's name."""


def reply_in(body: str, path: str = "") -> str:
    """Joins what `path` selects in each document, or else in the list of them. Raises BadAnswer."""
    documents = documents_in(body)
    if not path:
        is_text = _FIRST_EVENT.match(body) and all(isinstance(each, str) for each in documents)
        return "".join(documents) if is_text else body
    from promptreg.checks.json_path import select

    try:
        found = [value for each in documents for value in select(path, each)]
        found = found or select(path, documents)
    except CheckError as error:
        raise BadAnswer(f"gave an answer on which {error}") from None
    if not found:
        raise BadAnswer(f"gave an answer in which `reply` selects nothing: {quote(body, 300)}")
    return "".join(as_text(value) for value in found if value is not None)


def documents_in(body: str) -> list[Any]:
    """Returns each event's data or each JSON value. What is not JSON is text. Raises BadAnswer."""
    if not _FIRST_EVENT.match(body):
        return _json_values(body) or [body]
    pieces = list(_events(body))
    parsed = [_json_values(each) for each in pieces]
    # A piece of plain text may happen to be JSON, as 7 and [1] are.
    has_objects = any(isinstance(value, dict) and value for each in parsed for value in each)
    if has_objects or all(len(each) == 1 and isinstance(each[0], str) for each in parsed):
        return [
            value for text, each in zip(pieces, parsed, strict=True) for value in each or [text]
        ]
    return pieces


def _events(body: str) -> Iterator[str]:
    for block in re.sub(r"\r\n?", "\n", body).split("\n\n"):
        fields = [line.partition(":") for line in block.split("\n")]
        lines = [value.removeprefix(" ") for name, _, value in fields if name == "data"]
        data = "\n".join(lines)
        if any((name, value.strip()) == ("event", "error") for name, _, value in fields):
            raise BadAnswer(f"sent an error in its stream: {quote(data, 300)}")
        if lines and data != LAST_EVENT:
            yield data


def _json_values(text: str) -> list[Any]:
    """Reads values that follow each other, on lines or not. It finds none if any is not JSON."""
    values, at, decoder = [], 0, json.JSONDecoder()
    while (gap := _GAP.match(text, at)) and gap.end() < len(text):
        try:
            value, at = decoder.raw_decode(text, gap.end())
        except (ValueError, RecursionError):
            return []
        values.append(value)
    return values
