"""The kinds that search for patterns."""

from collections.abc import Iterable, Iterator
from typing import Any

from promptreg.checks import patterns
from promptreg.checks.check import AnyCheck, Check, CheckKind
from promptreg.checks.faults import invalid, lint_texts
from promptreg.checks.kinds.text import TEXTS, Texts
from promptreg.checks.outcome import PASS, CheckError, Outcome, failure
from promptreg.checks.select import on_values
from promptreg.parsing.findings import Fault
from promptreg.parsing.scalars import as_text
from promptreg.wording import quote


def regex(check: Check[Texts], value: Any) -> Outcome:
    text = as_text(value)
    missing = [f"/{each}/" for each in check.value if patterns.search(each, text) is None]
    return failure(f"no match for {', '.join(missing)}") if missing else PASS


def not_regex(check: Check[Texts], value: Any) -> Outcome:
    for pattern in check.value:
        if (found := patterns.search(pattern, as_text(value))) is not None:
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
    CheckKind("regex", "Each pattern is found.", TEXTS, on_values(regex), _lint),
    CheckKind("not_regex", "No pattern is found.", TEXTS, on_values(not_regex, every=True), _lint),
)
