"""The values of a schema's `format` that are enforced.

jsonschema checks most formats only if some further package happens to be installed. These need
none, so a reply gets the same verdict on every machine.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from jsonschema import FormatChecker

# As RFC 3339 has it, with an offset. The 60th second is a leap second.
_MINUTE = r"(?:[01]\d|2[0-3]):[0-5]\d"
_TIME = rf"{_MINUTE}:(?:[0-5]\d|60)(?:\.\d+)?(?:[Zz]|[+-]{_MINUTE})"
_AMOUNT = r"\d+(?:[.,]\d+)?"
_DAYS, _HOURS = ("".join(f"(?:{_AMOUNT}{unit})?" for unit in units) for units in ("YMWD", "HMS"))
_LABEL = r"(?!-)[A-Za-z0-9-]{1,63}(?<!-)"
_WORD = r'[^\s@.,;:<>()\[\]\\"]++'
_WORDS = rf"{_WORD}(?:\.{_WORD})*+"
_IN_URI = r"(?:[\w.~:/?#\[\]@!$&'()*+,;=-]|%[0-9A-Fa-f]{2})*+"
# These schemes need a host, unlike that of file:///a.
_NO_HOST = r"(?i:https?|wss?|ftps?):(?!//(?:[^/?#@]*@)?+[\w%\[])"
_PATTERNS = {
    "time": _TIME,
    "duration": rf"-?P(?=.){_DAYS}(?:T(?=.){_HOURS})?",
    "email": rf'(?:{_WORDS}|"(?:[^"\\]|\\.)*+")@(?:{_WORDS}|\[[\w:.]+\])',
    "hostname": rf"(?=.{{1,253}}\.?\Z){_LABEL}(?:\.{_LABEL})*\.?",
    "uri": rf"(?!{_NO_HOST})[A-Za-z][A-Za-z0-9+.-]*:(?!/*\Z){_IN_URI}",
    "uri-reference": rf"(?!{_NO_HOST}){_IN_URI}",
}

CHECKER = FormatChecker(("date", "ipv4", "ipv6", "uuid"))


def _fits(pattern: str, text: str) -> bool:
    return re.fullmatch(pattern, text, re.ASCII) is not None


def _is_date_time(text: str) -> bool:
    return CHECKER.conforms(text[:10], "date") and _fits(f"[Tt]{_TIME}", text[10:])


def _of_texts(test: Callable[[str], bool], value: Any) -> bool:
    """A format says nothing of a value that is no string."""
    return not isinstance(value, str) or test(value)


CHECKER.checks("date-time")(partial(_of_texts, _is_date_time))
for _name, _pattern in _PATTERNS.items():
    CHECKER.checks(_name)(partial(_of_texts, partial(_fits, _pattern)))
