"""What a check can say."""

from typing import Any, Literal, NamedTuple

from promptreg.reasons import Code

Status = Literal["pass", "warn", "fail", "error"]
BADNESS = {"pass": 0, "warn": 1, "fail": 2, "error": 3}


class CheckError(Exception):
    """The check could not be made."""


class Mismatch(Exception):
    """The reply lacks the shape that the check reads, which fails the check."""


class FieldOutcome(NamedTuple):
    name: str
    # Why it is wrong. Empty if it is right.
    fault: str
    # The reply's value, or nothing if it has none.
    found: tuple[Any, ...] = ()


class Outcome(NamedTuple):
    status: Status
    reason: str = ""
    # What the judge said.
    note: str = ""
    # For an error, why a reply could not be had.
    code: Code | None = None
    # The judge found that the reply declines the request.
    refused: bool = False
    # For `expected`: the outcome of each of its fields.
    fields: tuple["FieldOutcome", ...] = ()


PASS = Outcome("pass")


def failure(reason: str) -> Outcome:
    return Outcome("fail", reason)
