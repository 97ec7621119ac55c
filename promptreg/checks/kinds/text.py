"""The kinds that compare literal text."""

from collections.abc import Iterator
from typing import Any

from promptreg.checks import json_values
from promptreg.checks.check import AnyCheck, Check, CheckKind
from promptreg.checks.faults import lint_text, lint_texts, vacuous
from promptreg.checks.outcome import PASS, Mismatch, Outcome, failure
from promptreg.checks.select import on_values
from promptreg.parsing.field_types import Data, Many, Text
from promptreg.parsing.findings import KEY, Fault, Invalid, Place
from promptreg.parsing.reader import Reader
from promptreg.parsing.scalars import Plain, as_text
from promptreg.wording import quote

Texts = tuple[str, ...]
TEXT = Text(literal=True)
TEXTS = Many(TEXT)


def fold(check: AnyCheck, text: str) -> str:
    return text if check.case_sensitive else text.casefold()


def _trimmed(check: AnyCheck, value: Any) -> str:
    text = as_text(value)
    return text.strip() if check.trim else text


def listed(texts: Any) -> str:
    return ", ".join(map(quote, texts))


def _contrasted(check: AnyCheck, wanted: Any, found: Any) -> tuple[str, str]:
    """Both quoted, from near where they part if a long start would look the same in both."""
    if isinstance(wanted, str) and isinstance(found, str):
        pairs = enumerate(zip(wanted, found, strict=False))
        parting = (at for at, (one, other) in pairs if fold(check, one) != fold(check, other))
        shared = next(parting, min(len(wanted), len(found)))
        if shared > 40:
            wanted, found = ("..." + text[shared - 20 :] for text in (wanted, found))
    return quote(wanted), quote(found)


def contains(check: Check[Texts], value: Any) -> Outcome:
    text = fold(check, as_text(value))
    missing = [wanted for wanted in check.value if fold(check, wanted) not in text]
    return failure(f"missing {listed(missing)}") if missing else PASS


def contains_any(check: Check[Texts], value: Any) -> Outcome:
    text = fold(check, as_text(value))
    if any(fold(check, wanted) in text for wanted in check.value):
        return PASS
    return failure(f"contains none of {listed(check.value)}")


def not_contains(check: Check[Texts], value: Any) -> Outcome:
    text = fold(check, as_text(value))
    found = [unwanted for unwanted in check.value if fold(check, unwanted) in text]
    return failure(f"contains forbidden {listed(found)}") if found else PASS


def is_equal(check: AnyCheck, expected: Any, value: Any) -> bool:
    if isinstance(expected, str) and isinstance(value, str):
        if fold(check, _trimmed(check, expected)) == fold(check, _trimmed(check, value)):
            return True
        if not check.trim or not expected.lstrip().startswith(("{", "[")):
            return False
    elif check.at is None and fold(check, value.strip()) == fold(check, as_text(expected)):
        return True
    try:
        # Expected text may spell a value, as every CSV cell does. A selected string stays one.
        wanted = json_values.parse(expected) if isinstance(expected, str) else expected
        found = json_values.parse(value, check.fences) if check.at is None else value
    except Mismatch:
        return False
    return json_values.same(wanted, found, case_sensitive=check.case_sensitive)


def equals(check: AnyCheck, value: Any) -> Outcome:
    if is_equal(check, check.value, value):
        return PASS
    wanted, found = _contrasted(check, check.value, value)
    return failure(f"expected {wanted}, found {found}")


def one_of(check: Check[tuple[Any, ...]], value: Any) -> Outcome:
    if any(is_equal(check, expected, value) for expected in check.value):
        return PASS
    return failure(f"expected one of {listed(check.value)}, found {quote(value)}")


def starts_with(check: Check[str], value: Any) -> Outcome:
    text, start = _trimmed(check, value), _trimmed(check, check.value)
    if fold(check, text).startswith(fold(check, start)):
        return PASS
    wanted, found = _contrasted(check, start, text)
    return failure(f"expected to start with {wanted}, starts {found}")


def ends_with(check: Check[str], value: Any) -> Outcome:
    text, end = _trimmed(check, value), _trimmed(check, check.value)
    if fold(check, text).endswith(fold(check, end)):
        return PASS
    return failure(f"expected to end with {quote(end)}, ends {quote(text[-60:])}")


class _Expected(Data):
    def read(self, value: Any, place: Place, reader: Reader) -> Any:
        if type(value) is Plain and not value:
            raise Invalid(
                "check-vacuous", place.child(KEY), "`equals` has no value", "Give it one."
            )
        return super().read(value, place, reader)


def _lint_options(check: Check[tuple[Any, ...]]) -> Iterator[Fault]:
    if not check.value:
        yield vacuous(check, "is empty")


_TRIM = ("trim",)
KINDS: tuple[CheckKind[Any], ...] = (
    CheckKind(
        "contains", "All of the texts occur.", TEXTS, on_values(contains), lint_texts, literal=True
    ),
    CheckKind(
        "contains_any",
        "One of the texts occurs.",
        TEXTS,
        on_values(contains_any),
        lint_texts,
        literal=True,
        cell="lines",
    ),
    CheckKind(
        "not_contains",
        "None of the texts occurs.",
        TEXTS,
        on_values(not_contains, every=True),
        lint_texts,
        literal=True,
    ),
    CheckKind(
        "equals",
        "The reply is this text or JSON value.",
        _Expected(),
        on_values(equals),
        literal=True,
        options=_TRIM,
    ),
    CheckKind(
        "one_of",
        "The reply equals one of these.",
        Many(Data()),
        on_values(one_of),
        _lint_options,
        literal=True,
        options=_TRIM,
        cell="lines",
    ),
    CheckKind(
        "starts_with",
        "The reply starts with this text.",
        TEXT,
        on_values(starts_with),
        lint_text,
        literal=True,
        options=_TRIM,
    ),
    CheckKind(
        "ends_with",
        "The reply ends with this text.",
        TEXT,
        on_values(ends_with),
        lint_text,
        literal=True,
        options=_TRIM,
    ),
)
