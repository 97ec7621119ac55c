"""An application as the subject of a case."""

import json
import re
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
from promptreg.protocols.keyed import Mask
from promptreg.reasons import Code
from promptreg.replies.replies import Replies
from promptreg.replies.reply import NoReply, Reply
from promptreg.replies.request import Request
from promptreg.replies.scheduler import Scheduler
from promptreg.replies.tasks import Task
from promptreg.run import app_warnings
from promptreg.snapshot.snapshot import Snapshot

# Past this, an application that hangs would take its `timeout` once more for every case.
_TIMEOUTS_IN_A_ROW = 5
# How many cases with a missing reply are run again, to see whether their requests vary.
_MISSES_LOOKED_INTO = 5
_NOT_FOUND = re.compile("No module named|Cannot find module|No such file|cannot import name")


def _stated_by(case: Case) -> str:
    checked = [check.as_data() for check in case.checks]
    return json.dumps([case.vars, checked], ensure_ascii=False, default=str)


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
        self._varies = self._has_asked = self._goes_around = False
        # Two runs in a row made different requests, so no recording could ever be replayed.
        self.is_unrepeatable = False
        self._unwatched: set[str] = set()

    async def run(self, case: Case, sample: int, replies: Replies) -> Transcript:
        while True:
            asker = _Asker(replies, self._pool.note_waiting)
            slot = await self._pool.take()
            try:
                attempt = await self._attempt(slot, case, sample, asker.get)
                if self._may_have_remembered(case, attempt):
                    slot.worker.stop()
                    attempt = await self._attempt(slot, case, sample, asker.get)
                    self._goes_around = not attempt.requests
                if sample == 0 and self._may_vary(attempt, asker):
                    await self._look_for_variation(slot, case, attempt)
            finally:
                self._pool.give_back(slot)
            if asker.permit is None:
                transcript = transcript_of(attempt, self._app, case, self._host.real_keys)
                return self._with_hint(transcript)
            await asker.permit

    async def _attempt(
        self, slot: Slot, case: Case, sample: int, get: Callable[[Request], Awaitable[Reply]]
    ) -> Attempt:
        if self._failed_import:
            return self._failed_import
        if self._timeouts >= _TIMEOUTS_IN_A_ROW:
            raise NoReply(f"{self._app.prompt} ran out of time in {self._timeouts} cases in a row")
        declared = self._app.declaration
        masks = [Mask(pattern, _stated_by(case)) for pattern in declared.mask]
        exchange = Exchange(declared.upstream or {}, masks, sample)
        seconds = declared.timeout or self._scheduler.options.timeout
        attempt = Attempt(exchange, get, seconds, self._host.real_keys)
        await attempt.run(slot, self._host.inbox, case.vars)
        ending = attempt.ending
        if not attempt.problem:
            self._timeouts = self._timeouts + 1 if ending.timed_out else 0
            if ending.at_start and ending.failure and not attempt.requests:
                self._failed_import = attempt
        self._has_asked |= bool(attempt.requests)
        self._require_own_code(attempt)
        self._warn(case, attempt)
        return attempt

    def _may_have_remembered(self, case: Case, attempt: Attempt) -> bool:
        """A function with a cache of its own asks nothing the second time. A new process will."""
        is_silent = not (attempt.requests or attempt.problem or attempt.ending.failure)
        is_kept = bool(self._app.declaration.call) and self._has_asked
        return is_silent and is_kept and not (case.allow_no_call or self._goes_around)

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
        difference = varying.difference(before, after)
        self.is_unrepeatable |= bool(difference)
        found = difference or varying.todays_date(before, case.vars)
        if found and not self._varies:
            self._varies = True
            self._scheduler.warn(
                f"the requests of {self._app.prompt} differ between runs, so their replies cannot "
                f"be used again: in {case.id}, {found}. Add a pattern for that part to `mask` at "
                f"{self._app.place}, or make it the same in every run"
            )

    def _warn(self, case: Case, attempt: Attempt) -> None:
        app, files_read = self._app, attempt.ending.files_read or ()
        if paths := app_warnings.unwatched_files(app, files_read) - self._unwatched:
            self._unwatched |= paths
            self._scheduler.warn(app_warnings.about_unwatched(app, paths))
        for warning in app_warnings.about_misspelt_tools(app, case, attempt.requests.values()):
            self._scheduler.warn(warning)

    def _require_own_code(self, attempt: Attempt) -> None:
        was_redirected = attempt.ending.files_read is not None or attempt.ending.timed_out
        if attempt.may_be_python and self._host.must_redirect(self._app) and not was_redirected:
            raise NoReply(
                f"the command of {self._app.prompt} starts Python without promptreg's PYTHONPATH, "
                "so the editable install may give it the work tree and not the code being checked. "
                "Add to the variable, as in `PYTHONPATH=src:$PYTHONPATH`, and leave out -I and -E"
            )

    def _with_hint(self, transcript: Transcript) -> Transcript:
        is_staged = isinstance(self._app.source, Snapshot) and self._app.source.kind == "index"
        lacks_file = _NOT_FOUND.search(transcript.standard_error)
        if lacks_file and is_staged and self._host.is_exported(self._app):
            hint = "(the staged files were run, so a new file needs `git add`)"
            return transcript._replace(failure=f"{transcript.failure} {hint}")
        return transcript
