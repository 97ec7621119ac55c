"""The kinds that are made of other checks."""

from collections.abc import Iterable, Iterator
from typing import Any

from promptreg.checks.case import AnyCheck, Check, CheckKind, Context
from promptreg.checks.faults import invalid, vacuous
from promptreg.checks.outcome import PASS, Outcome, failure
from promptreg.checks.syntax import CheckType
from promptreg.parsing.field_types import Many
from promptreg.parsing.findings import Fault
from promptreg.wording import quote

Group = Check[tuple[AnyCheck, ...]]


async def _any_of(check: Group, context: Context) -> Outcome:
    outcomes = []
    for member in check.value:
        outcomes.append(await member.outcome(context))
        if outcomes[-1].status == "pass":
            return PASS
    if doubted := [each for each in outcomes if each.status == "warn"]:
        return doubted[0]
    reasons = "; ".join(dict.fromkeys(each.reason for each in outcomes))
    errors = (each for each in outcomes if each.status == "error")
    unsupported = tuple(text for each in outcomes for text in each.unsupported)
    failed = Outcome("fail", f"no alternative holds: {reasons}", unsupported=unsupported)
    return next(errors, failed)


async def _none_of(check: Group, context: Context) -> Outcome:
    result = PASS
    for member in check.value:
        outcome = await member.outcome(context)
        if outcome.status in ("pass", "warn"):
            return failure(f"the forbidden {quote(member.as_data(), 160)} holds")
        if outcome.status == "error":
            result = outcome
        elif outcome.unread and result is PASS:
            result = failure(f"cannot rule out {quote(member.as_data(), 160)}: {outcome.reason}")
    return result


def _lint(check: Group) -> Iterator[Fault]:
    if not check.value:
        yield vacuous(check, "is empty")
    if any(member.soft for member in check.value):
        yield invalid(check, "a check inside it is `soft`", f"Put `soft` beside `{check.kind}`.")


def kinds(others: Iterable[CheckKind[Any]]) -> tuple[CheckKind[Any], ...]:
    """Makes the group kinds. A member may need only the reply: budget and gate look no deeper."""
    members = {kind.name: kind for kind in others if not (kind.needs or kind.always_soft)}
    for name, description, evaluate in (
        ("none_of", "None of these checks holds.", _none_of),
        ("any_of", "At least one of these checks holds.", _any_of),
    ):
        syntax = Many(CheckType(dict(members), inside=name))
        members[name] = CheckKind(
            name, description, syntax, evaluate, _lint, cell=None, selects=False, is_group=True
        )
    return members["any_of"], members["none_of"]
