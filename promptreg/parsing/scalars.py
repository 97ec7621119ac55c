"""Scalars keep the text that was typed until a field says what type it is."""

import json
import math
import re
from collections.abc import Mapping
from functools import partial
from typing import Any

from promptreg import limits
from promptreg.parsing.findings import Invalid, Place
from promptreg.parsing.unquoted import unquoted

_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_JSON_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
_JSON_WORDS = {"true": True, "false": False, "null": None}
_ENCODE = json.JSONEncoder(ensure_ascii=False).encode
_NULL_WORDS = ("", "~", "null", "Null", "NULL")


class Plain(str):
    """An unquoted YAML scalar."""

    __slots__ = ()


class Numeral(str):
    """A JSON number with a fraction or an exponent, as it was typed."""

    __slots__ = ()


class Amount(str):
    """An unquoted number that JSON would spell otherwise, such as 2.50. It may be meant as text."""

    __slots__ = ()


class Block(str):
    """A YAML block that ends with a newline, which its author may not have meant."""

    __slots__ = ()


def spells_number(text: str) -> bool:
    """Says whether the text is a number as JSON writes one, with no plus sign or leading zero."""
    return bool(_JSON_NUMBER.fullmatch(text)) and parse_number(text) is not None


def is_null(value: object) -> bool:
    return value is None or (type(value) is Plain and value in _NULL_WORDS)


def parse_number(text: str) -> int | float | None:
    if len(text) > 400 or not _NUMBER.fullmatch(text):
        return None
    if not math.isfinite(float(text)):
        return None
    return int(text) if text.lstrip("+-").isdigit() else float(text)


def to_data(
    value: Any, place: Place, *, typed: bool = False, marked: bool = False, depth: int = 0
) -> Any:
    """Converts a parsed value to plain JSON data.

    An unquoted scalar becomes a number, boolean or null only if JSON would write it back the same.
    With `typed`, for schemas and API parameters, `0.50` and `True` count as well. With `marked`, a
    text tells by its class if it is an `Amount`, a `Block` or `Unquoted`.
    """
    if type(value) is Plain:
        word = value.lower() if typed else value
        if word in _JSON_WORDS:
            return _JSON_WORDS[word]
        number = parse_number(value)
        if number is None:
            return unquoted(value) if marked else str(value)
        leading_zero = re.match("-?0[0-9]", value)
        if json.dumps(number) == value or (typed and not leading_zero):
            return number
        return Amount(value) if marked and spells_number(value) else str(value)
    if type(value) is Block and not marked:
        return str(value)
    if type(value) is Numeral:
        return float(value)
    if not isinstance(value, dict | list):
        return value
    if depth >= limits.NESTING:
        raise too_deep(place)
    convert = partial(to_data, place=place, typed=typed, marked=marked, depth=depth + 1)
    if isinstance(value, list):
        return list(map(convert, value))
    return {key: convert(item) for key, item in value.items()}


def too_deep(place: Place) -> Invalid:
    return Invalid(
        "parse-error", place, f"nested more than {limits.NESTING} levels deep", "Flatten it."
    )


def as_text(value: Any) -> str:
    """Returns text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else _ENCODE(value)


def shown_variables(variables: Mapping[str, Any]) -> str:
    if variables.keys() == {"input"}:
        return as_text(variables["input"])
    return "\n".join(f"{name}: {as_text(value)}" for name, value in variables.items())
