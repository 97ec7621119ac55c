"""Live calls, each with a deadline, and with retries for what may yet succeed."""

import asyncio
import random
import threading
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from promptreg.processes import allow_open_files
from promptreg.reasons import Code
from promptreg.replies.apis.table import FORMATS
from promptreg.replies.live import streams
from promptreg.replies.live.access import Route
from promptreg.replies.live.calls import CallResult, Progress, TryAgain
from promptreg.replies.live.pace import Pace
from promptreg.replies.live.reading import read_response
from promptreg.replies.live.transport import ReplyTooLarge, Transport, Unreachable
from promptreg.replies.messages import as_sent
from promptreg.replies.request import Request
from promptreg.wording import shorten

_GRADERS = {"judge": "judge", "embedding": "embedding model"}
_ATTEMPTS = 9
_ATTEMPTS_TO_CONNECT = 3
_FIRST_BACKOFF = 0.25
_LONGEST_BACKOFF = 8
# Most rate limits are by the minute.
_LONGEST_PAUSE = 120
# A server whose backlog is full ignores a connection, and the system retries ever more slowly.
_SECONDS_TO_CONNECT = 3


def _given_up(problem: str, *, ends_run: bool) -> CallResult:
    return CallResult(problem=problem, ends_run=ends_run, gave_up=True, code=Code.UNAVAILABLE)


class _Retries:
    """Decides on the retries of one call.

    Its `timeout` runs from the server's last answer to any call. A pause that the server asks for
    does not come out of it.
    """

    def __init__(self, timeout: float, pace: Pace, now: float) -> None:
        self.timeout, self._pace = timeout, pace
        self._deadline = now + timeout
        self._answers = pace.answers
        self._failures = self._excused = self._time_outs = 0
        # The sum of the pauses since the server last answered any call.
        self._paused = 0.0

    @property
    def deadline(self) -> float:
        return max(self._deadline, self._pace.answered_at + self.timeout)

    def _others_answered(self) -> bool:
        """Says whether the server has answered another call since this was last asked."""
        before, self._answers = self._answers, self._pace.answers
        return self._answers > before

    def outlives_time_out(self, now: float) -> bool:
        """Says whether our other calls may be to blame, so that it is worth sending again."""
        self._time_outs += 1
        if not self._others_answered():
            if self._time_outs > 1 or self._pace.calls == 1:
                return False
            self._pace.start_over()
        self._deadline = now + self.timeout
        return True

    def after(self, failure: TryAgain, now: float, *, in_company: bool) -> float | CallResult:
        """Returns the seconds until the next attempt, or the answer with which the call ends."""
        others_answered = self._others_answered()
        self._failures += 1
        self._excused += failure.busy and (in_company or others_answered)
        self._paused = failure.pause + (0 if others_answered else self._paused)
        self._deadline = self.deadline + failure.pause
        backoff = min(_FIRST_BACKOFF * 2 ** min(self._failures - 1, _ATTEMPTS), _LONGEST_BACKOFF)
        wait: float = max(failure.pause, min(backoff, self.timeout / 2) * random.uniform(0.5, 1))
        longest = max(_LONGEST_PAUSE, self.timeout)
        asked = f" (it asks to wait {failure.pause:.0f} s)" if failure.pause > 1 else ""
        given_up = _given_up(f"{failure}{asked}", ends_run=not failure.connected)
        if failure.pause > longest:
            return given_up
        if self._paused > 2 * longest:
            # The limit does not lift, and every other call would wait as long.
            return given_up._replace(ends_run=True)
        attempts = self._excused + (_ATTEMPTS if failure.connected else _ATTEMPTS_TO_CONNECT)
        return given_up if self._failures >= attempts or now + wait >= self.deadline else wait


class Client:
    """Runs calls on an event loop in a thread of its own, so that callers need none."""

    def __init__(
        self,
        timeout: float,
        progress: Progress | None = None,
        ceiling: int = 1,
        *,
        hurried: bool = False,
    ) -> None:
        """Starts the thread. If `hurried`, it soon gives up on a server that answers no call."""
        allow_open_files()
        self._timeout, self._hurried = timeout, hurried
        self._progress = progress
        self._transports: dict[Route, Transport] = {}
        self._paces: defaultdict[str, Pace] = defaultdict(lambda: Pace(ceiling))
        self._announced_until = 0.0
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def start(self, request: Request, route: Route, deliver: Callable[[CallResult], None]) -> None:
        """Begins the call. `deliver` gets its answer, in either thread."""
        if relay := request.relay:
            route = route.for_application(relay)
        try:
            if route not in self._transports:
                self._transports[route] = Transport(route)
        except Unreachable as error:
            deliver(_given_up(str(error), ends_run=True))
        else:
            asyncio.run_coroutine_threadsafe(self._call(request, route, deliver), self._loop)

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

    async def _call(
        self, request: Request, route: Route, deliver: Callable[[CallResult], None]
    ) -> None:
        pace = self._paces[route.host]
        pace.calls += 1
        try:
            answer = await self._call_until_deadline(request, route, pace)
        except (Exception, SystemExit) as error:  # an exit would stop the loop, and hang the run
            answer = CallResult(crash=error)
        pace.calls -= 1
        problem = shorten(route.problem_without_secrets(answer.problem), 500)
        if problem and request.role in _GRADERS:
            problem = f"the call to the {_GRADERS[request.role]} failed: {problem}"
        deliver(answer._replace(problem=problem))

    async def _call_until_deadline(self, request: Request, route: Route, pace: Pace) -> CallResult:
        retries = _Retries(self._timeout, pace, self._loop.time())
        in_company = False
        while not (self._hurried and pace.hopeless):
            try:
                async with self._until_deadline(retries), pace.turn() as in_company:
                    if self._hurried and pace.hopeless:
                        raise pace.hopeless  # it became so while this call waited for its turn
                    return await self._attempt(request, route, in_company=in_company)
            except TimeoutError:
                is_silent = self._hurried and not pace.answers
                if is_silent or not retries.outlives_time_out(self._loop.time()):
                    problem = f"{route.host} gave no reply within {self._timeout:g} s (`timeout`)"
                    return _given_up(problem, ends_run=is_silent)
            except TryAgain as failure:
                wait = retries.after(failure, self._loop.time(), in_company=in_company)
                if isinstance(wait, CallResult):
                    return wait
                self._announce(route, failure.pause)
                await asyncio.sleep(0 if self._hurried and pace.hopeless else wait)
        return _given_up(str(pace.hopeless), ends_run=True)

    @asynccontextmanager
    async def _until_deadline(self, retries: _Retries) -> AsyncIterator[None]:
        """Works like `asyncio.timeout_at`, for a deadline that may move on."""
        timer: asyncio.TimerHandle

        def look() -> None:
            nonlocal timer
            if retries.deadline > self._loop.time():
                timer = self._loop.call_at(retries.deadline, look)
            else:
                limit.reschedule(0)

        async with asyncio.timeout(None) as limit:
            timer = self._loop.call_at(retries.deadline, look)
            try:
                yield
            finally:
                timer.cancel()

    async def _attempt(self, request: Request, route: Route, *, in_company: bool) -> CallResult:
        if relay := request.relay:
            path, body = relay.path, None if relay.method == "GET" else relay.body
        else:
            path, body = FORMATS[request.api].path, as_sent(request.body)
        started = self._loop.time()
        try:
            patience = _SECONDS_TO_CONNECT if in_company else None
            response = await self._transports[route].send(path, body, patience, relay)
            if relay and relay.may_stream:
                if streams.is_demanded(response):
                    streamed = relay.body | streams.WITH_USAGE
                    response = await self._transports[route].send(path, streamed, patience, relay)
                response = streams.joined(response)
        except Unreachable as error:
            return _given_up(str(error), ends_run=True)
        except ReplyTooLarge as error:
            return CallResult(problem=str(error))
        answer = read_response(response, request, route)
        return answer._replace(seconds=self._loop.time() - started)

    def _announce(self, route: Route, pause: float) -> None:
        """Tells the user of a pause only once, since calls meet a rate limit together."""
        now = self._loop.time()
        if self._progress and pause >= max(1, 2 * (self._announced_until - now)):
            self._announced_until = now + pause
            self._progress.waiting(route.host, pause)
