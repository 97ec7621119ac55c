"""`min` and `max`, for the kinds that measure something."""

import math
from collections.abc import Iterator

from promptreg.checks.case import Check
from promptreg.checks.faults import contradictory, vacuous
from promptreg.checks.outcome import PASS, Outcome, failure
from promptreg.parsing.field_types import FieldType, Json, Number, Record
from promptreg.parsing.findings import Fault

WHOLE = Number(0, whole=True)


def bounds_type(number: Number, **others: tuple[FieldType, str]) -> Record:
    return Record({"min": (number, "Inclusive."), "max": (number, "Inclusive."), **others})


def outside(bounds: Json, number: float) -> str:
    """Says what the bounds ask for if `number` is not within them, and else returns ""."""
    low, high = bounds.get("min"), bounds.get("max")
    if "above" in bounds and not number > bounds["above"]:
        return f"more than {bounds['above']}"
    if "below" in bounds and not number < bounds["below"]:
        return f"less than {bounds['below']}"
    if (low is None or number >= low) and (high is None or number <= high):
        return ""
    if low is None or high is None:
        return f"at most {high}" if low is None else f"at least {low}"
    return str(low) if low == high else f"{low} to {high}"


def bounded(bounds: Json, number: float, found: str) -> Outcome:
    wanted = outside(bounds, number)
    return failure(f"{found}, expected {wanted}") if wanted else PASS


def lint_bounds(check: Check[Json], least_possible: int | None = 0) -> Iterator[Fault]:
    low, high = check.value.get("min"), check.value.get("max")
    above, below = check.value.get("above"), check.value.get("below")
    if above is not None or below is not None:
        floor = max((each for each in (low, above) if each is not None), default=-math.inf)
        ceiling = min((each for each in (high, below) if each is not None), default=math.inf)
        if floor > ceiling or (floor == ceiling and outside(check.value, floor)):
            yield contradictory("no number lies within these bounds", check)
    elif high is None and low in (None, least_possible):
        yield vacuous(check, "has no bound that a reply could cross")
    elif low is not None and high is not None and low > high:
        yield contradictory(f"`min` {low} is above `max` {high}", check)
