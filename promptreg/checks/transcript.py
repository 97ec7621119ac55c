"""What happened when a case was run."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from promptreg.replies.apis.response_calls import read_calls
from promptreg.replies.messages import Message, assistant_message, calls_in, is_among, text_of
from promptreg.replies.reply import Reply, ToolCall
from promptreg.replies.request import Request
from promptreg.replies.thinking import asked_for, may_have_marker

Call = tuple[Request, Reply]


class Transcript(NamedTuple):
    """All that a check may read."""

    # The conversation that led to the output.
    messages: tuple[Message, ...]
    calls: tuple[Call, ...]
    output: Reply
    # Why the run itself fails the case, such as a call that nothing answers, or a crash.
    failure: str = ""
    # For a case with `then`, what happened in each turn that was reached.
    turns: tuple["Transcript", ...] = ()
    # The model's own texts of the turns before this one, which are among `messages`.
    said_before: tuple[str, ...] = ()
    # Further samples would fail the same way, or take too long.
    is_final: bool = False
    # Its end, if an application failed.
    standard_error: str = ""

    @property
    def reply(self) -> Reply:
        """The output, with the thinking that the prompt asks for as a part of its answer."""
        if not may_have_marker(self.output.text):
            return self.output
        sent = (*self.messages, *(each for request, _ in self.calls for each in request.messages))
        texts = {text_of(each) for each in sent if each["role"] != "tool"}
        asked = asked_for(texts - {*self.said_before, *(reply.text for _, reply in self.calls)})
        return self.output._replace(kept=(*self.output.kept, *sorted(asked)))

    def without_stray_thinking(self, texts: Iterable[str]) -> "Transcript | None":
        """Without thinking that an application let through, and that neither its prompt nor
        `texts` name. None if there is no such thinking.
        """
        if not (self.output.kept and may_have_marker(self.output.text)):
            return None
        bare = self._replace(output=self.output._replace(kept=tuple(asked_for(texts))))
        return None if bare.reply.answer == self.reply.answer else bare

    @property
    def each_turn(self) -> tuple["Transcript", ...]:
        return self.turns or (self,)

    @property
    def tool_calls(self) -> tuple[ToolCall, ...]:
        """Those of every step. An output that no call led to has only its own."""
        if not self.calls:
            return self.output.tool_calls
        return tuple(call for request, reply in self.calls for call in _calls_of(request, reply))

    @property
    def conversation(self) -> tuple[Message, ...]:
        """`messages`, and then the tool calls and results that neither they nor the output hold."""
        messages = list(self.messages)
        for number, (_, reply) in enumerate(self.calls):
            if reply.tool_calls and reply != self.output:
                known = [call for message in self.messages for call in calls_in(message)]
                if not all(is_among(call, known) for call in reply.tool_calls):
                    messages.append(assistant_message(reply, messages))
                    messages += _results(reply.tool_calls[0], self.calls[number + 1 :])
        return tuple(messages)


def _calls_of(request: Request, reply: Reply) -> Iterable[ToolCall]:
    """A payload has every call, while a stored line may list only some kinds."""
    if request.api == "responses" and reply.payload:
        return (ToolCall(**call) for call in read_calls(json.loads(reply.payload)["output"]))
    return (*reply.built_in_calls, *reply.tool_calls)


def _results(call: ToolCall, later: Sequence[Call]) -> Iterator[Message]:
    """The tool messages that follow `call` in the first request that repeats it."""
    for request, _ in later:
        for number, message in reversed(list(enumerate(request.messages))):
            if is_among(call, calls_in(message)):
                rest = (each for each in request.messages[number + 1 :] if not calls_in(each))
                return takewhile(lambda each: each["role"] == "tool", rest)
    return iter(())
