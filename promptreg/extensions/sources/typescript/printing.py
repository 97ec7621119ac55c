"""What JavaScript does with plain data. Each function raises TemplateError where it would throw."""

import json
import math
from collections.abc import Iterable, Mapping
from enum import Enum
from typing import Any

from promptreg.parsing.js_conversions import WHITE_SPACE, to_string, utf16_length
from promptreg.prompts.templates.errors import TemplateError


class _Missing(Enum):
    UNDEFINED = "undefined"


UNDEFINED = _Missing.UNDEFINED
_INHERITED = {"constructor", "toString", "toLocaleString", "valueOf", "hasOwnProperty", "__proto__"}


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def is_nothing(value: Any) -> bool:
    return value is None or value is UNDEFINED


def as_double(value: float) -> float:
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def printed(value: Any) -> str:
    if value is UNDEFINED:
        return "undefined"
    if value is None or isinstance(value, str | int | float):
        return to_string(value)
    return join(value) if isinstance(value, list | tuple) else "[object Object]"


def join(items: Any, separator: Any = UNDEFINED) -> str:
    if not isinstance(items, list | tuple):
        raise TemplateError("`join` needs a list")
    between = "," if separator is UNDEFINED else printed(separator)
    return between.join("" if is_nothing(each) else printed(each) for each in items)


def trim(text: Any, start: bool, end: bool) -> str:
    if not isinstance(text, str):
        raise TemplateError("`trim` needs a text")
    rest: str = text.lstrip(WHITE_SPACE) if start else text
    return rest.rstrip(WHITE_SPACE) if end else rest


def add(left: Any, right: Any) -> Any:
    if any(isinstance(each, str | list | tuple | Mapping) for each in (left, right)):
        return printed(left) + printed(right)
    return sum(math.nan if each is UNDEFINED else as_double(each or 0) for each in (left, right))


def as_index(key: str) -> int | None:
    is_plain = key.isascii() and key.isdigit() and len(key) <= 10 and key == str(int(key))
    return int(key) if is_plain and int(key) < 2**32 - 1 else None


def in_order(keys: Iterable[str]) -> list[str]:
    """Orders keys as an object lists them, with the whole numbers first."""
    return sorted(keys, key=lambda key: math.inf if as_index(key) is None else int(key))


def _utf16(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")


def member(value: Any, key: Any) -> Any:
    name = printed(key)
    index = as_index(name)
    if isinstance(value, Mapping) and (name in value or name not in _INHERITED):
        return value.get(name, UNDEFINED)
    if isinstance(value, str | list | tuple) and name == "length":
        return utf16_length(value) if isinstance(value, str) else len(value)
    if isinstance(value, list | tuple) and index is not None:
        return value[index] if index < len(value) else UNDEFINED
    if isinstance(value, str) and index is not None:
        try:
            return _utf16(value)[2 * index : 2 * index + 2].decode("utf-16-le") or UNDEFINED
        except UnicodeDecodeError:
            raise TemplateError(f"item {index} of the text is half of a character") from None
    raise TemplateError(f"`{name}` cannot be read from {str(stringify(value))[:40]}")


def stringify(value: Any, replacer: Any = None, space: Any = None) -> Any:
    if not is_nothing(replacer):
        raise TemplateError("`JSON.stringify` is given a replacer")
    indent = _utf16(space)[:20].decode("utf-16-le", "ignore") if isinstance(space, str) else ""
    if is_number(space) and space >= 1:
        indent = " " * int(min(space, 10))
    return UNDEFINED if value is UNDEFINED else _json(value, indent, "\n" if indent else "")


def _json(value: Any, indent: str, margin: str) -> str:
    inner = margin + indent
    if isinstance(value, Mapping):
        keys = [key for key in in_order(value) if value[key] is not UNDEFINED]
        colon, ends = ": " if indent else ":", "{}"
        items = [_json(key, "", "") + colon + _json(value[key], indent, inner) for key in keys]
    elif isinstance(value, list | tuple):
        items, ends = [_json(each, indent, inner) for each in value], "[]"
    elif isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    else:
        is_null = value is UNDEFINED or (is_number(value) and not math.isfinite(as_double(value)))
        return "null" if is_null else printed(value)
    return ends[0] + inner + f",{inner}".join(items) + margin + ends[1] if items else ends
