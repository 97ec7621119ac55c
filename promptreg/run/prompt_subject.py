"""A prompt as the subject of a case."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from promptreg.checks.case import Case
from promptreg.checks.kinds.tools import shown_calls
from promptreg.checks.outcome import Mismatch
from promptreg.checks.transcript import Call, Transcript
from promptreg.prompts.prompt_template import PromptTemplate
from promptreg.prompts.templates.errors import TemplateError
from promptreg.reasons import Code
from promptreg.replies.live.scheduler import Scheduler
from promptreg.replies.messages import Message, assistant_message, text_of, user_message
from promptreg.replies.providers import provider_at
from promptreg.replies.replies import Replies, ReplyMode, Stores
from promptreg.replies.reply import NoReply, Reply
from promptreg.replies.request import Request
from promptreg.replies.tasks import Task
from promptreg.run import tool_answers


class _CachedReplies(Replies):
    """Answers from the cache without making a call, and notes what it is asked for."""

    def __init__(self, scheduler: Scheduler) -> None:
        super().__init__(scheduler, Stores(mode=ReplyMode.STORED))
        self.asked: list[Request] = []

    async def get(self, request: Request, later: Iterable[Request] = ()) -> Reply:
        self.asked.append(request)
        return await super().get(request)


class PromptSubject(NamedTuple):
    prompt: PromptTemplate

    def request(self, case: Case, sample: int = 0) -> Request:
        """Renders the case's first request, or raises TemplateError."""
        return self._request(self.prompt.render(case.vars, case.history, case.attachments), sample)

    def _request(self, messages: Sequence[Message], sample: int) -> Request:
        body, settings = self.prompt.body(messages), self.prompt.settings
        if sample and type(body.get("seed")) is int:
            body["seed"] += sample
        return Request(settings.endpoint, settings.api, body, sample, messages=messages)

    def fingerprint(self, case: Case) -> str | None:
        try:
            return self.request(case).key
        except TemplateError:
            return None

    def cached_requests(self, case: Case, sample: int, scheduler: Scheduler) -> list[Request]:
        """Lists one sample's requests, up to the first that the cache lacks."""
        replies = _CachedReplies(scheduler)
        with suppress(NoReply):
            Task(self.run(case, sample, replies)).result()
        return replies.asked

    async def run(self, case: Case, sample: int, replies: Replies) -> Transcript:
        try:
            request = self.request(case, sample)
        except TemplateError as error:
            raise NoReply(str(error), Code.CANNOT_RENDER) from None
        said = tuple(text_of(each) for each in case.history if each["role"] == "assistant")
        if not case.then:
            only = await self._turn(case, request, (), replies)
            return only._replace(said_before=said) if said else only
        inputs = [user_message(turn.input) for turn in case.then]
        turns: list[Transcript] = []
        for number, turn in enumerate(case.turns):
            last = await self._turn(turn, request, inputs[number:], replies)
            turns.append(last._replace(said_before=said))
            said += tuple(reply.text for _, reply in last.calls)
            if last.failure or _is_unfinished(last.output, case) or number == len(inputs):
                break
            answer = assistant_message(last.output, last.messages)
            request = self._request([*last.messages, answer, inputs[number]], sample)
        calls = tuple(call for turn in turns for call in turn.calls)
        return turns[-1]._replace(calls=calls, turns=tuple(turns))

    async def _turn(
        self, turn: Case, request: Request, later: Sequence[Message], replies: Replies
    ) -> Transcript:
        """Runs a turn until the model replies in text. `later` has the user's later messages."""
        calls: list[Call] = []
        while True:
            reply = await replies.get(request, self._stand_ins(request, later))
            calls.append((request, reply))
            transcript = Transcript(tuple(request.messages), tuple(calls), reply)
            if reply.rejected:
                why = f"the provider rejected what the model wrote ({reply.rejected})"
                return transcript._replace(failure=why)
            if reply.is_empty:
                return transcript._replace(failure="the reply is empty")
            goes_on = bool(turn.tool_results or later) and not _is_unfinished(reply, turn)
            if not reply.tool_calls or (reply.cut_off and not goes_on):
                return transcript
            try:
                for call in reply.tool_calls:
                    tool_answers.require_valid(call, request)
                if not goes_on:
                    return transcript
                results = [
                    tool_answers.answer(each, turn.tool_results) for each in reply.tool_calls
                ]
            except Mismatch as mismatch:
                return transcript._replace(failure=str(mismatch))
            if len(calls) >= turn.max_steps:
                why = f"still calling {shown_calls(reply.tool_calls)} at `max_steps` ({len(calls)})"
                return transcript._replace(failure=why)
            request = self._request(_answered(request, reply, results), request.sample)

    def _stand_ins(self, request: Request, later: Sequence[Message]) -> Iterator[Request]:
        """Yields a request for each later turn, so that the budget counts one call for each."""
        for number in range(len(later)):
            yield self._request([*request.messages, *later[: number + 1]], request.sample)


def _is_unfinished(reply: Reply, case: Case) -> bool:
    return bool(reply.rejected) or (reply.cut_off and not case.allow_truncated)


def _answered(request: Request, reply: Reply, results: list[str]) -> list[Message]:
    calling = assistant_message(reply, request.messages)
    for call in calling["tool_calls"]:
        call |= provider_at(request.endpoint).call_extras or {}
    answers = (
        {"role": "tool", "tool_call_id": call["id"], "content": result}
        for call, result in zip(calling["tool_calls"], results, strict=True)
    )
    return [*request.messages, calling, *answers]
