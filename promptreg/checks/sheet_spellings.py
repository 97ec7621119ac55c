"""Numbers, dates and field names under `expected`, as a spreadsheet or its user spells them."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from promptreg.checks.transcript import Transcript
from promptreg.parsing.scalars import as_text, parse_number, spells_number

# 1,234.50 and 1.234,50, and the same with spaces. 1,234 could be either.
_GROUPED = r"[-+]?[0-9]{1,3}(?:([,.' \xa0\u202f])[0-9]{3})(?:\1[0-9]{3})*"
_FRACTION = r"(.*[0-9])([.,])([0-9]+)"
_EITHER = r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}"
# How a spreadsheet saves a number that is too long for its column.
_ROUNDED = re.compile(r"-?[0-9][.,][0-9]+E\+1[1-9]")
# Full-width digits and signs, and the minus sign.
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF1A)} | {0x2212: ord("-")}
_MIDNIGHT = r"(?:[ T](?:0?0:00(?::00)?|12:00(?::00)? AM))?"
_IN_DIGITS = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2(?:\d\d)?\d\d{_MIDNIGHT}")
_DATE = re.compile(rf"((?:\w+, )?\w+[-/. ]+\w+[-/., ]+\d+){_MIDNIGHT}|[2-6]\d{{4}}")
_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_ASKS_FOR_ISO = r'(?i)YYYY-MM-DD|\bISO[ -]?(?:8601|date|format)|"format": "date"'
_CLEAR = ("%Y %m %d", "%d %b %Y", "%d %b %y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%A %B %d %Y")
_ORDERS = ("%d %m", "%m %d")


def number_in(cell: str) -> float | None:
    """Reads a cell as a number. Returns None if it is no number, or could be either of two."""
    text = _bare(cell)
    if re.fullmatch(_EITHER, text):
        return None
    if spells_number(text):
        return parse_number(text)
    grouped = re.fullmatch(_GROUPED, text)
    if grouped and (grouped[1] not in ",." or text.count(grouped[1]) > 1):
        return float(text.replace(grouped[1], ""))
    parts = re.fullmatch(_FRACTION, text)
    if parts is None:
        return None
    whole, point, fraction = parts.groups()
    if (grouped := re.fullmatch(_GROUPED, whole)) and grouped[1] != point:
        whole = whole.replace(grouped[1], "")
    return float(f"{whole}.{fraction}") if re.fullmatch(r"[-+]?[0-9]+", whole) else None


def _bare(cell: str) -> str:
    """Drops a currency's sign, and puts a minus in place of an accountant's brackets."""
    text = _without_currency(cell.translate(_NARROW))
    if text.startswith(("(", "-")) and text.startswith("(") == text.endswith(")"):
        return "-" + _without_currency(text[1:].removesuffix(")"))
    return text


def _without_currency(text: str) -> str:
    signs = "".join(each for each in set(text) if unicodedata.category(each) == "Sc")
    return text.strip().strip(signs).strip()


def has_decimal_comma(cell: str) -> bool:
    return bool(re.search(r"^[^,]*,[0-9]+$", _bare(cell))) and number_in(cell) is not None


def could_be_either(cell: str) -> bool:
    return bool(re.fullmatch(_EITHER, _bare(cell)))


def is_rounded(cell: str) -> bool:
    return bool(_ROUNDED.fullmatch(cell))


def number_doubt(cell: str, found: float | None = None) -> str:
    """Says why the cell may be at fault, and not the number `found`. Empty if it is clear."""
    if is_rounded(cell):
        return "a spreadsheet has rounded it, so write all of its digits"
    if could_be_either(cell):
        # With a point it is a number of JSON, and is doubted only if the other reading fits.
        is_plain = spells_number(cell) and int(cell.replace(".", "")) != found
        return "" if is_plain else "its separator could be a decimal point, so write it without one"
    if cell.endswith("%") and (percent := number_in(cell[:-1])) is not None:
        return f"it could mean {percent:g} or {percent / 100:g}, so write the one that is meant"
    return "" if number_in(cell) is not None else "write a number in digits, with a decimal point"


class AnyCase(str):
    """A field's name from a header in capitals, which does not tell how the reply spells it."""

    __slots__ = ()


class DateCell(str):
    """A date as a spreadsheet saves one."""

    day: str

    @property
    def identity(self) -> str:
        """Spells the cell with its day, since other rows decide which day it is."""
        return f"{str(self)!r} ({self.day})"


def days_in(text: str, orders: Iterable[str] = _ORDERS) -> set[str]:
    """Returns the days that a text may stand for, each as YYYY-MM-DD."""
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
    """Returns the cells that stand for one day. A table with an ISO date left was not respelt."""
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
    """Matches a date cell only if ISO dates were asked for, as the form may be what is tested."""
    if not (isinstance(wanted, DateCell) and wanted.day == found):
        return False
    return any(re.search(_ASKS_FOR_ISO, as_text(request.body)) for request, _ in transcript.calls)


def date_doubt(wanted: Any, found: Any) -> str:
    """Returns what to add to a failure whose two values may be the same day."""
    if not (isinstance(wanted, str) and isinstance(found, str) and found in days_in(wanted)):
        return ""
    return f" (it may be the same day: if a spreadsheet respelt the date, write {found})"


def with_names_of(expected: Any, reply: Any) -> Any:
    """Returns the reply, in which the one key that an `AnyCase` name fits also has that name."""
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
