"""The helpers that Dotprompt adds to Handlebars, as its JavaScript runtime has them."""

import json
import secrets
from typing import Any

from dotpromptz_handlebars import HelperFn, HelperOptions

# It stands on both sides of what a helper says about the messages. No value can guess it.
MARK = f"<{secrets.token_hex(12)}>"
ARGUMENTS = {"json": 1, "ifEquals": 2, "unlessEquals": 2, "role": 1, "section": 1}


def _marked(*words: Any) -> str:
    return MARK + json.dumps(words) + MARK


def _as_javascript(value: Any) -> Any:
    if isinstance(value, dict):
        # An object lists its whole-number keys first.
        numbers = sorted(
            (key for key in value if key.isdecimal() and str(int(key)) == key), key=int
        )
        return {key: _as_javascript(value[key]) for key in (*numbers, *value)}
    if isinstance(value, list):
        return [_as_javascript(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _json(values: list[Any], options: HelperOptions) -> str:
    indent = min(int(options.hash.get("indent") or 0), 10) or None
    separators = (",", ": " if indent else ":")
    value = _as_javascript(values[0])
    return json.dumps(value, ensure_ascii=False, indent=indent, separators=separators)


def _same(left: Any, right: Any) -> bool:
    if isinstance(left, bool | list | dict) or isinstance(right, bool):
        return left is right
    return bool(left == right)


def _media(_: list[Any], options: HelperOptions) -> str:
    return _marked("media", options.hash.get("url"), options.hash.get("contentType"))


HELPERS: dict[str, HelperFn] = {
    "json": _json,
    "ifEquals": lambda values, options: options.fn() if _same(*values) else options.inverse(),
    "unlessEquals": lambda values, options: options.inverse() if _same(*values) else options.fn(),
    "role": lambda values, _: _marked("role", str(values[0])),
    "history": lambda values, _: _marked("history"),
    "section": lambda values, _: _marked("section"),
    "media": _media,
}
