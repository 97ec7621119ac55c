"""What happened when a case was run."""

from typing import NamedTuple

from promptreg.replies.messages import Message
from promptreg.replies.reply import Reply
from promptreg.replies.request import Request

Call = tuple[Request, Reply]


class Transcript(NamedTuple):
    """All that a check may read."""

    # The conversation that led to the output.
    messages: tuple[Message, ...]
    calls: tuple[Call, ...]
    output: Reply
