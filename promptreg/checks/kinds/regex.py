"""The kinds that search for patterns."""

from collections.abc import Iterable, Iterator
from typing import Any

from promptreg.checks import patterns
from promptreg.checks.case import AnyCheck, Check, CheckKind, texts_in
from promptreg.checks.faults import invalid, lint_texts
from promptreg.checks.kinds.text import OF, TEXTS, Texts
from promptreg.checks.outcome import PASS, CheckError, Outcome, failure
from promptreg.checks.select import items_path, on_values, would_match_only_syntax
from promptreg.parsing.findings import Fault
from promptreg.parsing.scalars import as_text
from promptreg.wording import quote


def regex(check: Check[Texts], value: Any) -> Outcome:
    missing = [
        f"/{each}/"
        for each in check.value
        if would_match_only_syntax(each, value) or patterns.search(each, as_text(value)) is None
    ]
    if not missing:
        return PASS
    reason = f"no match for {', '.join(missing)}"
    if not isinstance(value, str):
        reason += f" in {quote(value)}"
    if isinstance(value, list) and value:
        reason += f" (to match its items, use {items_path(check)})"
    return failure(reason)


def not_regex(check: Check[Texts], value: Any) -> Outcome:
    for pattern in check.value:
        whole = "" if would_match_only_syntax(pattern, value) else as_text(value)
        inside = texts_in(value) if isinstance(value, dict | list) else ()
        for text in (whole, *inside):
            if (found := patterns.search(pattern, text)) is not None:
                return failure(f"{quote(found)} matches forbidden /{pattern}/")
    return PASS


def lint_patterns(check: AnyCheck, written: Iterable[str]) -> Iterator[Fault]:
    for pattern in written:
        try:
            patterns.compile_pattern(pattern)
        except CheckError as error:
            yield invalid(check, str(error), "Use Python's syntax; escape ( [ { * + ? with \\.")
        if "\b" in pattern:
            remedy = "For a word boundary write \\\\b in double quotes, or \\b in single quotes."
            yield invalid(check, "the pattern holds a backspace character", remedy)


def _lint(check: Check[Texts]) -> Iterator[Fault]:
    yield from lint_patterns(check, check.value)
    yield from lint_texts(check)


KINDS: tuple[CheckKind[Any], ...] = (
    CheckKind("regex", "Each pattern is found.", TEXTS, on_values(regex), _lint, options=OF),
    CheckKind(
        "not_regex",
        "No pattern is found.",
        TEXTS,
        on_values(not_regex, every=True),
        _lint,
        options=OF,
    ),
)
