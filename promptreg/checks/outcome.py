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
    # Where that value is, such as `items[1].qty`, and what is expected there.
    path: str = ""
    expected: Any = None
    # In a list of objects, its outcome in each item.
    by_item: tuple["FieldOutcome", ...] = ()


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
    # It failed because it could not read the reply, so it does not show that its opposite holds.
    unread: bool = False
    # What the judge gave a `rubric`.
    score: int | None = None
    # The claims or citations of the reply that what was sent does not bear out.
    unsupported: tuple[str, ...] = ()


PASS = Outcome("pass")


def failure(reason: str) -> Outcome:
    return Outcome("fail", reason)


def unreadable(reason: str) -> Outcome:
    return Outcome("fail", reason, unread=True)
