"""The checks of an edited case that the edit left alone. A loss in those is the prompt's doing."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from promptreg.checks.case import EXPECTED_KEY, AnyCheck, Case
from promptreg.checks.expected import holds_objects
from promptreg.checks.kinds.structure import accepts_fences
from promptreg.gate.plan.changes import spelled, written_checks


def with_shared_checks(case: Case, base_case: Case) -> tuple[Case, Case] | None:
    """Cuts both cases down to the checks and the fields of `expected` that they have in common.

    They must have as many turns. None if they share no check that can fail, or if something else
    that decides their outcomes differs.
    """
    if written_checks(case) == written_checks(base_case):
        return case, base_case
    turns = list(zip(case.turns, base_case.turns, strict=True))
    if any(accepts_fences(turn) != accepts_fences(base_turn) for turn, base_turn in turns):
        return None
    by_turn = [tuple(_shared_checks(*pair)) for pair in turns]
    if all(check.soft for checks in by_turn for check in checks):
        return None
    return _with_checks(case, by_turn), _with_checks(base_case, by_turn)


def sampled_as(case: Case, other: Case) -> Case:
    """Returns the case with the other's sampling and allowances."""
    return replace(
        case,
        samples=other.samples,
        min_pass=other.min_pass,
        allow_truncated=other.allow_truncated,
        allow_no_call=other.allow_no_call,
    )


def _shared_checks(turn: Case, base_turn: Case) -> Iterator[AnyCheck]:
    in_base = {spelled(check) for check in base_turn.checks}
    for check in turn.checks:
        if spelled(check) in in_base:
            yield check
        elif check.kind.name == EXPECTED_KEY and (
            fields := _shared_fields(check.value, base_turn.expected)
        ):
            yield replace(check, value=fields)


def _with_checks(case: Case, by_turn: list[tuple[AnyCheck, ...]]) -> Case:
    first, *later = by_turn
    then = (replace(turn, checks=own) for turn, own in zip(case.then, later, strict=True))
    return replace(case, checks=first, then=tuple(then))


def _shared_fields(now: Any, before: Any) -> dict[str, Any]:
    if not (isinstance(now, dict) and isinstance(before, dict)):
        return {}
    shared = {}
    for name in (name for name in now if name in before):
        new, old = now[name], before[name]
        if spelled(new) == spelled(old):
            shared[name] = new
        elif holds_objects(new) and holds_objects(old) and len(new) == len(old):
            shared[name] = list(map(_shared_fields, new, old))
        elif inner := _shared_fields(new, old):
            shared[name] = inner
    return shared
