"""The options `section`, `at` and `every`: which values a check reads, how it sees them as text,
and how many must pass.
"""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from promptreg.checks import json_values
from promptreg.checks.case import AnyCheck, Check, Context, V
from promptreg.checks.outcome import BADNESS, Mismatch, Outcome
from promptreg.checks.sent import require_sent
from promptreg.parsing.js_conversions import converted
from promptreg.parsing.scalars import as_text
from promptreg.replies.tasks import together
from promptreg.wording import quote

Evaluate = Callable[[Check[V], Context], Awaitable[Outcome]]


def text_of(check: AnyCheck, context: Context) -> str:
    """Returns what the check is `of`."""
    return require_sent(context.transcript) if check.of == "request" else context.reply.answer


def select(check: AnyCheck, text: str) -> list[Any]:
    """Returns the values that the check reads: the reply, a section of it, or what `at` selects."""
    if check.section is not None:
        from promptreg.checks import markdown

        found = markdown.section(text, check.section, case_sensitive=check.case_sensitive)
        if found is None:
            raise Mismatch(f"no section {quote(check.section)}")
        text = found
    values = [text]
    if check.at is not None:
        from promptreg.checks import json_path

        values = json_path.select(check.at, json_values.parse(text, check.fences))
    return [converted(value, check.after) for value in values] if check.after else values


def lacks_field(check: AnyCheck, text: str) -> bool:
    """Says whether the reply lacks what `at` names. A search that finds nothing lacks nothing."""
    from jsonpath_rfc9535.segments import JSONPathChildSegment
    from jsonpath_rfc9535.selectors import IndexSelector, NameSelector

    from promptreg.checks import json_path

    found = json_path.nodes("$", select(replace(check, at="$", after=()), text)[0])
    for segment in json_path.compile_path(check.at or "$").segments:
        can_be_searched = any(isinstance(node.value, dict | list) for node in found)
        if not (found := list(segment.resolve(found))):
            names = all(isinstance(s, NameSelector | IndexSelector) for s in segment.selectors)
            return not can_be_searched or (names and isinstance(segment, JSONPathChildSegment))
    return False


def no_value(check: AnyCheck, text: str) -> Outcome:
    return Outcome("fail", f"{check.at} selects nothing", unread=lacks_field(check, text))


def on_values(test: Callable[[Check[V], Any], Outcome], *, every: bool = False) -> Evaluate[V]:
    """Makes a kind's `evaluate` from a test that needs nothing but one selected value."""

    async def evaluate(check: Check[V], context: Context) -> Outcome:
        answer = text_of(check, context)
        outcomes = [test(check, value) for value in select(check, answer)]
        return combine(check, outcomes, every=every) if outcomes else no_value(check, answer)

    return evaluate


def on_values_in_context(
    test: Callable[[Check[V], Any, Context], Awaitable[Outcome]],
) -> Evaluate[V]:
    async def evaluate(check: Check[V], context: Context) -> Outcome:
        if not (values := select(check, context.reply.answer)):
            return no_value(check, context.reply.answer)
        return combine(check, await together(test(check, value, context) for value in values))

    return evaluate


def combine(check: AnyCheck, outcomes: list[Outcome], *, every: bool = False) -> Outcome:
    """Makes a check's one outcome from the outcome for each selected value."""
    if check.at is None and check.section is None:
        return outcomes[0]
    worst = max(outcomes, key=lambda outcome: BADNESS[outcome.status])
    needs_all = every or check.every or worst.status == "error"
    chosen = worst if needs_all else min(outcomes, key=lambda outcome: BADNESS[outcome.status])
    if chosen.status in ("pass", "error"):
        return chosen
    if not needs_all and chosen.status == "fail":  # a value that was not read might have passed
        chosen = next((each for each in outcomes if each.unread), chosen)
    where = check.at or f"section {quote(check.section)}"
    if len(outcomes) > 1:
        where += f" ({'one' if needs_all else 'each'} of {len(outcomes)} values)"
    unsupported = tuple(claim for each in outcomes for claim in each.unsupported)
    return chosen._replace(reason=f"{where}: {chosen.reason}", unsupported=unsupported)


def is_empty(value: Any) -> bool:
    """Detects null, and a list or object with nothing in it but such values and blank strings."""
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return all(not each.strip() if isinstance(each, str) else is_empty(each) for each in items)
    return value is None


def text_for(sought: str, value: Any) -> str:
    """Returns the text in which to look. Null is no word, unless that word is what is sought."""
    if isinstance(value, str):
        return value
    return "" if value is None and "null" not in sought.lower() else as_text(value)


def would_match_only_syntax(pattern: str, value: Any) -> bool:
    r"""Detects a match such as `\S` in null or []. A pattern that spells the syntax means it."""
    syntax = ("null", r"\[", r"\{")
    return value in (None, [], {}) and not any(each in pattern.lower() for each in syntax)


def items_path(check: AnyCheck) -> str:
    return f"{check.at}[*]"
