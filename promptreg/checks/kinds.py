"""The table of kinds, and the options that any kind takes."""

from collections.abc import Callable
from typing import Any

from promptreg.checks import json_values, judge, similarity, text_kinds, tool_kinds
from promptreg.checks.outcome import (
    BADNESS,
    PASS,
    CheckError,
    Context,
    Mismatch,
    Outcome,
    failure,
)
from promptreg.replies.desk import Pending
from promptreg.replies.reply import NoReply
from promptreg.suite.check_format import Check
from promptreg.wording import plural, quote

TEXT_KINDS: dict[str, Callable[[Check, Any], Outcome]] = {
    "contains": text_kinds.contains,
    "contains_any": text_kinds.contains_any,
    "not_contains": text_kinds.not_contains,
    "equals": text_kinds.equals,
    "one_of": text_kinds.one_of,
    "starts_with": text_kinds.starts_with,
    "ends_with": text_kinds.ends_with,
    "regex": text_kinds.regex,
    "not_regex": text_kinds.not_regex,
    "count": text_kinds.count,
    "length": text_kinds.length,
    "range": text_kinds.in_range,
    "json": text_kinds.json,
    "schema": text_kinds.schema,
    "headings": text_kinds.headings,
    "bullets": text_kinds.bullets,
}
CONTEXT_KINDS: dict[str, Callable[[Check, Any, Context], Outcome]] = {
    "tool_call": tool_kinds.tool_call,
    "no_tool_call": tool_kinds.no_tool_call,
    "similar": similarity.similar,
    "rubric": judge.judged,
    "refuses": judge.judged,
    "safety": judge.judged,
    "python": lambda check, value, context: context.run_python(check, value, context),
}


def select(check: Check, text: str) -> list[Any]:
    """The values that the check reads: the reply, a section of it, or what `at` selects."""
    if check.section is not None:
        from promptreg.checks import markdown

        found = markdown.section(text, check.section, case_sensitive=check.case_sensitive)
        if found is None:
            raise Mismatch(f"no section {quote(check.section)}")
        text = found
    if check.at is None:
        return [text]
    from promptreg.checks import json_path

    return json_path.select(check.at, json_values.parse(text, check.fences))


def evaluate(check: Check, context: Context) -> Outcome:
    return _guarded(check, lambda: _evaluate(check, context))


def evaluate_against_base(check: Check, answer: str, base_answer: str) -> Outcome:
    """`same_as_base`, the one kind that reads two replies."""
    return _guarded(check, lambda: _same_as_base(check, answer, base_answer))


def _guarded(check: Check, run: Callable[[], Outcome]) -> Outcome:
    try:
        outcome = run()
    except Mismatch as mismatch:
        outcome = failure(str(mismatch))
    except (CheckError, NoReply) as error:
        return Outcome("error", str(error))
    return outcome._replace(status="warn") if check.soft and outcome.status == "fail" else outcome


def _evaluate(check: Check, context: Context) -> Outcome:
    values = select(check, context.reply.answer)
    if check.kind == "count" and "regex" not in check.value:
        found = f"{check.at} selects {plural(len(values), 'value')}"
        return text_kinds.bounded(check.value, len(values), found)
    if not values and check.kind != "count":
        return failure(f"{check.at} selects nothing")
    outcomes = (
        _each(check, values, context)
        if values
        else [text_kinds.bounded(check.value, 0, "0 matches")]
    )
    worst = max(outcomes, key=lambda outcome: BADNESS[outcome.status])
    needs_all = check.every or check.kind.startswith("not_") or worst.status == "error"
    chosen = worst if needs_all else min(outcomes, key=lambda outcome: BADNESS[outcome.status])
    if chosen.status in ("pass", "error") or (check.at is None and check.section is None):
        return chosen
    where = check.at or f"section {quote(check.section)}"
    if len(values) > 1:
        where += f" ({'one' if needs_all else 'each'} of {len(values)} values)"
    return chosen._replace(reason=f"{where}: {chosen.reason}")


def _each(check: Check, values: list[Any], context: Context) -> list[Outcome]:
    if check.kind in TEXT_KINDS:
        return [TEXT_KINDS[check.kind](check, value) for value in values]
    outcomes = []
    for value in values:
        try:
            outcomes.append(CONTEXT_KINDS[check.kind](check, value, context))
        except Pending:
            continue  # so that all of them are asked for in one round
    if len(outcomes) < len(values):
        raise Pending
    return outcomes


def _same_as_base(check: Check, answer: str, base_answer: str) -> Outcome:
    now = select(check, answer)
    where = check.at or "the reply"
    if not now and check.value == "values":
        return failure(f"{where} selects nothing")
    try:
        before = select(check, base_answer)
    except Mismatch as mismatch:
        return Outcome("warn", f"nothing to compare {where} with; the base's reply is {mismatch}")
    if check.value == "count":
        if abs(len(now) - len(before)) <= check.within:
            return PASS
        return failure(f"{where} selects {plural(len(now), 'value')}, was {len(before)}")
    if check.at is None:
        now, before = [now[0].strip()], [before[0].strip()]
    if json_values.same(now, before, case_sensitive=check.case_sensitive, within=check.within):
        return PASS
    shown_now, shown_before = (each[0] if len(each) == 1 else each for each in (now, before))
    return failure(f"{where} is {quote(shown_now)}, was {quote(shown_before)}")
