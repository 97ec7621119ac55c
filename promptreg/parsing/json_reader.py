"""Strict JSON and JSON Lines: no duplicate keys, no NaN."""

import json
import math
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from promptreg import limits
from promptreg.parsing.findings import KEY, Invalid, Place, Pointer, Position, Positions, Source
from promptreg.parsing.scalars import Numeral, too_deep

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}\[\]\n]|[^\s{}\[\],:"]+')
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


class Refused(ValueError):
    """Python's parser would accept this, but JSON does not."""

    def __init__(self, message: str, token: str) -> None:
        super().__init__(message)
        self.token = token


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        seen = set()
        for key, _ in pairs:
            if key in seen:
                raise Refused(f"the key `{key}` appears twice", "")
            seen.add(key)
    return mapping


def _finite(token: str) -> float:
    number = float(token)
    if not math.isfinite(number):
        raise Refused(f"{token} is not a JSON number", token)
    return number


def _numeral(token: str) -> Numeral:
    _finite(token)
    return Numeral(token)


STRICT = json.JSONDecoder(
    object_pairs_hook=_unique_keys, parse_constant=_finite, parse_float=_finite
)
_AS_TYPED = json.JSONDecoder(
    object_pairs_hook=_unique_keys, parse_constant=_finite, parse_float=_numeral
)


def read_json(path: str, text: str) -> tuple[Any, Place]:
    source = Source(path, text, partial(_positions, text))
    return (_parse(source, text, 1) if text.strip() else None), source.start


def read_json_lines(path: str, text: str) -> tuple[list[Any], Place, list[Invalid]]:
    """Parses a value on each line. A broken one is left out and reported, so it hides no other."""
    kept: list[tuple[int, str]] = []

    def locate() -> Positions:
        return {
            (row, *pointer): position
            for row, (number, line) in enumerate(kept)
            for pointer, position, _ in _tokens(line, number)
        }

    source = Source(path, text.replace("\r", "\n"), locate)
    if re.match(r"\s*[\[{][ \t]*\n", source.text):
        message = "this is JSON spread over many lines, not one value on each line"
        raise Invalid("parse-error", source.start, message, "Rename the file to end in .json.")
    values: list[Any] = []
    errors: list[Invalid] = []
    for number, line in enumerate(source.lines, 1):
        if line.strip() and len(errors) < 10:
            try:
                values.append(_parse(source, line, number))
                kept.append((number, line))
            except Invalid as error:
                errors.append(error)
    return values, source.start, errors


def _parse(source: Source, text: str, first_line: int) -> Any:
    try:
        value = _AS_TYPED.decode(text)
        if _SURROGATE.search(text):
            json.dumps(value, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        place = source.at_line(first_line + error.lineno - 1, error.colno)
        message = f"not valid JSON: {error.msg.removesuffix(' at').removesuffix(' starting')}"
        raise Invalid("parse-error", place, message, _remedy(error)) from None
    except Refused as error:
        place = source.at_line(*_refused_position(text, first_line, error.token))
        remedy = "Write a number, or put it in quotes." if error.token else "Keep one of them."
        raise Invalid("parse-error", place, str(error), remedy) from None
    except RecursionError:
        raise too_deep(source.at_line(first_line)) from None
    except ValueError:
        message = "a number is too long, or a \\u escape is half of a surrogate pair"
        raise Invalid("parse-error", source.at_line(first_line), message, "Retype it.") from None
    return value


def _remedy(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if rest.startswith(("//", "/*", "#")):
        return "JSON has no comments. Remove this one, or write the file as YAML."
    if "trailing comma" in error.msg or (before.endswith(",") and rest[:1] in "]}"):
        return "Remove the trailing comma."
    if rest.startswith(("'", "\u201c", "\u201d")):
        return 'Use straight double quotes (").'
    if error.msg == "Extra data":
        return "Put several values in a list, or one on each line of a .jsonl file."
    if "escape" in error.msg:
        return "Write a backslash twice."
    return "Check the quotes, commas and brackets here."


def _refused_position(text: str, first_line: int, refused: str) -> Position:
    seen = set()
    for pointer, position, token in _tokens(text, first_line):
        if token == refused or (not refused and pointer in seen):
            return position
        seen.add(pointer)
    return first_line, 1


def _positions(text: str) -> Positions:
    return {at: position for at, position, _ in _tokens(text, 1)}


def _tokens(text: str, line: int) -> Iterator[tuple[Pointer, Position, str]]:
    """Yields each key and value of JSON that has been parsed, with its pointer."""
    # For each open list, its next index; for each open object, the key that awaits a value.
    steps: list[Any] = []
    line_start = 0
    for match in _TOKEN.finditer(text):
        token, position = match[0], (line, match.start() - line_start + 1)
        if token == "\n":
            line, line_start = line + 1, match.end()
            continue
        if len(steps) > 2 * limits.NESTING:
            return
        if token in "]}":
            del steps[-1:]
        elif steps and steps[-1] is None:
            try:
                steps[-1] = json.loads(token)
            except ValueError:
                return
            yield (*steps, KEY), position, token
            continue
        else:
            yield tuple(steps), position, token
            if token in "[{":
                steps.append(0 if token == "[" else None)
                continue
        if steps:
            steps[-1] = steps[-1] + 1 if isinstance(steps[-1], int) else None
