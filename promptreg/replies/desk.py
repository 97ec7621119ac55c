"""Gets replies for a run: from recordings, then the cache, then the model.

Work is written as plain functions that ask a Lookup for replies. When one is not at hand the
function is abandoned with Pending, all wanted requests are sent together, and it is run again.
So each round's calls are known before the first is made, and identical requests are sent once.
"""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from promptreg.replies.access import Access
from promptreg.replies.budget import Budget
from promptreg.replies.recordings import Recordings
from promptreg.replies.reply import NoReply, Reply
from promptreg.replies.request import Request

if TYPE_CHECKING:
    from concurrent.futures import Future

    from promptreg.replies.cache import Cache
    from promptreg.replies.client import Answer, Client

T = TypeVar("T")
# Called with the calls finished and the calls known of.
Progress = Callable[[int, int], None]
NOT_STORED = "no cached reply for this request, and the run is offline"
NOT_AT_HAND = "no stored reply"
_GIVE_UPS_THAT_END_A_RUN = 5


class Pending(Exception):
    """A reply has been asked for and has not arrived."""


@dataclass(frozen=True)
class CallOptions:
    concurrency: int
    timeout: float
    offline: bool = False
    dry_run: bool = False
    # Live replies go to the cache.
    store: bool = True
    progress: Progress | None = None


class Desk:
    def __init__(
        self, access: Access, cache_folder: Path, budget: Budget, options: CallOptions
    ) -> None:
        self.budget = budget
        self.options = options
        self.warnings: list[str] = []
        # Why no further call is made.
        self.stopped = ""
        # What a dry run would have sent.
        self.planned: dict[str, Request] = {}
        self.received: dict[str, Reply] = {}
        self._access = access
        self._cache_folder = cache_folder
        self._wanted: dict[str, Request] = {}
        self._foreseen: dict[str, Request] = {}
        self._problems: dict[str, str] = {}
        self._give_ups = 0
        self._client: Client | None = None

    def __enter__(self) -> "Desk":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._client:
            self._client.close()
        if "_cache" in vars(self):
            self._cache.close()

    @cached_property
    def _cache(self) -> "Cache":
        from promptreg.replies.cache import Cache

        return Cache(self._cache_folder, self._warn)

    def _warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    def cached(self, request: Request) -> Reply | None:
        return self._cache.get(self._access.route(request.endpoint).url, request.key)

    def ask(self, request: Request) -> Reply:
        """The reply of a live call. Raises Pending until the round is over."""
        if request.key in self.received:
            return self.received[request.key]
        if request.key in self._problems:
            raise NoReply(self._problems[request.key])
        self._wanted[request.key] = request
        raise Pending

    def foresee(self, request: Request) -> None:
        """Counts, in the plan, a call that will follow from a pending reply."""
        self._foreseen[request.key] = request

    def resolve(self, tasks: Sequence[Callable[[], T]]) -> list[T]:
        results: dict[int, T] = {}
        waiting = list(range(len(tasks)))
        while waiting:
            for number in waiting:
                try:
                    results[number] = tasks[number]()
                except Pending:
                    continue
            waiting = [number for number in waiting if number not in results]
            self._run_round()
        return [results[number] for number in range(len(tasks))]

    def _run_round(self) -> None:
        queue, plan = deque(self._wanted.values()), self._wanted | self._foreseen
        self._wanted, self._foreseen = {}, {}
        if not queue:
            return
        if self.options.dry_run:
            self.planned |= plan
        if self.options.offline or self.options.dry_run:
            self.stopped = NOT_STORED
        routes = (self._access.route(request.endpoint) for request in plan.values())
        self.stopped = (
            self.stopped
            or next((route.problem for route in routes if route.problem), "")
            or self.budget.refusal(plan.values())
        )
        if not self.stopped:
            self._send(queue)
        self._problems |= {request.key: self.stopped for request in queue}

    def _send(self, queue: deque[Request]) -> None:
        from concurrent.futures import FIRST_COMPLETED, wait

        from promptreg.replies.client import Client

        self._client = self._client or Client(self.options.timeout)
        progress = self.options.progress or (lambda done, total: None)
        total = self.budget.calls + len(queue)
        running: dict[Future[Answer], Request] = {}
        try:
            while running or (queue and not self.stopped):
                while queue and not self.stopped and len(running) < self.options.concurrency:
                    request = queue.popleft()
                    route = self._access.route(request.endpoint)
                    running[self._client.start(request, route)] = request
                progress(self.budget.calls, total)
                for call in wait(running, return_when=FIRST_COMPLETED).done:
                    self._take(running[call], call.result())
                    del running[call]
        finally:
            # After Ctrl-C, keep what has already arrived.
            for call, request in running.items():
                if call.done() and not call.exception():
                    self._take(request, call.result())
            progress(total, total)

    def _take(self, request: Request, answer: "Answer") -> None:
        try:
            if answer.reply is None:
                raise NoReply(answer.problem)
            if request.validate:
                request.validate(answer.reply)
        except NoReply as error:
            self._problems[request.key] = str(error)
        else:
            self.received[request.key] = answer.reply
            if self.options.store:
                self._cache.put(self._access.route(request.endpoint).url, request.key, answer.reply)
        self.budget.charge(request, answer.usage, answered=answer.reply is not None)
        self._give_ups = self._give_ups + 1 if answer.gave_up else 0
        if answer.ends_run or self._give_ups >= _GIVE_UPS_THAT_END_A_RUN:
            self.stopped = self.stopped or answer.problem
        self.stopped = self.stopped or self.budget.exhausted


@dataclass(frozen=True)
class Lookup:
    """Where one side of a comparison may get its replies."""

    desk: Desk
    # Each is read only if those before it lack a reply.
    recordings: Sequence[Callable[[], Recordings]] = ()
    cache: bool = True
    live: bool = True

    def replies(self, request: Request) -> tuple[Reply, ...]:
        """More than one only where a merge left several under the key."""
        for recordings in self.recordings:
            if found := _valid(request, recordings().by_key.get(request.key, ())):
                return found
        if self.cache:
            fresh = self.desk.received.get(request.key) if self.desk.options.store else None
            reply = fresh or self.desk.cached(request)
            if reply and _valid(request, (reply,)):
                return (reply,)
        if not self.live:
            raise NoReply(NOT_AT_HAND)
        return (self.desk.ask(request),)


def _valid(request: Request, replies: tuple[Reply, ...]) -> tuple[Reply, ...]:
    try:
        for reply in replies if request.validate else ():
            request.validate(reply)  # type: ignore[misc]
    except NoReply:
        return ()
    return replies
