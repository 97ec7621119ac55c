"""What happened when a case was run."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from promptreg.replies import thinking
from promptreg.replies.apis.responses import read_calls
from promptreg.replies.messages import Message, assistant_message, calls_in, is_among, text_of
from promptreg.replies.reply import Reply, ToolCall
from promptreg.replies.request import HTTP, Request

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
    # An application wrote the requests, and `messages` has only what the case says.
    is_relayed: bool = False
    # Gives a grader's request about it the same key on every machine and day.
    portable: Callable[[Request], Request] = lambda request: request

    @property
    def reply(self) -> Reply:
        """Returns the output, in which only the model's own thinking is no part of the answer."""
        output = self.output
        if not thinking.may_have_marker(output.text):
            return output
        return self.keeping(
            {*output.kept, *thinking.not_own(output.text, self.prompt_texts, output.model)}
        )

    @property
    def reply_for_graders(self) -> Reply:
        """Returns what a judge or embedding model is sent. It is in their keys, so it is fixed."""
        if not thinking.may_have_marker(self.output.text):
            return self.output
        return self.keeping({*self.output.kept, *thinking.asked_for(self.prompt_texts), "gpt-oss"})

    @property
    def is_all_thinking(self) -> bool:
        """Detects a missing answer. A lone block is an answer if the prompt names its plain tag."""
        if not self.keeping(()).is_all_thinking:
            return False
        asked = thinking.asked_for(self.prompt_texts)
        return self.keeping(asked & thinking.PLAIN_TAGS).is_all_thinking

    def keeping(self, blocks: Iterable[str]) -> Reply:
        """Returns the output with these kinds of thinking, and no others, kept in its answer."""
        return self.output._replace(kept=tuple(sorted(blocks)))

    @property
    def prompt_texts(self) -> set[str]:
        """Returns all that the model was sent, but for its own words and the results of tools."""
        sent = (*self.messages, *(each for request, _ in self.calls for each in request.messages))
        texts = {text_of(each) for each in sent if each["role"] != "tool"}
        return texts - {*self.said_before, *(reply.text for _, reply in self.calls)}

    @property
    def paid_calls(self) -> list[Call]:
        """Returns the calls without the HTTP of an application's tools."""
        return [call for call in self.calls if call[0].role != HTTP]

    @property
    def each_turn(self) -> tuple["Transcript", ...]:
        return self.turns or (self,)

    @property
    def tool_calls(self) -> tuple[ToolCall, ...]:
        """Returns the tool calls of every step. An output that no call led to has only its own."""
        if not self.calls:
            return self.output.tool_calls
        return tuple(call for request, reply in self.calls for call in calls_of(request, reply))

    @property
    def actions(self) -> tuple[ToolCall, ...]:
        """Returns the tool calls, and between them the HTTP requests of an application's tools."""
        done = (call for number, call in enumerate(self.calls) if not self._was_sent_again(number))
        made = ([call[0].as_call] if call[0].as_call else calls_of(*call) for call in done)
        return tuple(each for calls in made for each in calls)

    def _was_sent_again(self, number: int) -> bool:
        """Whether the server only redirected this request, to add or to drop a closing slash."""
        request, reply = self.calls[number]
        if reply.status not in (307, 308) or not request.as_call:
            return False
        later = (each.as_call.name for each, _ in self.calls[number + 1 :] if each.as_call)
        return request.as_call.name.rstrip("/") in (name.rstrip("/") for name in later)

    @property
    def conversation(self) -> tuple[Message, ...]:
        """Returns `messages`, then the tool calls and results in neither them nor the output."""
        messages = list(self.messages)
        for number, (_, reply) in enumerate(self.calls):
            if reply.tool_calls and reply != self.output:
                known = [call for message in self.messages for call in calls_in(message)]
                if not all(is_among(call, known) for call in reply.tool_calls):
                    messages.append(assistant_message(reply, messages))
                    messages += _results(reply.tool_calls[0], self.calls[number + 1 :])
        return tuple(messages)


def calls_of(request: Request, reply: Reply) -> Iterable[ToolCall]:
    """Reads a reply's calls from any payload, since a stored line may list only some kinds."""
    if request.api == "responses" and reply.payload and not reply.status:
        return (ToolCall(**call) for call in read_calls(json.loads(reply.payload)["output"]))
    return (*reply.built_in_calls, *reply.tool_calls)


def _results(call: ToolCall, later: Sequence[Call]) -> Iterator[Message]:
    """Returns the tool messages that follow `call` in the first request that repeats it."""
    for request, _ in later:
        for number, message in reversed(list(enumerate(request.messages))):
            if is_among(call, calls_in(message)):
                rest = (each for each in request.messages[number + 1 :] if not calls_in(each))
                return takewhile(lambda each: each["role"] == "tool", rest)
    return iter(())
