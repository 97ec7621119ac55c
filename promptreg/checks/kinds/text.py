"""The kinds that compare literal text."""

import operator
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any

from promptreg.checks import comparison, json_values
from promptreg.checks.case import AnyCheck, Check, CheckKind
from promptreg.checks.expected import (
    Expected,
    Filled,
    as_spelt,
    ends_by_accident,
    matches,
    parse_expected,
    without_last_newline,
)
from promptreg.checks.faults import lint_text, lint_texts, vacuous
from promptreg.checks.outcome import PASS, Mismatch, Outcome, failure
from promptreg.checks.select import on_values, text_for
from promptreg.checks.sheet_spellings import date_doubt
from promptreg.parsing.field_types import Many, Text
from promptreg.parsing.findings import KEY, Fault, Invalid, Place
from promptreg.parsing.reader import Reader
from promptreg.parsing.scalars import Amount, Block, Plain, as_text
from promptreg.wording import quote

Texts = tuple[str, ...]
# A comma, but not that of 1,000.
_LIST = r"[^,](?:,\s*[^\s\d]|,\s+\d|(?<!\d),\d)"


class CommaList(str):
    """A text that stands alone and unquoted, and reads like `a, b`. The linter warns of it."""


class _Sought(Text):
    def read(self, value: Any, place: Place, reader: Reader) -> str:
        if type(value) is Block:
            return without_last_newline(value)
        is_alone = type(value) is Plain and "," in value and isinstance(place.pointer[-1], str)
        if is_alone and re.search(_LIST, value):
            return CommaList(value)
        return super().read(value, place, reader)


class _End(Text):
    """A reply's start or end. A block stays one, so that both last newlines can be left out."""

    def read(self, value: Any, place: Place, reader: Reader) -> str:
        return value if type(value) is Block else super().read(value, place, reader)


TEXT = Text(literal=True)
# A text or pattern to look for.
SOUGHT = _Sought(literal=True)
TEXTS = Many(SOUGHT)


def _holds(check: AnyCheck, relation: comparison.Relation, text: str, wanted: str) -> bool:
    if ends_by_accident(wanted):
        text, wanted = text.rstrip("\r\n"), without_last_newline(wanted)
    return comparison.holds(relation, text, wanted, exact=check.case_sensitive, trim=check.trim)


def _trimmed(check: AnyCheck, value: Any) -> str:
    text = as_text(value)
    return text.strip() if check.trim else text


def listed(texts: Any) -> str:
    return ", ".join(map(quote, texts))


def _contrasted(check: AnyCheck, wanted: Any, found: Any) -> tuple[str, str]:
    """Quotes both, from near where they part if a long start would look the same in both."""
    if isinstance(wanted, str) and isinstance(found, str):
        pairs = enumerate(zip(wanted, found, strict=False))
        fold = str if check.case_sensitive else comparison.fold
        parting = (at for at, (one, other) in pairs if fold(one) != fold(other))
        shared = next(parting, min(len(wanted), len(found)))
        if shared > 40:
            wanted, found = ("..." + text[shared - 20 :] for text in (wanted, found))
    return quote(wanted), quote(found)


def _occurs(check: AnyCheck, sought: str, value: Any) -> bool:
    return comparison.contains(text_for(sought, value), sought, exact=check.case_sensitive)


def contains(check: Check[Texts], value: Any) -> Outcome:
    missing = [each for each in check.value if not _occurs(check, each, value)]
    return failure(f"missing {listed(missing)}") if missing else PASS


def contains_any(check: Check[Texts], value: Any) -> Outcome:
    if any(_occurs(check, each, value) for each in check.value):
        return PASS
    return failure(f"contains none of {listed(check.value)}")


def not_contains(check: Check[Texts], value: Any) -> Outcome:
    found = [each for each in check.value if _occurs(check, each, value)]
    return failure(f"contains forbidden {listed(found)}") if found else PASS


def is_equal(check: AnyCheck, expected: Any, value: Any) -> bool:
    if isinstance(expected, Filled) and type(expected.value) is not str:
        return is_equal(check, str(expected), value) or is_equal(check, expected.value, value)
    if isinstance(expected, str) and isinstance(value, str):
        if _holds(check, operator.eq, value, expected):
            return True
        is_spelt = check.trim and expected.lstrip().startswith(("{", "["))
        if not (is_spelt or isinstance(expected, Amount)):
            return False
    elif check.at is None:
        spelling = as_spelt(expected) if json_values.is_number(expected) else as_text(expected)
        if _holds(check, operator.eq, value.strip(), spelling):
            return True
    try:
        # Expected text may spell a value, as every CSV cell does. A selected string stays one.
        wanted = parse_expected(expected) if isinstance(expected, str) else expected
        found = json_values.parse(value, check.fences) if check.at is None else value
    except Mismatch:
        return False
    if isinstance(expected, str) and isinstance(found, str):
        return False
    return matches(wanted, found, case_sensitive=check.case_sensitive)


def equals(check: AnyCheck, value: Any) -> Outcome:
    if is_equal(check, check.value, value):
        return PASS
    wanted, found = _contrasted(check, check.value, value)
    reason = f"expected {wanted}, found {found}{near_miss(check.value, value)}"
    return Outcome("fail", reason, unread=_lacks_json(check, [check.value], value))


def _lacks_json(check: AnyCheck, options: Iterable[Any], value: Any) -> bool:
    """Says whether the reply is compared with an object or a list, and cannot be read as JSON."""
    # An exact comparison with a text reads any reply, whatever the text spells.
    texts = (
        as_text(each) for each in options if not (check.case_sensitive and isinstance(each, str))
    )
    wants_json = any(
        each.startswith(("{", "[")) and json_values.spells_json(each) for each in texts
    )
    return check.at is None and wants_json and not json_values.spells_json(value, check.fences)


def near_miss(expected: Any, found: Any) -> str:
    """Names a difference that a reader may overlook, but that code which takes the value won't."""
    if not (isinstance(expected, str) and isinstance(found, str)):
        return ""
    wanted, given = comparison.fold(expected).strip(), comparison.fold(found).strip()
    if wanted == given:
        return ""
    if wanted == given.strip("`'\".!*\u3002 \n"):
        return " (the marks around it count; to allow them, use `contains` or `regex`)"
    if unicodedata.normalize("NFKC", wanted) == unicodedata.normalize("NFKC", given):
        return " (full-width and other variant characters are not the plain ones)"
    return date_doubt(expected, found.strip())


def one_of(check: Check[tuple[Any, ...]], value: Any) -> Outcome:
    if any(is_equal(check, expected, value) for expected in check.value):
        return PASS
    reason = f"expected one of {listed(check.value)}, found {quote(value)}"
    return Outcome("fail", reason, unread=_lacks_json(check, check.value, value))


def starts_with(check: Check[str], value: Any) -> Outcome:
    text, start = _trimmed(check, text_for(check.value, value)), _trimmed(check, check.value)
    if _holds(check, str.startswith, text, start):
        return PASS
    wanted, found = _contrasted(check, start, text)
    return failure(f"expected to start with {wanted}, starts {found}")


def ends_with(check: Check[str], value: Any) -> Outcome:
    text, end = _trimmed(check, text_for(check.value, value)), _trimmed(check, check.value)
    if _holds(check, str.endswith, text, end):
        return PASS
    return failure(f"expected to end with {quote(end)}, ends {quote(text[-60:])}")


class _Required(Expected):
    def read(self, value: Any, place: Place, reader: Reader) -> Any:
        if type(value) is Plain and not value:
            raise Invalid(
                "check-vacuous", place.child(KEY), "`equals` has no value", "Give it one."
            )
        return super().read(value, place, reader)


def _lint_options(check: Check[tuple[Any, ...]]) -> Iterator[Fault]:
    if not check.value:
        yield vacuous(check, "is empty")


OF = ("of",)
_TRIM = ("trim", *OF)
KINDS: tuple[CheckKind[Any], ...] = (
    CheckKind(
        "contains",
        "All of the texts occur.",
        TEXTS,
        on_values(contains),
        lint_texts,
        literal=True,
        options=OF,
    ),
    CheckKind(
        "contains_any",
        "One of the texts occurs.",
        TEXTS,
        on_values(contains_any),
        lint_texts,
        literal=True,
        options=OF,
        cell="lines",
    ),
    CheckKind(
        "not_contains",
        "None of the texts occurs.",
        TEXTS,
        on_values(not_contains, every=True),
        lint_texts,
        literal=True,
        options=OF,
    ),
    CheckKind(
        "equals",
        "The reply is this text or JSON value.",
        _Required(),
        on_values(equals),
        literal=True,
        options=_TRIM,
    ),
    CheckKind(
        "one_of",
        "The reply equals one of these.",
        Many(Expected()),
        on_values(one_of),
        _lint_options,
        literal=True,
        options=_TRIM,
        cell="lines",
    ),
    CheckKind(
        "starts_with",
        "The reply starts with this text.",
        _End(literal=True),
        on_values(starts_with),
        lint_text,
        literal=True,
        options=_TRIM,
    ),
    CheckKind(
        "ends_with",
        "The reply ends with this text.",
        _End(literal=True),
        on_values(ends_with),
        lint_text,
        literal=True,
        options=_TRIM,
    ),
)
