"""An application as the subject of a case."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from promptreg.apps import varying
from promptreg.apps.attempt import Attempt
from promptreg.apps.host import Host
from promptreg.apps.outcome import transcript_of
from promptreg.apps.pool import Slot
from promptreg.checks.case import Case
from promptreg.checks.transcript import Transcript
from promptreg.prompts.app import App
from promptreg.protocols.exchange import Exchange
from promptreg.reasons import Code
from promptreg.replies.replies import Replies
from promptreg.replies.reply import NoReply, Reply
from promptreg.replies.request import Request
from promptreg.replies.scheduler import Scheduler
from promptreg.replies.tasks import Task
from promptreg.snapshot.snapshot import Snapshot
from promptreg.wording import some

# Past this, an application that hangs would take its `timeout` once more for every case.
_TIMEOUTS_IN_A_ROW = 5
# How many cases with a missing reply are run again, to see whether their requests vary.
_MISSES_LOOKED_INTO = 5


class _Asker:
    """Gets one attempt's replies, and tells the pool while it waits for the model."""

    def __init__(self, replies: Replies, note_waiting: Callable[[bool], None]) -> None:
        self._replies, self._note_waiting = replies, note_waiting
        self._waiting = 0
        self.asked_live = False
        # A permit to call that did not come at once.
        self.permit: Task[None] | None = None

    async def get(self, request: Request) -> Reply:
        stores = self._replies.stores._replace(permit=self._permit_now)
        own = replace(self._replies, stores=stores)
        reply = Task(own.get(request))
        self._replies.choices = max(self._replies.choices, own.choices)
        if reply.done:
            return reply.result()
        self.asked_live = True
        self._count_waiting(+1)
        try:
            return await reply
        finally:
            self._count_waiting(-1)

    def _count_waiting(self, change: int) -> None:
        before, self._waiting = self._waiting, self._waiting + change
        if bool(before) != bool(self._waiting):
            self._note_waiting(bool(self._waiting))

    async def _permit_now(self) -> None:
        """To wait for it would hold a worker that the cases which have a permit may need."""
        if ask := self._replies.stores.permit:
            permit = Task(ask())
            if not permit.done:
                self.permit = permit
                raise NoReply("this case will be run again")
            permit.result()


class AppSubject:
    def __init__(self, app: App, host: Host, scheduler: Scheduler) -> None:
        """Raises NoReply."""
        self._app, self._host, self._scheduler = app, host, scheduler
        self._pool = host.pool_for(app)
        self._failed_import: Attempt | None = None
        self._timeouts = self._misses = self._reruns = 0
        self._varies = False
        self._unwatched: set[str] = set()

    async def run(self, case: Case, sample: int, replies: Replies) -> Transcript:
        while True:
            asker = _Asker(replies, self._pool.note_waiting)
            slot = await self._pool.take()
            try:
                attempt = await self._attempt(slot, case, sample, asker.get)
                if sample == 0 and self._may_vary(attempt, asker):
                    await self._look_for_variation(slot, case, attempt)
            finally:
                self._pool.give_back(slot)
            if asker.permit is None:
                return transcript_of(attempt, self._app, case, self._host.real_keys)
            await asker.permit

    async def _attempt(
        self, slot: Slot, case: Case, sample: int, get: Callable[[Request], Awaitable[Reply]]
    ) -> Attempt:
        if self._failed_import:
            return self._failed_import
        if self._timeouts >= _TIMEOUTS_IN_A_ROW:
            raise NoReply(f"{self._app.prompt} ran out of time in {self._timeouts} cases in a row")
        declared = self._app.declaration
        exchange = Exchange(declared.upstream or {}, declared.mask, sample)
        attempt = Attempt(exchange, get, declared.timeout or self._scheduler.options.timeout)
        await attempt.run(slot, self._host.inbox, case.vars)
        ending = attempt.ending
        if not attempt.problem:
            self._timeouts = self._timeouts + 1 if ending.timed_out else 0
            if ending.at_start and ending.failure and not attempt.requests:
                self._failed_import = attempt
        self._warn_of_unwatched(ending.imported)
        return attempt

    def _may_vary(self, attempt: Attempt, asker: _Asker) -> bool:
        """Stored replies are proof that it does not."""
        if self._varies or attempt.ending.timed_out:
            return False
        if attempt.problem is None:
            return asker.asked_live
        is_miss = attempt.problem.code in (Code.OFFLINE, Code.KEY_MISSING)
        self._misses += is_miss
        return is_miss and self._misses <= _MISSES_LOOKED_INTO

    async def _look_for_variation(self, slot: Slot, case: Case, first: Attempt) -> None:
        """Runs the case again on the same replies, which makes no call."""

        async def as_before(request: Request) -> Reply:
            if request.key not in first.replies:
                raise NoReply("no stored reply", Code.NOT_STORED)
            return first.replies[request.key]

        self._reruns += 1
        if self._reruns == 1:
            slot.worker.stop()  # what varies may be computed as it is imported
        second = await self._attempt(slot, case, 0, as_before)
        before, after = first.requests.values(), second.requests.values()
        found = varying.difference(before, after) or varying.todays_date(before, case.vars)
        if found and not self._varies:
            self._varies = True
            self._scheduler.warn(
                f"the requests of {self._app.prompt} differ between runs, so their replies cannot "
                f"be used again: in {case.id}, {found}. Add a pattern for that part to `mask` at "
                f"{self._app.place}, or make it the same in every run"
            )

    def _warn_of_unwatched(self, imported: tuple[str, ...]) -> None:
        app, snapshot = self._app, self._app.source
        # In a commit it is too late to mend, and the base may be what the target has mended.
        if not isinstance(snapshot, Snapshot) or snapshot.kind == "commit":
            return
        paths = ({*imported} & snapshot.entries.keys()) - app.watched.keys() - self._unwatched
        if paths:
            self._unwatched |= paths
            self._scheduler.warn(
                f"{app.prompt} imports {some(sorted(paths))}, where an edit would rerun no case. "
                f"Add {'it' if len(paths) == 1 else 'them'} to `files` at {app.place}"
            )
