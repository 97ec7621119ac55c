"""The checks that read a text or a selected value, and need nothing else."""

from typing import Any

from promptreg.checks import json_values, patterns
from promptreg.checks.outcome import PASS, Mismatch, Outcome, failure
from promptreg.parsing.field_types import Json
from promptreg.parsing.scalars import as_text, parse_number
from promptreg.suite.check_format import Check
from promptreg.wording import plural, quote


def fold(check: Check, text: str) -> str:
    return text if check.case_sensitive else text.casefold()


def _trimmed(check: Check, value: Any) -> str:
    text = as_text(value)
    return text.strip() if check.trim else text


def _listed(texts: Any) -> str:
    return ", ".join(map(quote, texts))


def _contrasted(check: Check, wanted: Any, found: Any) -> tuple[str, str]:
    """Both quoted, from near where they part if a long start would look the same in both."""
    if isinstance(wanted, str) and isinstance(found, str):
        pairs = enumerate(zip(wanted, found, strict=False))
        parting = (at for at, (one, other) in pairs if fold(check, one) != fold(check, other))
        shared = next(parting, min(len(wanted), len(found)))
        if shared > 40:
            wanted, found = ("..." + text[shared - 20 :] for text in (wanted, found))
    return quote(wanted), quote(found)


def outside(bounds: Json, number: float) -> str:
    """What the bounds ask for, if `number` is not within them."""
    low, high = bounds.get("min"), bounds.get("max")
    if (low is None or number >= low) and (high is None or number <= high):
        return ""
    if low is None or high is None:
        return f"at most {high}" if low is None else f"at least {low}"
    return str(low) if low == high else f"{low} to {high}"


def bounded(bounds: Json, number: float, found: str) -> Outcome:
    wanted = outside(bounds, number)
    return failure(f"{found}, expected {wanted}") if wanted else PASS


def contains(check: Check, value: Any) -> Outcome:
    text = fold(check, as_text(value))
    missing = [wanted for wanted in check.value if fold(check, wanted) not in text]
    return failure(f"missing {_listed(missing)}") if missing else PASS


def contains_any(check: Check, value: Any) -> Outcome:
    text = fold(check, as_text(value))
    if any(fold(check, wanted) in text for wanted in check.value):
        return PASS
    return failure(f"contains none of {_listed(check.value)}")


def not_contains(check: Check, value: Any) -> Outcome:
    text = fold(check, as_text(value))
    found = [unwanted for unwanted in check.value if fold(check, unwanted) in text]
    return failure(f"contains forbidden {_listed(found)}") if found else PASS


def is_equal(check: Check, expected: Any, value: Any) -> bool:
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


def equals(check: Check, value: Any) -> Outcome:
    if is_equal(check, check.value, value):
        return PASS
    wanted, found = _contrasted(check, check.value, value)
    return failure(f"expected {wanted}, found {found}")


def one_of(check: Check, value: Any) -> Outcome:
    if any(is_equal(check, expected, value) for expected in check.value):
        return PASS
    return failure(f"expected one of {_listed(check.value)}, found {quote(value)}")


def starts_with(check: Check, value: Any) -> Outcome:
    text, start = _trimmed(check, value), _trimmed(check, check.value)
    if fold(check, text).startswith(fold(check, start)):
        return PASS
    wanted, found = _contrasted(check, start, text)
    return failure(f"expected to start with {wanted}, starts {found}")


def ends_with(check: Check, value: Any) -> Outcome:
    text, end = _trimmed(check, value), _trimmed(check, check.value)
    if fold(check, text).endswith(fold(check, end)):
        return PASS
    return failure(f"expected to end with {quote(end)}, ends {quote(text[-60:])}")


def regex(check: Check, value: Any) -> Outcome:
    text = as_text(value)
    missing = [f"/{each}/" for each in check.value if patterns.search(each, text) is None]
    return failure(f"no match for {', '.join(missing)}") if missing else PASS


def not_regex(check: Check, value: Any) -> Outcome:
    for pattern in check.value:
        if (found := patterns.search(pattern, as_text(value))) is not None:
            return failure(f"{quote(found)} matches forbidden /{pattern}/")
    return PASS


def count(check: Check, value: Any) -> Outcome:
    pattern = check.value["regex"]
    matches = patterns.count_matches(pattern, as_text(value))
    return bounded(check.value, matches, f"{plural(matches, 'match', 'matches')} of /{pattern}/")


def length(check: Check, value: Any) -> Outcome:
    text, unit = as_text(value).strip(), check.value.get("unit", "chars")
    if unit == "lines":
        size = sum(bool(line.strip()) for line in text.split("\n"))
    else:
        size = len(text.split() if unit == "words" else text)
    return bounded(check.value, size, plural(size, unit[:-1]))


def in_range(check: Check, value: Any) -> Outcome:
    number = parse_number(value.strip()) if check.at is None else value
    if number is None or not json_values.is_number(number):
        return failure(f"expected a number, found {quote(value)}")
    return bounded(check.value, number, f"found {number}")


def json(check: Check, value: Any) -> Outcome:
    try:
        if isinstance(value, str):
            json_values.parse(value, check.fences)
    except Mismatch as mismatch:
        return failure(str(mismatch)) if check.value else PASS
    return PASS if check.value else failure("expected something other than JSON, found JSON")


def schema(check: Check, value: Any) -> Outcome:
    from promptreg.checks.json_schema import violation

    instance = json_values.parse(value, check.fences) if check.at is None else value
    broken = violation(check.value, instance)
    return failure(f"breaks the schema {broken}") if broken else PASS


def headings(check: Check, value: Any) -> Outcome:
    from promptreg.checks import markdown

    found = markdown.headings(as_text(value))
    missing = [
        title
        for title in check.value
        if not any(markdown.is_titled(h, title, case_sensitive=check.case_sensitive) for h in found)
    ]
    titles = _listed(heading.title for heading in found[:10]) or "none"
    return failure(f"no heading {_listed(missing)}; found {titles}") if missing else PASS


def bullets(check: Check, value: Any) -> Outcome:
    from promptreg.checks import markdown

    items = markdown.count_bullets(as_text(value))
    return bounded(check.value, items, plural(items, "bullet"))
