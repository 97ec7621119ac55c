"""What came of live calls: each result, whether more are of use, and what the user is told."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol

from promptreg.frozen import mutable
from promptreg.reasons import Code, Reason
from promptreg.replies.apis.payloads import Usage
from promptreg.replies.reply import Reply
from promptreg.replies.request import Request

_GIVE_UPS_THAT_END_A_RUN = 5


class CallResult(NamedTuple):
    reply: Reply | None = None
    usage: Usage | None = None
    problem: str = ""
    # Every other call would fail the same way.
    ends_run: bool = False
    # The server kept failing or stayed silent.
    gave_up: bool = False
    code: Code = Code.CALL_FAILED
    # A fault of our own, to be raised in the thread that asked.
    crash: BaseException | None = None
    # How long the attempt that succeeded took.
    seconds: float = 0


class TryAgain(Exception):
    """An attempt failed in a way that may pass."""

    def __init__(
        self, problem: str, pause: float = 0, *, connected: bool = True, busy: bool = False
    ) -> None:
        super().__init__(problem)
        # The seconds that the server asks us to wait.
        self.pause = pause
        self.connected = connected
        # Too many requests at once may be the cause.
        self.busy = busy


@mutable
class Outage:
    """Tells from the answers so far when further calls are of no use."""

    # Why no further call is made. None while all is well.
    reason: Reason | None = None
    # One call that brings no reply is enough, as where stored replies can stand in.
    at_first_failure: bool = False
    _give_ups: int = 0

    @property
    def is_suspected(self) -> bool:
        return self._give_ups > 0

    def note(self, answer: CallResult) -> None:
        self._give_ups = self._give_ups + 1 if answer.gave_up else 0
        failed = self.at_first_failure and answer.reply is None
        if failed or answer.ends_run or self._give_ups >= _GIVE_UPS_THAT_END_A_RUN:
            self.reason = self.reason or Reason(answer.code, answer.problem)


# By endpoint and name, the models under test whose outage ends only their own calls.
Outages = Mapping[tuple[str, str], Outage]
# Told of each live reply, once it is cached.
OnReply = Callable[[Request, Reply], None]


class Progress(Protocol):
    def __call__(self, done: int, total: int) -> None:
        """Reports how many calls have finished, and how many are known of."""

    def waiting(self, host: str, seconds: float) -> None:
        """Reports that a server has asked for a pause. It is called from the client's thread."""
