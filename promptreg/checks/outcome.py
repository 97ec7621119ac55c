"""What a check can say."""

from typing import Literal, NamedTuple

from promptreg.reasons import Code

Status = Literal["pass", "warn", "fail", "error"]
BADNESS = {"pass": 0, "warn": 1, "fail": 2, "error": 3}


class CheckError(Exception):
    """The check could not be made."""


class Mismatch(Exception):
    """The reply lacks the shape that the check reads, which fails the check."""


class Outcome(NamedTuple):
    status: Status
    reason: str = ""
    # What the judge said.
    note: str = ""
    # For an error, why a reply could not be had.
    code: Code | None = None
    # The judge found that the reply declines the request.
    refused: bool = False


PASS = Outcome("pass")


def failure(reason: str) -> Outcome:
    return Outcome("fail", reason)
