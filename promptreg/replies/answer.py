"""What came of one live call."""

from typing import NamedTuple

from promptreg.reasons import Code
from promptreg.replies.formats.payloads import Usage
from promptreg.replies.reply import Reply


class Answer(NamedTuple):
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
