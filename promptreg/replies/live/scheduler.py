"""Makes a run's live calls: each request once, within the budget, and many at a time.

It waits in one place, for the next thing in its inbox: an answer, the end of a chore, or a
request from an application. Each resumes some coroutines, and what they then ask for is a group.
"""

import os
from collections import deque
from collections.abc import Awaitable, Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import field
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from promptreg.frozen import mutable
from promptreg.reasons import Code, Reason
from promptreg.replies.live.access import Access
from promptreg.replies.live.budget import Budget
from promptreg.replies.live.calls import CallResult, OnReply, Outage, Outages, Progress
from promptreg.replies.live.inbox import Chore, Chores, Inbox
from promptreg.replies.live.run_cache import RunCache
from promptreg.replies.reply import NoReply, Reply, Unclear
from promptreg.replies.request import Request
from promptreg.replies.tasks import Future, Task, together

if TYPE_CHECKING:
    from promptreg.replies.live.client import Client

T = TypeVar("T")
_OFFLINE = Reason(Code.OFFLINE, "no cached reply for this request, and the run is offline")
# Another run cannot post to the inbox, so its claims are tried again this often.
_SECONDS_BETWEEN_CLAIMS = 0.05
# The client's thread has the processor for this long, to get the first calls out.
_SECONDS_TO_SEND = 0.3
# A chore's time limit is by the clock, so it must not get too small a share of a processor.
_MOST_CHORES = min(8, 2 * (os.cpu_count() or 1))
_DEFAULT_CALLS, _DEFAULT_PROCESSES = 64, 8


class CallOptions(NamedTuple):
    concurrency: int | None
    timeout: float
    offline: bool = False
    dry_run: bool = False
    # Live replies go to the cache.
    store: bool = True
    progress: Progress | None = None
    on_reply: OnReply | None = None
    outages: Outages | None = None
    hurried: bool = False

    @property
    def most_calls(self) -> int:
        return self.concurrency or _DEFAULT_CALLS

    @property
    def most_processes(self) -> int:
        return self.concurrency or _DEFAULT_PROCESSES


@mutable
class _Call:
    request: Request
    reply: Future[Reply]
    # Stand-ins for the calls that its reply will lead to, by key.
    follow_ups: dict[str, Request]
    # Another run's reply will not do.
    fresh: bool = False

    def refuse(self, reason: Reason) -> None:
        self.reply.fail(NoReply(reason.text, reason.code))


@mutable
class _Group:
    """The calls that one event leads to, which the budget admits together or not at all."""

    calls: list[_Call] = field(default_factory=list)
    # Each one's result, and what its coroutine awaits. Until they end, more calls may join.
    chores: deque[tuple[Future[Any], Future[None]]] = field(default_factory=deque)
    # The keys of the stand-ins that keep room in the budget for these calls.
    stand_ins: list[str] = field(default_factory=list)


def new_client(options: CallOptions) -> "Client":
    from promptreg.replies.live.client import Client

    return Client(options.timeout, options.progress, options.most_calls, hurried=options.hurried)


class Scheduler:
    def __init__(
        self,
        options: CallOptions,
        access: Access,
        budget: Budget,
        cache: RunCache,
        inbox: Inbox,
        connect: Callable[[CallOptions], "Client"] = new_client,
    ) -> None:
        """Sets up a run. `connect` waits for the first live call, as a client is slow to import."""
        self.options, self.access, self.budget = options, access, budget
        self.cache, self.inbox = cache, inbox
        # What a dry run would have sent, and what the live calls brought, by key.
        self.planned: dict[str, Request] = {}
        self.answers: dict[str, CallResult] = {}
        self._warnings: list[str] = []
        self._connect = connect
        self._client: Client | None = None
        self._first_sent: Request | None = None
        self._chores = Chores(inbox, min(options.most_processes, _MOST_CHORES))
        self._calls: dict[str, _Call] = {}
        # A call is in a group, then admitted by the budget, then running.
        self._group = _Group()
        self._admitted: deque[_Call] = deque()
        self._running = 0
        # Admitted calls that another run is making. They take no place among the running.
        self._waiting: list[_Call] = []
        # Why no further call is made.
        self._stopped = _OFFLINE if options.offline or options.dry_run else None
        self._first_refusal: Reason | None = None
        self._outage = Outage()
        self._shows_progress = False

    def close(self) -> None:
        self._chores.stop()
        if self._client:
            self._client.close()
        self.cache.close()

    def warn(self, warning: str) -> None:
        self._warnings.append(warning)

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys(self.cache.warnings + self._warnings))

    def call(
        self, request: Request, follow_ups: Iterable[Request] = (), *, fresh: bool = False
    ) -> Awaitable[Reply]:
        """Returns a live reply to await, or its NoReply. A second asker joins the first's wait."""
        call = self._calls.get(request.key)
        if call is None:
            call = self._calls[request.key] = _Call(request, Future(), {})
            if reason := self._outage_of(request).reason:
                call.refuse(reason)
            else:
                self._group.calls.append(call)
        call.follow_ups.update((each.key, each) for each in follow_ups)
        call.fresh |= fresh
        return call.reply

    async def do(self, chore: Chore[T]) -> T:
        """Runs a chore and returns its result. Other chores and the calls under way go on."""
        result, turn = self._chores.start(chore), Future[None]()
        self._group.chores.append((result, turn))
        result.when_done(partial(self._resume, self._group))
        await turn
        return result.result()

    def _resume(self, group: _Group) -> None:
        """Goes on with a group in the order of its chores, so that a replay always runs alike."""
        self._group = group
        while group.chores and group.chores[0][0].done:
            group.chores.popleft()[1].set(None)

    def _outage_of(self, request: Request) -> Outage:
        if not self.options.outages or request.role != "model":
            return self._outage
        return self.options.outages.get((request.endpoint, request.body["model"]), self._outage)

    def run(self, work: Iterable[Awaitable[T]]) -> list[T]:
        results = Task(together(work))
        try:
            while self._step():
                pass
        finally:
            self.inbox.salvage()  # after Ctrl-C, keep what has already arrived
            self.cache.release_all()
            self._show_progress(0)
        return results.result()

    def _step(self) -> bool:
        """Admits a group, sends a call, or waits. Returns False when nothing is left to do."""
        group = self._group
        if group.chores and self._has_begun:
            self._group = _Group()  # `_resume` comes back to it. No call gets ahead of the first.
        elif (group.calls or group.stand_ins) and not group.chores:
            self._group = _Group()
            self._admit(group)
        elif self._admitted and (self._stopped or self._has_room(self._admitted[0])):
            self._send(self._admitted.popleft())
        elif self._unfinished or self.inbox.expected:
            self._show_progress(self._unfinished)
            self._wait()
        else:
            return False
        return True

    def _wait(self) -> None:
        if first := self._first_sent:
            # The price list is slow to load, which costs nothing while the model is at work.
            self._first_sent = None
            self.inbox.take(_SECONDS_TO_SEND)
            self.budget.estimate([first])
        else:
            self.inbox.take(_SECONDS_BETWEEN_CLAIMS if self._waiting else None)
        self._admitted.extendleft(reversed(self._waiting))
        self._waiting.clear()

    def _has_room(self, call: _Call) -> bool:
        """Says whether a call may start. It also waits for those under way that may end the run."""
        return not self._running or not (
            self._running >= self.options.most_calls
            or self.budget.is_committed
            or self._outage_of(call.request).is_suspected
        )

    @property
    def _unfinished(self) -> int:
        return len(self._admitted) + self._running + len(self._waiting)

    @property
    def _has_begun(self) -> bool:
        return bool(self.budget.calls or self._unfinished)

    def _show_progress(self, remaining: int) -> None:
        if self.options.progress and self._shows_progress:
            self.options.progress(self.budget.calls, self.budget.calls + remaining)

    def _admit(self, group: _Group) -> None:
        """Admits a group's calls, or refuses them all.

        The first group holds every case's first call, so a run that is too large makes none.
        """
        self.budget.release(group.stand_ins)
        if not group.calls:
            return
        plan = {call.request.key: call.request for call in group.calls}
        for call in group.calls:
            plan |= call.follow_ups
        if self.options.dry_run:
            self.planned |= plan
        if refusal := self._stopped or self._refusal(plan.values()):
            for call in group.calls:
                call.refuse(refusal)
        else:
            self.budget.reserve(plan.values())
            self._admitted += group.calls
            self._shows_progress = True

    def _refusal(self, plan: Collection[Request]) -> Reason | None:
        routes = (self.access.route(request.endpoint) for request in plan)
        refusal = next((Reason(each.code, each.problem) for each in routes if each.problem), None)
        if refusal is None and (too_much := self.budget.refusal(plan)):
            # Every refusal has its own count, and the user needs only one message.
            self._first_refusal = self._first_refusal or Reason(Code.OVER_BUDGET, too_much)
            refusal = self._first_refusal
        if not self._has_begun:
            self._stopped = refusal
        return refusal

    def _send(self, call: _Call) -> None:
        if reason := self._stopped or self._outage_of(call.request).reason:
            self._release(call)
            call.refuse(reason)
        elif not (self.options.store and self.cache.store.keeps_replies):
            self._start(call)
        elif call.fresh:
            self.cache.claim(call.request)  # others may still use its reply
            self._start(call)
        elif not self.cache.claim(call.request):
            self._waiting.append(call)
        elif reply := self.cache.reply_of_another_run(call.request):
            self._release(call)
            call.reply.set(reply)
        else:
            self._start(call)

    def _start(self, call: _Call) -> None:
        def post(answer: CallResult) -> None:
            keep = partial(self._keep_if_usable, call.request, answer)
            self.inbox.post(partial(self._deliver, call, answer), if_interrupted=keep)

        if self._client is None:
            self._client, self._first_sent = self._connect(self.options), call.request
        self._client.start(call.request, self.access.route(call.request.endpoint), post)
        self._running += 1
        self.budget.begin(call.request)

    def _release(self, call: _Call) -> None:
        self.budget.release([call.request.key])
        self._group.stand_ins += call.follow_ups
        self.cache.release(call.request)

    def _deliver(self, call: _Call, answer: CallResult) -> None:
        try:
            reply = self._keep(call.request, answer)
        except NoReply as error:
            self._release(call)
            if isinstance(error, Unclear):  # so that it can be made again
                del self._calls[call.request.key]
            call.reply.fail(error)
        else:
            self._release(call)
            call.reply.set(reply)

    def _keep_if_usable(self, request: Request, answer: CallResult) -> None:
        with suppress(NoReply):
            self._keep(request, answer)

    def _keep(self, request: Request, answer: CallResult) -> Reply:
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
            self.cache.put(request, reply, answer.seconds)
            if self.options.on_reply:
                self.options.on_reply(request, reply)
        return reply
