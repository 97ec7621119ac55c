"""What a check is given."""

from collections.abc import Callable
from dataclasses import field
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

from promptreg.checks.outcome import BADNESS, Outcome
from promptreg.checks.transcript import Call, Transcript
from promptreg.records import mutable
from promptreg.replies.replies import Replies
from promptreg.replies.reply import Reply
from promptreg.replies.request import Request
from promptreg.replies.settings import Settings
from promptreg.replies.tasks import together

if TYPE_CHECKING:
    from promptreg.checks.case import Case


class Graders(NamedTuple):
    """What the checks that need more than the reply may use."""

    judge: Settings | None
    embeddings: Settings | None
    timeout: float
    allow_code: bool


@mutable
class Context:
    case: "Case"
    transcript: Transcript
    graders: Graders
    replies: Replies
    base: Transcript | None = None
    # The judge's verdicts and the embeddings that were used, for the recordings.
    consulted: list[Call] = field(default_factory=list)

    @property
    def reply(self) -> Reply:
        return self.transcript.reply

    async def worst(self, requests: list[Request], grade: Callable[..., Outcome]) -> Outcome:
        """`grade` takes a reply to each request. If a merge left several, the worst count."""
        found = await together(map(self.replies.get_all, requests))
        graded = [(grade(*replies), replies) for replies in product(*found)]
        outcome, replies = max(graded, key=lambda pair: (BADNESS[pair[0].status], pair[1]))
        self.consulted += zip(requests, replies, strict=True)
        return outcome
