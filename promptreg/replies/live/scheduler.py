"""Makes a run's live calls: each request once, within the budget, and a few at a time."""

import time
from collections import deque
from collections.abc import Awaitable, Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from promptreg.reasons import Code, Reason
from promptreg.replies.live.access import Access
from promptreg.replies.live.budget import Budget
from promptreg.replies.live.calls import Outage, Progress
from promptreg.replies.reply import NoReply, Reply
from promptreg.replies.request import Request
from promptreg.replies.stored.measure import Measure
from promptreg.replies.tasks import Future, Task, together

if TYPE_CHECKING:
    from promptreg.replies.live.calls import Answer
    from promptreg.replies.live.client import Client
    from promptreg.replies.live.inbox import Inbox
    from promptreg.replies.stored.cache import Cache
    from promptreg.replies.stored.claims import Claims

T = TypeVar("T")
OFFLINE = Reason(Code.OFFLINE, "no cached reply for this request, and the run is offline")
_SECONDS_BETWEEN_POLLS = 0.05
_SECONDS_AT_INBOX = 0.005


@dataclass(frozen=True)
class CallOptions:
    concurrency: int
    timeout: float
    offline: bool = False
    dry_run: bool = False
    # Live replies go to the cache.
    store: bool = True
    progress: Progress | None = None


@dataclass
class _Call:
    request: Request
    reply: Future[Reply]
    # Stand-ins for the calls that its reply will lead to, by key.
    follow_ups: dict[str, Request]
    # Another run's reply will not do.
    fresh: bool = False

    def refuse(self, reason: Reason) -> None:
        self.reply.fail(NoReply(reason.text, reason.code))


class Scheduler:
    def __init__(
        self, access: Access, cache_folder: Path, budget: Budget, options: CallOptions
    ) -> None:
        self.budget = budget
        self.options = options
        self.warnings: list[str] = []
        # What a dry run would have sent.
        self.planned: dict[str, Request] = {}
        # Told of each live reply, once it is cached.
        self.on_reply: Callable[[Request, Reply], None] = lambda request, reply: None
        # What the live calls brought, by key.
        self.answers: dict[str, Answer] = {}
        # By endpoint and name, the models under test whose outage ends only their own calls.
        self.outages: dict[tuple[str, str], Outage] = {}
        self.access = access
        # Set once an application runs, whose requests come from other threads.
        self.inbox: Inbox | None = None
        self._cache_folder = cache_folder
        self._calls: dict[str, _Call] = {}
        self._received: dict[str, Reply] = {}
        # A call is new, then admitted by the budget, then running.
        self._new: list[_Call] = []
        self._admitted: deque[_Call] = deque()
        self._running = 0
        # Admitted calls that another run is making. They take no place among the running.
        self._waiting: list[_Call] = []
        # Why no further call is made.
        self._stopped = OFFLINE if options.offline or options.dry_run else None
        self._first_refusal: Reason | None = None
        self._outage = Outage()

    def close(self) -> None:
        if "_client" in vars(self):
            self._client.close()
        if "cache" in vars(self):
            self.cache.close()

    @cached_property
    def cache(self) -> "Cache":
        from promptreg.replies.stored.cache import Cache

        return Cache(self._cache_folder, self.warn)

    @cached_property
    def _client(self) -> "Client":
        from promptreg.replies.live.client import Client

        return Client(self.options.timeout, self.options.progress)

    @cached_property
    def _claims(self) -> "Claims":
        from promptreg.replies.stored.claims import Claims

        return Claims(self._cache_folder, self.options.timeout)

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    def cached(self, request: Request) -> Reply | None:
        if fresh := self._received.get(request.key):
            return fresh
        reply = self.cache.get(self.address(request.endpoint), request.key)
        # It may have been stored before its secret was known to be one.
        return reply and self.access.route(request.endpoint).reply_without_secrets(request, reply)

    def address(self, endpoint: str) -> str:
        """Where its requests really go."""
        return self.access.route(endpoint).url

    def call(
        self, request: Request, follow_ups: Iterable[Request] = (), *, fresh: bool = False
    ) -> Awaitable[Reply]:
        """A live reply, or NoReply. A second asker joins the first one's wait."""
        call = self._calls.get(request.key)
        if call is None:
            call = self._calls[request.key] = _Call(request, Future(), {})
            if reason := self._outage_of(request).reason:
                call.refuse(reason)
            else:
                self._new.append(call)
        call.follow_ups.update((each.key, each) for each in follow_ups)
        call.fresh |= fresh
        return call.reply

    def _outage_of(self, request: Request) -> Outage:
        if not self.outages or request.role != "model":
            return self._outage
        return self.outages.get((request.endpoint, request.body["model"]), self._outage)

    def run(self, work: Iterable[Awaitable[T]]) -> list[T]:
        results = Task(together(work))
        try:
            while self._new or self._unfinished or (self.inbox and self.inbox.expected):
                if self._new:
                    self._admit()
                elif self._admitted and (self._stopped or self._running < self.options.concurrency):
                    self._send(self._admitted.popleft())
                else:
                    self._show_progress(self._unfinished)
                    self._wait()
        finally:
            # After Ctrl-C, keep what has already arrived.
            while self._running and not self._client.arrivals.empty():
                with suppress(NoReply):
                    self._keep(*self._client.arrivals.get())
            if "_claims" in vars(self):
                self._claims.release_all()
            if "_client" in vars(self) or "_claims" in vars(self):
                self._show_progress(0)
        return results.result()

    @property
    def _unfinished(self) -> int:
        return len(self._admitted) + self._running + len(self._waiting)

    def _wait(self) -> None:
        """For the next answer, or until it is time to look at other runs' calls again."""
        has_answer = self._running and self.inbox and not self._client.arrivals.empty()
        if self.inbox and self.inbox.expected and not has_answer:
            self.inbox.take(_SECONDS_AT_INBOX if self._unfinished else None)
        elif not self._waiting:
            self._deliver(*self._client.arrivals.get())
        elif not self._running:
            time.sleep(_SECONDS_BETWEEN_POLLS)
        elif arrival := self._client.arrival_within(_SECONDS_BETWEEN_POLLS):
            self._deliver(*arrival)
        self._admitted.extendleft(reversed(self._waiting))
        self._waiting.clear()

    def _show_progress(self, remaining: int) -> None:
        if self.options.progress:
            self.options.progress(self.budget.calls, self.budget.calls + remaining)

    def _admit(self) -> None:
        """All that were asked for since anything could last move, or none of them.

        The first group holds every case's first call, so a run that is too large makes no call.
        """
        group, self._new = self._new, []
        plan = {call.request.key: call.request for call in group}
        for call in group:
            plan |= call.follow_ups
        if self.options.dry_run:
            self.planned |= plan
        if refusal := self._stopped or self._refusal(plan.values()):
            for call in group:
                call.refuse(refusal)
        else:
            self.budget.reserve(plan.values())
            self._admitted += group

    def _refusal(self, plan: Collection[Request]) -> Reason | None:
        routes = (self.access.route(request.endpoint) for request in plan)
        refusal = next((Reason(each.code, each.problem) for each in routes if each.problem), None)
        if refusal is None and (too_much := self.budget.refusal(plan)):
            # Every refusal has its own count, and the user needs only one message.
            self._first_refusal = self._first_refusal or Reason(Code.OVER_BUDGET, too_much)
            refusal = self._first_refusal
        if not (self.budget.calls or self._unfinished):
            self._stopped = refusal
        return refusal

    def _send(self, call: _Call) -> None:
        if reason := self._stopped or self._outage_of(call.request).reason:
            self._release(call)
            call.refuse(reason)
        elif not (self.options.store and self.cache.keeps_replies):
            self._start(call.request)
        elif call.fresh:
            self._claims.take(self._claim_name(call.request))  # others may still use its reply
            self._start(call.request)
        elif not self._claims.take(self._claim_name(call.request)):
            self._waiting.append(call)
        elif reply := self._reply_of_another_run(call.request):
            self._release(call)
            call.reply.set(reply)
        else:
            self._start(call.request)

    def _start(self, request: Request) -> None:
        self._client.start(request, self.access.route(request.endpoint))
        self._running += 1

    def _claim_name(self, request: Request) -> str:
        return f"{request.key} {self.address(request.endpoint)}"

    def _reply_of_another_run(self, request: Request) -> Reply | None:
        """A run stores its reply before it drops its claim, so look only after taking that."""
        reply = self.cached(request)
        if reply is None or not request.accepts(reply):
            return None
        self._received[request.key] = reply
        return reply

    def _release(self, call: _Call) -> None:
        self.budget.release((call.request.key, *call.follow_ups))
        if "_claims" in vars(self):
            self._claims.release(self._claim_name(call.request))

    def _deliver(self, request: Request, answer: "Answer") -> None:
        call = self._calls[request.key]
        try:
            reply = self._keep(request, answer)
        except NoReply as error:
            self._release(call)
            call.reply.fail(error)
        else:
            self._release(call)
            call.reply.set(reply)

    def _keep(self, request: Request, answer: "Answer") -> Reply:
        """Counts the call and stores its reply. Raises NoReply if that is unusable."""
        self._running -= 1
        if answer.crash:
            raise answer.crash
        self.budget.charge(request, answer.usage, answered=answer.reply is not None)
        self._outage_of(request).note(answer)
        self._stopped = self._stopped or self._outage.reason
        if spent := self.budget.exhausted:
            self._stopped = self._stopped or Reason(Code.OVER_BUDGET, spent)
        if answer.reply is None:
            raise NoReply(answer.problem, answer.code)
        reply = answer.reply
        if request.validate:
            request.validate(reply)
        self.answers[request.key] = answer
        if self.options.store:
            self._received[request.key] = reply
            measure = Measure(answer.usage, answer.seconds)
            self.cache.put(self.address(request.endpoint), request.key, reply, measure)
            self.on_reply(request, reply)
        return reply
