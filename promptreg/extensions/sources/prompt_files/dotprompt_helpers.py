"""The helpers that Dotprompt adds to Handlebars, as its JavaScript runtime has them."""

import json
import secrets
from typing import Any

from dotpromptz_handlebars import HelperFn, HelperOptions

from promptreg.extensions.sources.typescript.printing import stringify

# It stands on both sides of what a helper says about the messages. No value can guess it.
MARK = f"<{secrets.token_hex(12)}>"
ARGUMENTS = {"json": 1, "ifEquals": 2, "unlessEquals": 2, "role": 1, "section": 1}


def _marked(*words: Any) -> str:
    return MARK + json.dumps(words) + MARK


def _json(values: list[Any], options: HelperOptions) -> Any:
    return stringify(values[0], space=int(options.hash.get("indent") or 0))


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
