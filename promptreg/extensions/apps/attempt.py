"""One run of an application on one case, and the requests that it makes on the way."""

import time
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import pairwise
from queue import SimpleQueue

from promptreg import limits
from promptreg.checks.case import Case
from promptreg.checks.transcript import Call
from promptreg.extensions.apps.child import Clock
from promptreg.extensions.apps.network import fetches
from promptreg.extensions.apps.network.doors import Address, Incoming, no_case
from promptreg.extensions.apps.network.onward import Onward
from promptreg.extensions.apps.paths import Paths
from promptreg.extensions.apps.protocols.api import Unsupported
from promptreg.extensions.apps.protocols.exchange import Exchange, Response
from promptreg.extensions.apps.workers import Ending, Worker
from promptreg.replies.live.inbox import Inbox
from promptreg.replies.reply import NoReply, Reply
from promptreg.replies.request import Request
from promptreg.replies.tasks import Task

# Once the run cannot count, the application gets this long to end before it is killed.
_SECONDS_TO_GIVE_UP = 2
# How long a server that has answered may be silent, and still make a call for that turn.
_SECONDS_OF_QUIET = 0.3
Get = Callable[[Request], Awaitable[Reply]]


class Attempt:
    def __init__(self, exchange: Exchange, onward: Onward, get: Get, seconds: float) -> None:
        self._exchange, self._onward, self._get = exchange, onward, get
        # A request came from Python, or from a client that does not say what it is.
        self.may_be_python = False
        # By key, in the order in which they came.
        self.requests: dict[str, Request] = {}
        self.replies: dict[str, Reply] = {}
        # The first reply that could not be had. What the application made of that does not count.
        self.problem: NoReply | None = None
        # The key of a live call for which it stopped waiting, as it will not in a replay.
        self.abandoned = ""
        # Where it tried to connect, and was refused.
        self.refused: list[Address] = []
        self._live: list[tuple[str, Incoming]] = []
        # How each turn ended, and how many requests had been made by then.
        self._turns: list[tuple[Ending, int]] = []
        self.ending = Ending()
        # The keys of what a new process asked for before it was ready.
        self.at_start: set[str] = set()
        # Its process had run another case. It asked the model after it had answered.
        self.was_suspect = self.worked_late = False
        self._is_starting: Callable[[], bool] = bool
        self._model_calls = 0
        self._open: set[SimpleQueue[Response]] = set()
        self._serving: list[Task[None]] = []
        self._clock = Clock(seconds, lambda: bool(self._open))
        self._is_over = self._made_too_many = self._has_named_folder = False

    @property
    def calls(self) -> tuple[Call, ...]:
        asked = self.requests.items()
        return tuple((request, self.replies[key]) for key, request in asked if key in self.replies)

    @property
    def steps(self) -> set[str]:
        return {key for key, request in self.requests.items() if request.is_step} - self.at_start

    @property
    def asked_model(self) -> bool:
        """Whether the case asked for a model's words, in an API that is read or in another."""
        own = (request for key, request in self.requests.items() if key not in self.at_start)
        return any(e.asks_model if isinstance(e, fetches.Fetch) else e.is_step for e in own)

    @property
    def turns(self) -> list[tuple[Ending, tuple[Call, ...]]]:
        """Returns each turn that was reached, with its calls."""
        endings = [*(ending for ending, _ in self._turns[:-1]), self.ending]
        bounds = pairwise((0, *(count for _, count in self._turns[:-1]), None))
        calls = (self.calls[start:end] for start, end in bounds)
        return list(zip(endings, calls, strict=True))

    @property
    def said(self) -> list[tuple[str, str]]:
        return [(ending.reply, ending.failure) for ending, _ in self.turns]

    async def run(
        self, worker: Worker, inbox: Inbox, case: Case, awaited: Callable[[], int | None]
    ) -> None:
        """Runs the application and serves its requests. Raises NoReply if it cannot start.

        `awaited` gives the number of model calls to wait for after the last answer, if it is known.
        """

        def goes_on(ending: Ending) -> bool:
            if not ending.failure:
                count = awaited()
                is_last = len(self._turns) == len(case.then)
                self._await_late_calls(count if is_last or count is None else 0)
            self._turns.append((ending, len(self.replies)))
            return not self._is_void

        self._is_starting = lambda: worker.is_starting
        worker.door.listener = partial(self._hand_over, worker.paths, inbox)
        try:
            self.ending = await inbox.in_thread(lambda: worker.run(case, self._clock, goes_on))
            self.was_suspect = worker.is_suspect
        finally:
            worker.door.listener, self._is_over = no_case, True
        for task in self._serving:
            await task
        if self._made_too_many:
            failure = f"made over {limits.APP_REQUESTS} requests in one case"
            self.ending = Ending(failure=failure, timed_out=True)

    @property
    def _is_void(self) -> bool:
        return bool(self.abandoned or self._made_too_many or self.problem)

    def _await_late_calls(self, count: int | None) -> None:
        """Blocks the worker's thread until there are `count` model calls, or none for a while."""
        before = seen = self._model_calls
        since = time.monotonic()
        while (count is None or seen < count) and not self._is_void:
            time.sleep(0.005)
            if seen != self._model_calls:
                seen, since = self._model_calls, time.monotonic()
            elif not self._open and time.monotonic() - since > _SECONDS_OF_QUIET:
                break
        self.worked_late |= seen > before
        self._clock.start()

    def _hand_over(self, paths: Paths, inbox: Inbox, incoming: Incoming) -> Response:
        """Passes a request to the thread that runs the coroutines, and waits for the response.

        This alone runs in the connection's thread.
        """
        body = incoming.body and paths.json_to_checkout(incoming.body)
        if body != incoming.body:
            incoming, self._has_named_folder = incoming._replace(body=body), True
        answer: SimpleQueue[Response] = SimpleQueue()
        self._open.add(answer)
        inbox.post(lambda: self._serving.append(Task(self._serve(incoming, answer))))
        try:
            response = answer.get()
        finally:
            self._open.discard(answer)
        if self._has_named_folder:
            return response._replace(body=paths.json_to_export(response.body))
        return response

    async def _serve(self, incoming: Incoming, answer: SimpleQueue[Response]) -> None:
        response, why = None, "this run of the case is over"
        self._made_too_many |= len(self._serving) >= limits.APP_REQUESTS
        self._look_for_hang_ups()
        try:
            if not (self._is_void or self._is_over):
                response = await self._respond(incoming)
        except NoReply as error:
            self.problem, why = self.problem or error, str(error)
        finally:
            if response is None:
                self._clock.cut_to(_SECONDS_TO_GIVE_UP)
            answer.put(response or Exchange.refusal(incoming.path, f"promptreg: {why}"))

    async def _respond(self, incoming: Incoming) -> Response:
        method, path, headers, body, *_ = incoming
        if body is None:
            most = limits.APP_REQUEST_BYTES // limits.MIB
            raise NoReply(f"the application's request is over {most} MiB")
        self.may_be_python |= "python" in headers.get("user-agent", "python").lower()
        exchange, onward, at_start = self._exchange, self._onward, self._is_starting()
        try:
            if not onward.is_model_call(incoming):
                fetch = onward.fetch(incoming, exchange.masked, at_start=at_start)
                request = exchange.as_recorded(fetch)
                # Any case may be the one that starts a process, so what it asks then is no case's.
                if not (at_start or fetch.asks_model):
                    self.requests.setdefault(request.key, request).as_call = fetches.as_call(
                        request
                    )
                reply = await self._reply_to(request, incoming)
                return fetches.to_response(reply, fetch.call_id)
            addressed = partial(onward.addressed, incoming, exchange.masked)
            asked = exchange.read(method, path, headers, body, addressed, at_start=at_start)
        except Unsupported as error:
            raise NoReply(str(error)) from None
        return exchange.answer(asked, await self._reply_to(asked.request, incoming))

    async def _reply_to(self, request: Request, incoming: Incoming) -> Reply:
        if at_start := self._is_starting():
            self.at_start.add(request.key)
        reply = Task(self._get(self.requests.setdefault(request.key, request)))
        if not reply.done:
            self._live.append((request.key, incoming))
            try:
                await reply
                self._look_for_hang_ups()
            finally:
                self._live.remove((request.key, incoming))
        self.replies[request.key] = reply.result()
        self._model_calls += request.role == "model" and not at_start
        return reply.result()

    def _look_for_hang_ups(self) -> None:
        gone = (key for key, incoming in self._live if incoming.is_gone())
        self.abandoned = self.abandoned or next(gone, "")
