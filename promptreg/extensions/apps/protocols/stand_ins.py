"""Takes out of a key what differs by machine and day: two folders, the host's name and the date."""

import json
import os
import re
import socket
from collections.abc import Callable, Collection, Iterator
from datetime import UTC, date, datetime
from functools import cache
from itertools import chain, combinations, islice, product
from typing import Any

from promptreg.extensions.apps.protocols.keyed import IsFixed, rewritten, words_beside
from promptreg.parsing.field_types import Json

_WEEKDAYS = ("", "%A, ", "%A ", "%a, ", "%a ")
_DATES = (
    *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y"),
    *("%B %d, %Y", "%b %d, %Y", "%d %B %Y", "%d %b %Y", "%b %d %Y"),
)
_MOST_READINGS = 64
_BASE64 = re.compile(r"[A-Za-z0-9+/=]{200}")
# A value, with the words before it.
_Spot = tuple[str, tuple[str, ...]]


def today() -> set[date]:
    return {datetime.now().date(), datetime.now(UTC).date()}


@cache
def _spellings(day: date) -> dict[str, str]:
    """Gives each spelling of the day a stand-in that has its shape."""
    padded = [day.strftime("".join(each)) for each in product(_WEEKDAYS, _DATES)]
    spellings = (*padded, *(re.sub(r"\b0(\d)", r"\1", each) for each in padded))
    return {each: "[promptreg:today {}]".format(re.sub(r"\w+", "_", each)) for each in spellings}


def _whole(value: str) -> str:
    """Makes a pattern that finds the value, but not within a longer name or number."""
    before, after = (r"\d", r"\d") if value[-1].isdigit() and value[0] != "/" else (r"\w.-", r"\w-")
    return rf"(?:(?<![{before}])|(?<=\\n)){re.escape(value)}(?![{after}])"


class StandIns:
    def __init__(self, checkout: str, case_text: str, is_fixed: IsFixed, stored: str = "") -> None:
        """A folder or a name that `stored` replies spell out is the same in every clone."""
        own = {"host": socket.gethostname(), "home": os.path.expanduser("~"), "folder": checkout}
        self._own = {f"[promptreg:{name}]": value for name, value in own.items()}
        self._machine = {
            spelling: name
            for name, value in self._own.items()
            if value not in ("", "/", "localhost") and not re.search(_whole(value), stored)
            for spelling in (value, json.dumps(value)[1:-1])
        }
        self._case_text, self.is_fixed, self._today = case_text, is_fixed, today()

    def keyed(self, body: Json) -> tuple[Json, list[str]]:
        """Returns the body for the key, and the dates that it has a stand-in for."""
        hidden: set[str] = set()

        def hides(spot: _Spot) -> bool:
            if not re.search(_whole(spot[0]), self._case_text):
                hidden.add(spot[0])
            return spot[0] in hidden

        keyed = self._replaced(body, self._today, hides)
        return keyed, sorted(str(day) for day in self._today if hidden & _spellings(day).keys())

    def other_readings(self, body: Json, recorded_days: Collection[date]) -> Iterator[Json]:
        """Yields the body as it may have been keyed on another day or machine.

        The day of a recording lives on in its replies and in test data. And a value that happens
        to be today's date or this host's name was plain text there.
        """
        tried: list[set[_Spot]] = []
        for days in (self._today, *(self._today | {day} for day in sorted(recorded_days))):
            spots: set[_Spot] = set()
            self._replaced(body, days, spots.add)
            if spots and spots not in tried:
                tried.append(spots)
                sizes = range(len(spots))
                plain = chain([spots], *(combinations(sorted(spots), size) for size in sizes))
                for each in islice(plain, _MOST_READINGS):
                    yield self._replaced(body, days, spots.difference(each).__contains__)

    def in_answer(self, payload: Any, keyed: Json) -> Any:
        """Gives an answer the stand-ins of its request, so that a path in it leads to any clone."""
        told = json.dumps(keyed)
        values = {value: name for value, name in self._machine.items() if name in told}
        return rewritten(payload, lambda text: self._in_text(text, values, bool))

    def restored(self, payload: str) -> str:
        for name, value in self._own.items():
            payload = payload.replace(name, json.dumps(value)[1:-1])
        return payload

    def _replaced(self, body: Json, days: set[date], hides: Callable[[_Spot], object]) -> Json:
        def replace(text: str) -> str:
            dates = (_spellings(day).items() for day in days if str(day.year) in text)
            return self._in_text(text, self._machine | dict(chain(*dates)), hides)

        return {k: v if k == "model" else rewritten(v, replace) for k, v in body.items()}

    def _in_text(self, text: str, values: dict[str, str], hides: Callable[[_Spot], object]) -> str:
        def replace(found: re.Match[str]) -> str:
            spot = found[0], words_beside(text, *found.span())[0]
            return values[found[0]] if not self.is_fixed(found) and hides(spot) else found[0]

        present = sorted((each for each in values if each in text), key=len, reverse=True)
        if not present or _BASE64.fullmatch(text[-200:]):
            return text
        return re.sub("|".join(map(_whole, present)), replace, text)
