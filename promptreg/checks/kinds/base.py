"""The kind that holds a reply to the base's."""

from collections.abc import Iterator

from promptreg.checks import json_values
from promptreg.checks.case import Check, CheckKind, Context, Need
from promptreg.checks.faults import invalid
from promptreg.checks.outcome import PASS, CheckError, Mismatch, Outcome, failure
from promptreg.checks.select import select
from promptreg.parsing.field_types import Choice
from promptreg.parsing.findings import Fault
from promptreg.wording import plural, quote


async def _same_as_base(check: Check[str], context: Context) -> Outcome:
    if context.base is None:
        raise CheckError("`same_as_base` needs the base's reply, which could not be had")
    now = select(check, context.reply.answer)
    where = check.at or "the reply"
    if not now and check.value == "values":
        return failure(f"{where} selects nothing")
    try:
        before = select(check, context.base.reply.answer)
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


def _lint(check: Check[str]) -> Iterator[Fault]:
    if check.value == "count" and check.at is None:
        yield invalid(check, "there is nothing to count", "Add `at`.")


KINDS = (
    CheckKind(
        "same_as_base",
        "What `at` selects is as in the base.",
        Choice(("values", "count")),
        _same_as_base,
        _lint,
        needs=(Need.BASE,),
        options=("within",),
    ),
)
