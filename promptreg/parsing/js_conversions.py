"""JavaScript's conversions of plain data, for the option `after` and for prompts in its code."""

import math
import re
from collections.abc import Callable, Iterable
from typing import Any

# Python's own list has four control characters and U+0085 more, and U+FEFF less.
WHITE_SPACE = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff"
WHITE_SPACE += "".join(map(chr, range(0x2000, 0x200B)))
_DECIMAL = re.compile(r"[-+]?(?:Infinity|(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)")
_OTHER_BASE = re.compile(r"0(?:[xX][0-9a-fA-F]+|[oO][0-7]+|[bB][01]+)")


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def to_string(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    if isinstance(value, list):
        return ",".join("" if item is None else to_string(item) for item in value)
    if isinstance(value, dict):
        return "[object Object]"
    from decimal import Decimal

    number = float(Decimal(value))
    if not math.isfinite(number):
        return str(Decimal(number))
    if number and not 1e-6 <= abs(number) < 1e21:
        return repr(number).replace("e-0", "e-")
    return f"{Decimal(repr(number or 0)):f}".removesuffix(".0")


def to_number(value: Any) -> float:
    from decimal import Decimal

    if value is None or isinstance(value, int | float):
        return float(Decimal(value or 0))
    text = to_string(value).strip(WHITE_SPACE) or "0"
    if _OTHER_BASE.fullmatch(text):
        return float(Decimal(int(text, 0)))
    return float(text) if _DECIMAL.fullmatch(text) else math.nan


def _parse_float(value: Any) -> float:
    start = _DECIMAL.match(to_string(value).lstrip(WHITE_SPACE))
    return float(start[0]) if start else math.nan


def _length(value: Any) -> float:
    if isinstance(value, dict):
        return to_number(value.get("length", math.nan))
    if isinstance(value, str):
        return utf16_length(value)
    return len(value) if isinstance(value, list) else math.nan


TO_TEXT: dict[str, Callable[[Any], Any]] = {
    "String": to_string,
    "trim": lambda value: to_string(value).strip(WHITE_SPACE),
    "toLowerCase": lambda value: to_string(value).lower(),
    "toUpperCase": lambda value: to_string(value).upper(),
}
TO_NUMBER: dict[str, Callable[[Any], Any]] = {
    "Number": to_number,
    "parseFloat": _parse_float,
    "length": _length,
}
CONVERSIONS = TO_TEXT | TO_NUMBER


def converted(value: Any, names: Iterable[str]) -> Any:
    for name in names:
        value = CONVERSIONS[name](value)
    return value
