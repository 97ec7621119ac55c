"""What happened when a case was run."""

from typing import NamedTuple

from promptreg.replies.messages import Message
from promptreg.replies.reply import Reply, ToolCall
from promptreg.replies.request import Request

Call = tuple[Request, Reply]


class Transcript(NamedTuple):
    """All that a check may read."""

    # The conversation that led to the output.
    messages: tuple[Message, ...]
    calls: tuple[Call, ...]
    output: Reply
    # Why the run itself fails the case, such as a call that nothing answers, or a crash.
    failure: str = ""

    @property
    def tool_calls(self) -> tuple[ToolCall, ...]:
        """Those of every step. An output that no call led to has only its own."""
        replies = [reply for _, reply in self.calls] or [self.output]
        return tuple(call for reply in replies for call in reply.tool_calls)
