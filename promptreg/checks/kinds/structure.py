"""The kinds that read a reply as JSON or as Markdown."""

from collections.abc import Iterator
from typing import Any

from promptreg.checks import json_values
from promptreg.checks.bounds import WHOLE, bounded, bounds_type, lint_bounds
from promptreg.checks.case import Case, Check, CheckKind
from promptreg.checks.faults import lint_texts, vacuous
from promptreg.checks.kinds.text import TEXTS, Texts, listed
from promptreg.checks.outcome import PASS, Mismatch, Outcome, failure
from promptreg.checks.select import on_values
from promptreg.parsing.field_types import FieldType, Flag, Json, wrong_value
from promptreg.parsing.findings import Fault, Place
from promptreg.parsing.reader import Reader
from promptreg.parsing.scalars import as_text, to_data
from promptreg.wording import plural


def json(check: Check[bool], value: Any) -> Outcome:
    try:
        if isinstance(value, str):
            json_values.parse(value, check.fences)
    except Mismatch as mismatch:
        return failure(str(mismatch)) if check.value else PASS
    return PASS if check.value else failure("expected something other than JSON, found JSON")


def accepts_fences(case: Case) -> bool:
    """Reads `fences` off the case's `json` check, as schema.json and `expected` take no options."""
    return any(check.kind is JSON and check.fences for check in case.checks)


def schema(check: Check[Json | bool], value: Any) -> Outcome:
    from promptreg.checks.json_schema import violation

    instance = json_values.parse(value, check.fences) if check.at is None else value
    broken = violation(check.value, instance)
    return failure(f"breaks the schema {broken}") if broken else PASS


def headings(check: Check[Texts], value: Any) -> Outcome:
    from promptreg.checks import markdown

    found = markdown.headings(as_text(value))
    missing = [
        title
        for title in check.value
        if not any(markdown.is_titled(h, title, case_sensitive=check.case_sensitive) for h in found)
    ]
    titles = listed(heading.title for heading in found[:10]) or "none"
    return failure(f"no heading {listed(missing)}; found {titles}") if missing else PASS


def bullets(check: Check[Json], value: Any) -> Outcome:
    from promptreg.checks import markdown

    text = as_text(value)
    items = markdown.count_bullets(text)
    outcome = bounded(check.value, items, plural(items, "bullet"))
    if outcome.status == "fail" and (sign := markdown.other_bullet(text)):
        remedy = f"to count such lines, use `count` with the pattern '(?m)^{sign}'"
        return failure(f"{outcome.reason} ({sign} starts no Markdown list item; {remedy})")
    return outcome


class _Schema(FieldType):
    def read(self, value: Any, place: Place, reader: Reader) -> Json | bool:
        written = to_data(value, place, typed=True)
        if not isinstance(written, dict | bool):
            raise wrong_value(value, place, "a mapping, true or false")
        return written

    def schema(self) -> Json:
        return {"type": ["object", "boolean"]}


def _lint_schema(check: Check[Json | bool]) -> Iterator[Fault]:
    if check.value == {}:
        yield vacuous(check, "is empty")


JSON = CheckKind(
    "json", "The reply is strict JSON (or, with false, is not).", Flag(), on_values(json), bare=True
)
SCHEMA = CheckKind(
    "schema",
    "The reply is JSON that fits this schema.",
    _Schema(),
    on_values(schema),
    _lint_schema,
    cell="yaml",
)
KINDS: tuple[CheckKind[Any], ...] = (
    JSON,
    SCHEMA,
    CheckKind(
        "headings",
        "These Markdown headings are there.",
        TEXTS,
        on_values(headings),
        lint_texts,
        literal=True,
        cell="lines",
    ),
    CheckKind(
        "bullets",
        "The number of Markdown list items.",
        bounds_type(WHOLE),
        on_values(bullets),
        lint_bounds,
        cell="yaml",
    ),
)
