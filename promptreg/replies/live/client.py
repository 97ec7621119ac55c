"""Live calls, each with a deadline, and with retries for what may yet succeed."""

import asyncio
import threading
from collections import Counter
from queue import Empty, SimpleQueue

from promptreg import limits
from promptreg.replies.apis.table import FORMATS
from promptreg.replies.live.access import Route
from promptreg.replies.live.calls import Answer, Progress
from promptreg.replies.live.reading import read_response
from promptreg.replies.live.retries import Retries, TryAgain
from promptreg.replies.live.transport import ReplyTooLarge, Transport, Unreachable
from promptreg.replies.messages import as_sent
from promptreg.replies.request import Request
from promptreg.wording import shorten

_GRADERS = {"judge": "judge", "embedding": "embedding model"}


class Client:
    """Runs calls on an event loop in a thread of its own, so that callers need none."""

    def __init__(self, timeout: float, progress: Progress | None = None) -> None:
        self.arrivals: SimpleQueue[tuple[Request, Answer]] = SimpleQueue()
        self._timeout = timeout
        self._progress = progress
        self._transports: dict[Route, Transport] = {}
        self._answered: Counter[Route] = Counter()
        self._announced_until = 0.0
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def start(self, request: Request, route: Route) -> None:
        """Its answer comes in `arrivals`."""
        route = request.relay.adapt(route) if request.relay else route
        try:
            if route not in self._transports:
                self._transports[route] = Transport(route)
        except Unreachable as error:
            self.arrivals.put((request, Answer(problem=str(error), ends_run=True)))
        else:
            asyncio.run_coroutine_threadsafe(self._call(request, route), self._loop)

    def arrival_within(self, seconds: float) -> tuple[Request, Answer] | None:
        try:
            return self.arrivals.get(timeout=seconds)
        except Empty:
            return None

    def close(self) -> None:
        asyncio.run_coroutine_threadsafe(self._shut_down(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _shut_down(self) -> None:
        calls = asyncio.all_tasks() - {asyncio.current_task()}
        for call in calls:
            call.cancel()
        await asyncio.gather(*calls, return_exceptions=True)
        for transport in self._transports.values():
            await transport.close()
        await self._loop.shutdown_asyncgens()

    async def _call(self, request: Request, route: Route) -> None:
        try:
            answer = await self._call_until_deadline(request, route)
        except (Exception, SystemExit) as error:  # an exit would stop the loop, and hang the run
            answer = Answer(crash=error)
        problem = shorten(route.problem_without_secrets(answer.problem), 500)
        if problem and request.role in _GRADERS:
            problem = f"the call to the {_GRADERS[request.role]} failed: {problem}"
        self.arrivals.put((request, answer._replace(problem=problem)))

    async def _call_until_deadline(self, request: Request, route: Route) -> Answer:
        retries = Retries(self._timeout, self._loop.time() + self._timeout)
        answered = self._answered[route]
        while True:
            try:
                async with asyncio.timeout_at(retries.deadline):
                    return await self._attempt(request, route)
            except TimeoutError:
                problem = f"{route.host} gave no reply within {self._timeout:g} s (`timeout`)"
                return Answer(problem=problem, gave_up=True)
            except TryAgain as failure:
                before, answered = answered, self._answered[route]
                wait = retries.after(failure, self._loop.time(), others_answered=answered > before)
                if isinstance(wait, Answer):
                    return wait
                self._announce(route, failure.pause)
            await asyncio.sleep(wait)

    async def _attempt(self, request: Request, route: Route) -> Answer:
        if relay := request.relay:
            path, body = relay.path, None if relay.method == "GET" else relay.body
        else:
            path, body = FORMATS[request.api].path, as_sent(request.body)
        started = self._loop.time()
        try:
            response = await self._transports[route].send(path, body)
        except Unreachable as error:
            return Answer(problem=str(error), ends_run=True)
        except ReplyTooLarge:
            return Answer(problem=f"the reply is over {limits.REPLY_BYTES // limits.MIB} MiB")
        answer = read_response(response, request, route)
        self._answered[route] += 1
        return answer._replace(seconds=self._loop.time() - started)

    def _announce(self, route: Route, pause: float) -> None:
        """Calls meet a rate limit together, and the user needs to hear of it once."""
        now = self._loop.time()
        if self._progress and pause >= max(1, 2 * (self._announced_until - now)):
            self._announced_until = now + pause
            self._progress.waiting(route.host, pause)
