"""What a check is given, and what it can say."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from promptreg.parsing.field_types import Json
from promptreg.replies.desk import Lookup
from promptreg.replies.reply import Reply
from promptreg.replies.request import Request
from promptreg.suite.case_format import Case
from promptreg.suite.config import Config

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


PASS = Outcome("pass")


def failure(reason: str) -> Outcome:
    return Outcome("fail", reason)


@dataclass(slots=True)
class Context:
    case: Case
    messages: list[Json]
    reply: Reply
    config: Config
    lookup: Lookup
    run_python: Callable[..., Outcome]
    # The judge's verdicts and the embeddings that were used, for the recordings.
    consulted: list[tuple[Request, Reply]] = field(default_factory=list)

    def worst(self, request: Request, grade: Callable[[Reply], Outcome]) -> Outcome:
        graded = [(grade(reply), reply) for reply in self.lookup.replies(request)]
        outcome, reply = max(graded, key=lambda pair: (BADNESS[pair[0].status], pair[1]))
        self.consulted.append((request, reply))
        return outcome
