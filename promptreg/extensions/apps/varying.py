"""Names the part of an application's requests that differs between runs."""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import zip_longest
from typing import Any

from promptreg.replies.request import Request
from promptreg.sequences import shared_start
from promptreg.wording import quote

_AROUND = 24
_DATE_FORMATS = (
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%Y",
    "%B %d, %Y",
    "%b %d, %Y",
    "%d %B %Y",
    "%d %b %Y",
    "%a %b %d %Y",
)


def difference(first: Iterable[Request], second: Iterable[Request]) -> str:
    """Says how two runs' requests differ, or nothing if the second asked nothing new."""
    before, after = ({each.key: each for each in run} for run in (first, second))
    new = next((after[key] for key in after if key not in before), None)
    old = next((before[key] for key in before if key not in after), None)
    if new is None:
        return ""
    if old is None:
        return "a second run made a request that the first did not"
    pairs = zip_longest(_leaves(old.keyed), _leaves(new.keyed), fillvalue=("", ""))
    for (old_path, was), (path, now) in pairs:
        if old_path != path:
            return f"`{path or old_path}` is in one run's request and not in the next's"
        if was != now:
            return f"`{path}` had {_part(was, now)} in one run and {_part(now, was)} in the next"
    return "its headers or its address differ"


def todays_date(requests: Iterable[Request], given: Any) -> str:
    """Says where a request holds today's date.

    Two runs in a row send the same date, so `difference` misses it. `given` is the case's.
    """
    today = (datetime.now(), datetime.now(UTC))
    spellings = {day.strftime(each) for day in today for each in _DATE_FORMATS}
    spellings |= {re.sub(r"\b0(\d)", r"\1", each) for each in spellings}
    own = json.dumps(given)
    dates = sorted((each for each in spellings if each not in own), key=len, reverse=True)
    for request in requests:
        for path, text in _leaves(request.keyed):
            if found := next((each for each in dates if each in text), None):
                return f"`{path}` holds today's date, {quote(found)}"
    return ""


def _leaves(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name in sorted(value):
            yield from _leaves(value[name], f"{path}.{name}" if path else name)
    elif isinstance(value, list):
        for number, item in enumerate(value):
            yield from _leaves(item, f"{path}[{number}]")
    else:
        yield path, value if isinstance(value, str) else json.dumps(value)


def _part(text: str, other: str) -> str:
    start = shared_start(text, other)
    end = len(text) - shared_start(text[start:][::-1], other[start:][::-1])
    return quote(text[max(start - _AROUND, 0) : end + _AROUND], 120)
