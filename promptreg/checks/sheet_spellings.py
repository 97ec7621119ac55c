"""Field names and dates under `expected` that a spreadsheet, or its user, has spelt anew."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from promptreg.checks.transcript import Transcript
from promptreg.parsing.scalars import as_text

_MIDNIGHT = r"(?:[ T](?:0?0:00(?::00)?|12:00(?::00)? AM))?"
_IN_DIGITS = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2(?:\d\d)?\d\d{_MIDNIGHT}")
_DATE = re.compile(rf"((?:\w+, )?\w+[-/. ]+\w+[-/., ]+\d+){_MIDNIGHT}|[2-6]\d{{4}}")
_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_ASKS_FOR_ISO = r'(?i)YYYY-MM-DD|\bISO[ -]?(?:8601|date|format)|"format": "date"'
_CLEAR = ("%Y %m %d", "%d %b %Y", "%d %b %y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%A %B %d %Y")
_ORDERS = ("%d %m", "%m %d")


class AnyCase(str):
    """A field's name from a header in capitals, which does not tell how the reply spells it."""

    __slots__ = ()


class DateCell(str):
    """A date as a spreadsheet saves one."""

    day: str

    @property
    def identity(self) -> str:
        """With the day, since other rows settle which it is."""
        return f"{str(self)!r} ({self.day})"


def days_in(text: str, orders: Iterable[str] = _ORDERS) -> set[str]:
    """The days that it may stand for, each as YYYY-MM-DD."""
    if len(text) > 40 or not (written := _DATE.fullmatch(text)):
        return set()
    from datetime import date, datetime, timedelta

    if not written[1]:  # a spreadsheet's count of days
        return {str(date(1899, 12, 30) + timedelta(int(text)))}
    formats: Iterable[str] = _CLEAR
    if digits := _IN_DIGITS.fullmatch(text):
        orders = _ORDERS[:1] if digits[2] == "." else orders
        formats = [f"{order} {year}" for order in orders for year in ("%Y", "%y")]
    days = set()
    for each in formats:
        with suppress(ValueError):
            days.add(str(datetime.strptime(re.sub(r"\W+", " ", written[1]), each).date()))
    return days


def date_cells(cells: Iterable[str]) -> dict[str, DateCell]:
    """Those that stand for one day. A table that still has an ISO date was not respelt."""
    dates = {cell for cell in cells if len(cell) > 4 and _DATE.fullmatch(cell)}
    if any(map(_ISO.fullmatch, dates)):
        return {}
    in_digits = list(filter(None, map(_IN_DIGITS.fullmatch, dates)))
    months_at = zip(_ORDERS, (3, 1), strict=True)
    orders = [order for order, at in months_at if all(int(each[at]) <= 12 for each in in_digits)]
    found = {}
    for cell in dates:
        if len(days := days_in(cell, orders)) == 1:
            found[cell] = DateCell(cell)
            found[cell].day = days.pop()
    return found


def is_same_day(wanted: Any, found: Any, transcript: Transcript) -> bool:
    """Only where the model was asked for ISO dates, since a date's form may be what is tested."""
    if not (isinstance(wanted, DateCell) and wanted.day == found):
        return False
    return any(re.search(_ASKS_FOR_ISO, as_text(request.body)) for request, _ in transcript.calls)


def date_doubt(wanted: Any, found: Any) -> str:
    """What to add to a failure whose two values may be the same day."""
    if not (isinstance(wanted, str) and isinstance(found, str) and found in days_in(wanted)):
        return ""
    return f" (it may be the same day: if a spreadsheet respelt the date, write {found})"


def with_names_of(expected: Any, reply: Any) -> Any:
    """The reply, in which the one key that an `AnyCase` name fits also has that name."""
    if isinstance(expected, dict) and isinstance(reply, list):
        return [with_names_of(expected.get(str(at)), item) for at, item in enumerate(reply)]
    if not (isinstance(expected, dict) and isinstance(reply, dict)):
        return reply
    renamed = dict(reply)
    for name, inner in expected.items():
        keys = [name] if name in reply else []
        if type(name) is AnyCase and not keys:
            keys = [key for key in reply if letters_of(key) == letters_of(name)]
        if len(keys) == 1:
            renamed[name] = with_names_of(inner, reply[keys[0]])
    return renamed


def letters_of(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.casefold())
