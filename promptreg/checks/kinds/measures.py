"""The kinds that hold a number within bounds."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from promptreg.checks import comparison, json_values, patterns
from promptreg.checks.bounds import WHOLE, bounded, bounds_type, lint_bounds, outside
from promptreg.checks.case import Check, CheckKind, Context
from promptreg.checks.faults import invalid, vacuous
from promptreg.checks.kinds.regex import lint_patterns
from promptreg.checks.kinds.text import SOUGHT
from promptreg.checks.outcome import CheckError, Outcome, failure
from promptreg.checks.select import (
    combine,
    is_empty,
    items_path,
    lacks_field,
    on_values,
    select,
    text_of,
    would_match_only_syntax,
)
from promptreg.checks.words import count_words
from promptreg.parsing.field_types import Choice, Json, Number
from promptreg.parsing.findings import Fault
from promptreg.parsing.js_conversions import utf16_length
from promptreg.parsing.scalars import as_text, parse_number
from promptreg.wording import plural, quote


async def _count(check: Check[Json], context: Context) -> Outcome:
    values = select(check, text_of(check, context))
    if "regex" not in check.value:
        found = f"{check.at} selects {plural(len(values), 'value')}"
        outcome = bounded(check.value, len(values), found)
        if outcome.status == "pass" and _counted_an_empty_field(check, values):
            message = f"{check.at} is {quote(values[0])}, which `count` takes for one value"
            remedy = "use `length: {min: 1}` to demand content, or add `max: 1` if this is right"
            return Outcome("warn", f"{message}; {remedy}")
        return outcome
    if values:
        return combine(check, [_count_matches(check, value) for value in values])
    outcome = combine(check, [bounded(check.value, 0, "0 matches")])
    return outcome._replace(unread=lacks_field(check, context.reply.answer))


def _counted_an_empty_field(check: Check[Json], values: list[Any]) -> bool:
    """Detects a lone empty field under `min: 1`. A filter or `max: 1` may well mean to count it."""
    if not (check.at and check.value == {"min": 1} and len(values) == 1 and is_empty(values)):
        return False
    from promptreg.checks.json_path import compile_path

    return compile_path(check.at).singular_query()


def _count_matches(check: Check[Json], value: Any) -> Outcome:
    pattern = check.value["regex"]
    text = "" if would_match_only_syntax(pattern, value) else as_text(value)
    matches = patterns.count_matches(pattern, text)
    return bounded(check.value, matches, f"{plural(matches, 'match', 'matches')} of /{pattern}/")


def length(check: Check[Json], value: Any) -> Outcome:
    if is_empty(value):
        return bounded(check.value, 0, f"found {quote(value)}, whose length is 0")
    outcome = _text_length(check, as_text(value))
    if not isinstance(value, list) or "unit" in check.value:
        return outcome
    # With no unit, its author may have meant the items.
    remedy = f"to count the items, use `count` at {items_path(check)}"
    if outcome.status == "fail":
        return failure(f"{outcome.reason} (that is the list as JSON; {remedy})")
    if wanted := outside(check.value, len(value)):
        doubt = f"the list has {wanted} chars as JSON, but {plural(len(value), 'item')}"
        return Outcome("warn", f"{doubt}; {remedy}, or else write `unit: chars`")
    return outcome


def _text_length(check: Check[Json], text: str) -> Outcome:
    unit = check.value.get("unit", "chars")
    text = text.strip() if check.trim else text
    if unit == "utf16":
        size = utf16_length(text)
        return bounded(check.value, size, plural(size, "UTF-16 unit"))
    if unit == "lines":
        size = sum(bool(line.strip()) for line in text.split("\n"))
    else:
        size = count_words(text) if unit == "words" else len(text)
    return bounded(check.value, size, plural(size, unit[:-1]))


def in_range(check: Check[Json], value: Any) -> Outcome:
    number = _number_in(check, value) if check.at is None and isinstance(value, str) else value
    if number is None or not json_values.is_number(number):
        # A text may hold a number in a form that is not read. `null` plainly holds none.
        unread = isinstance(value, str) and not check.after
        return Outcome("fail", f"expected a number, found {quote(value)}", unread=unread)
    return bounded(check.value, number, f"found {number}")


def _number_in(check: Check[Json], text: str) -> float | None:
    number = parse_number(text.strip())
    if number is not None or check.case_sensitive:
        return number
    bare = comparison.unmarked(comparison.fold(text)).strip()
    number = parse_number(bare)
    if number is not None and comparison.equals(text.strip(), bare, exact=False):
        return number
    return None


def _lint_count(check: Check[Json]) -> Iterator[Fault]:
    yield from lint_bounds(check)
    low, high = check.value.get("min", 0), check.value.get("max", 0)
    if "regex" in check.value:
        yield from lint_patterns(check, [check.value["regex"]])
        if not check.value["regex"]:
            yield vacuous(check, "has an empty text")
    elif check.at is None:
        yield invalid(check, "`count` has nothing to count", "Give it a `regex`, or add `at`.")
    elif max(low, high) > 1 or (high and not low):  # not a mere test of whether a field is there
        from promptreg.checks.json_path import compile_path

        with suppress(CheckError):  # a bad path is reported for every kind alike
            if compile_path(check.at).singular_query():
                message = f"{check.at} selects at most one value, even if that is a list"
                remedy = f"Count its items with {check.at}[*]."
                yield Fault("check-invalid", check.place.child("at"), message, remedy)


KINDS: tuple[CheckKind[Any], ...] = (
    CheckKind(
        "count",
        "The number of matches, or of values that `at` selects.",
        bounds_type(WHOLE, regex=(SOUGHT, "The pattern to count.")),
        _count,
        _lint_count,
        options=("of",),
        cell="yaml",
    ),
    CheckKind(
        "length",
        "The length of the reply.",
        bounds_type(WHOLE, unit=(Choice(("chars", "words", "lines", "utf16")), "Default: chars.")),
        on_values(length),
        lint_bounds,
        options=("trim", "of"),
        cell="yaml",
    ),
    CheckKind(
        "range",
        "A number lies within the bounds.",
        bounds_type(Number(), above=(Number(), "Exclusive."), below=(Number(), "Exclusive.")),
        on_values(in_range),
        partial(lint_bounds, least_possible=None),
        cell="yaml",
    ),
)
