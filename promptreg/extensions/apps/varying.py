"""Names the part of an application's requests that differs between runs."""

import json
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import Any

from promptreg.checks.transcript import Call
from promptreg.replies.request import Request
from promptreg.sequences import shared_start
from promptreg.wording import quote

_AROUND = 24


def difference(first: Iterable[Request], second: Iterable[Request]) -> str:
    """Says how two runs' requests differ, or nothing if the second asked nothing new."""
    before, after = ({each.key: each for each in run} for run in (first, second))
    new = next((after[key] for key in after if key not in before), None)
    old = next((before[key] for key in before if key not in after), None)
    if new is None:
        return ""
    if old is None:
        return "a second run made a request that the first did not"
    pairs = zip_longest(leaves(old.keyed), leaves(new.keyed), fillvalue=("", ""))
    for (old_path, was), (path, now) in pairs:
        if old_path != path:
            return f"`{path or old_path}` is in one run's request and not in the next's"
        if was != now:
            return f"`{path}` had {_part(was, now)} in one run and {_part(now, was)} in the next"
    return "its headers or its address differ"


def about_repeats(calls: Iterable[Call]) -> str:
    """Names a cause that no mask mends, if the run made one request several times."""
    if not any(request.relay and request.relay.occurrence for request, _ in calls):
        return ""
    return (
        ". It also makes identical requests. If it makes them at once, chance decides which gets "
        "which reply, so make them differ or sort their replies"
    )


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name in sorted(value):
            yield from leaves(value[name], f"{path}.{name}" if path else name)
    elif isinstance(value, list):
        for number, item in enumerate(value):
            yield from leaves(item, f"{path}[{number}]")
    else:
        yield path, value if isinstance(value, str) else json.dumps(value)


def _part(text: str, other: str) -> str:
    start = shared_start(text, other)
    end = len(text) - shared_start(text[start:][::-1], other[start:][::-1])
    return quote(text[max(start - _AROUND, 0) : end + _AROUND], 120)
