"""The checks of an edited case that the edit left alone. A loss in those is the prompt's doing."""

from dataclasses import replace
from typing import Any

from promptreg.checks.case import EXPECTED_KEY, Case
from promptreg.checks.kinds.structure import accepts_fences
from promptreg.gate.changes import canonical, expectations


def with_shared_checks(case: Case, base_case: Case) -> tuple[Case, Case] | None:
    """Both, cut down to the checks and the fields of `expected` that they have in common.

    None if there are none, or if something else that decides their outcomes differs.
    """
    rest, base_rest = (replace(each, checks=()) for each in (case, base_case))
    if expectations(rest) != expectations(base_rest):
        return None
    if accepts_fences(case) != accepts_fences(base_case):
        return None
    in_base = {_spelled(check) for check in base_case.checks}
    checks = []
    for check in case.checks:
        if _spelled(check) in in_base:
            checks.append(check)
        elif check.kind.name == EXPECTED_KEY and (
            fields := _shared_fields(check.value, base_case.expected)
        ):
            checks.append(replace(check, value=fields))
    if all(check.soft for check in checks):
        return None
    return replace(case, checks=tuple(checks)), replace(base_case, checks=tuple(checks))


def _spelled(value: Any) -> str:
    return repr(canonical(value))


def _shared_fields(now: Any, before: Any) -> dict[str, Any]:
    if not (isinstance(now, dict) and isinstance(before, dict)):
        return {}
    shared = {}
    for name in (name for name in now if name in before):
        if _spelled(now[name]) == _spelled(before[name]):
            shared[name] = now[name]
        elif inner := _shared_fields(now[name], before[name]):
            shared[name] = inner
    return shared
