"""An application as the subject of a case."""

import json
import re
import time
from functools import cached_property, partial
from pathlib import Path

from promptreg.checks.case import Case
from promptreg.checks.transcript import Transcript
from promptreg.extensions.apps import varying, warnings
from promptreg.extensions.apps.app import App
from promptreg.extensions.apps.attempt import Attempt, Get
from promptreg.extensions.apps.attempt_replies import AttemptReplies
from promptreg.extensions.apps.fixed_text import FixedText
from promptreg.extensions.apps.host import Host
from promptreg.extensions.apps.network.credentials import Credentials
from promptreg.extensions.apps.network.onward import Onward
from promptreg.extensions.apps.outcome import transcript_of
from promptreg.extensions.apps.protocols import recorded
from promptreg.extensions.apps.protocols.exchange import Exchange
from promptreg.extensions.apps.protocols.keyed import Mask
from promptreg.extensions.apps.protocols.stand_ins import StandIns
from promptreg.extensions.apps.reuse import Reuse
from promptreg.extensions.apps.workers import Worker
from promptreg.reasons import Code
from promptreg.replies.live.scheduler import Scheduler
from promptreg.replies.replies import Replies, Stores
from promptreg.replies.reply import NoReply, Reply
from promptreg.replies.request import Request
from promptreg.snapshot.states import WorkTree

# Past this, an application that hangs would take its `timeout` once more for every case.
_TIMEOUTS_IN_A_ROW = 5
# How many cases with a missing reply are run again, to see whether their requests vary.
_MISSES_TO_RERUN = 5
_MISSES = (Code.OFFLINE, Code.KEY_MISSING)
_HANGS_UP = (
    "{} stops waiting for a live call, and asks for something else when it is run again. Give its "
    "client a longer time-out, or add a `mask` for the part of its request that varies"
)
_NOT_FOUND = re.compile(
    "No module named|Cannot find module|No such file|cannot import name|not found|ENOENT"
)


class _Disturbed(Exception):
    """The run may have read what another wrote. It is done again in an export of its own."""


def _stated_by(case: Case) -> str:
    """Returns what the case itself says, which is neither masked nor hidden."""
    checked = [check.as_data() for check in case.all_checks]
    said = [case.vars, checked, *case.history, *(turn.input for turn in case.then)]
    return json.dumps(said, ensure_ascii=False, default=str)


def _as_in(earlier: Attempt) -> Get:
    """Answers only what an earlier attempt asked, and so makes no call."""

    async def get(request: Request) -> Reply:
        if request.key not in earlier.replies:
            raise NoReply("no stored reply", Code.NOT_STORED)
        return earlier.replies[request.key]

    return get


class AppSubject:
    def __init__(self, app: App, host: Host, scheduler: Scheduler) -> None:
        """Gets the application's pool of workers, or raises NoReply."""
        self._app, self._host, self._scheduler = app, host, scheduler
        self._pool, self._export, self._must_redirect = host.pool_for(app)
        self._fixed_text = FixedText(self._export.root, app.watched)
        self._snapshot = app.snapshot
        self._differences: set[str] = set()
        self._reuse = Reuse(is_offline=scheduler.options.offline)
        # Every later case gets this attempt as its own.
        self._failed_import: Attempt | None = None
        self._timeouts = self._misses = 0
        self._has_rerun = self._warned_of_variation = self._warned_of_forgetting = False
        # Two runs in a row made different requests, so no recording could ever be replayed.
        self.is_unrepeatable = False
        self._unwatched: set[str] = set()
        # Of the samples that are running together: how many, since when, and what they were told.
        self._under_way, self._since = 0, 0.0
        self._heard: list[str] = []

    async def run(self, case: Case, sample: int, replies: Replies) -> Transcript:
        """Runs a sample. With no cover on the checkout, the last of a group looks for writes."""
        if not self._under_way:
            self._since, self._heard = time.time(), []
        self._under_way += 1
        try:
            transcript = await self._run(case, sample, replies)
        finally:
            self._under_way -= 1
        if not self._warned_of_forgetting and warnings.forgets(case, transcript):
            self._warned_of_forgetting = True
            self._scheduler.warn(warnings.about_forgetting(self._app, case))
        if not (self._export.covers_checkout or sample):
            self._heard += (_stated_by(case), *(reply.payload for _, reply in transcript.calls))
        if self._heard and not self._under_way:
            texts = (self._app.declaration.command, self._fixed_text.text, *self._heard)
            self._export.require_no_escape("\n".join(texts), self._since)
        return transcript

    async def _run(self, case: Case, sample: int, replies: Replies) -> Transcript:
        stores = replies.stores
        while True:
            worker = await self._pool.take()
            may_call = partial(self._reuse.may_call, worker, case)
            source = AttemptReplies(replies, self._host.web, self._pool.note_waiting, may_call)
            try:
                attempt = await self._attempt(worker, case, sample, source.get, stores)
                while (key := attempt.abandoned) and not attempt.problem:
                    attempt = await self._attempt(worker, case, sample, source.get, stores)
                    if attempt.abandoned and key not in attempt.requests:
                        attempt.problem = NoReply(_HANGS_UP.format(self._app.prompt))
                await self._look_for_memory(worker, case, sample, attempt, stores)
                if sample == 0 and self._may_vary(attempt, source):
                    await self._look_for_variation(worker, case, attempt, stores)
            except _Disturbed:
                self._pool.keep_apart()
                if source.permit is None:
                    continue
            finally:
                self._pool.give_back(worker)
            if source.permit is None:
                if sample == 0 and attempt.problem and attempt.problem.code in _MISSES:
                    self._explain_miss(case, attempt, stores)
                return self._for_graders(self.transcript(attempt, case), case, stores)
            await source.permit

    async def run_afresh(self, case: Case, replies: Replies, get: Get | None) -> Attempt:
        """Runs the case once in a new process. Its replies come from `get`, if that is given."""
        while True:
            worker = await self._pool.take()
            source = AttemptReplies(replies, self._host.web, self._pool.note_waiting, bool)
            try:
                worker.stop()
                return await self._run_once(worker, case, 0, get or source.get, replies.stores)
            except _Disturbed:
                self._pool.keep_apart()
            finally:
                self._pool.give_back(worker)

    def transcript(self, attempt: Attempt, case: Case) -> Transcript:
        """Raises NoReply if the attempt cannot count."""
        secrets = self._scheduler.access.secrets.without_those_in(_stated_by(case))
        return self._with_hint(transcript_of(attempt, self._app, case, secrets))

    async def _attempt(
        self, worker: Worker, case: Case, sample: int, get: Get, stores: Stores
    ) -> Attempt:
        attempt = await self._run_once(worker, case, sample, get, stores)
        if self._reuse.doubts(attempt, worker, case):
            worker.stop()
            attempt = await self._run_once(worker, case, sample, get, stores)
        return attempt

    async def _look_for_memory(
        self, worker: Worker, case: Case, sample: int, first: Attempt, stores: Stores
    ) -> None:
        """Repeats a worker's first case, to see whether only a new process does the same."""
        if not worker.may_remember or worker.remembers is not None:
            return
        if first.problem or first.ending.failure or first.was_suspect:
            return

        async def does_the_same() -> bool:
            again = await self._run_once(worker, case, sample, _as_in(first), stores)
            return (again.steps, again.said) == (first.steps, first.said)

        if await does_the_same():
            worker.remembers = False
        else:
            worker.stop()
            worker.remembers = await does_the_same()
            worker.stop()

    async def _run_once(
        self, worker: Worker, case: Case, sample: int, get: Get, stores: Stores
    ) -> Attempt:
        if self._failed_import:
            return self._failed_import
        if self._timeouts >= _TIMEOUTS_IN_A_ROW:
            raise NoReply(f"{self._app.prompt} ran out of time in {self._timeouts} cases in a row")
        declared, access, stated = self._app.declaration, self._scheduler.access, _stated_by(case)
        masks = [Mask(pattern, stated) for pattern in declared.mask]
        secrets = access.secrets.without_those_in(stated)
        credentials = Credentials(secrets, declared.env or {}, access.variables, stated)
        upstream, stand_ins = declared.upstream or {}, self._stand_ins(case)
        exchange = Exchange(upstream, masks, sample, credentials.secrets, stand_ins, stores)
        seconds = declared.timeout or self._scheduler.options.timeout
        onward = Onward(declared, access, credentials, expects_403="403" in case.tags)
        attempt = Attempt(exchange, onward, get, seconds)
        awaited = self._reuse.calls_to_await(worker, case, sample, stores)
        await attempt.run(
            worker, self._scheduler.inbox, case, awaited if declared.serve else lambda: 0
        )
        self._reuse.note(attempt, worker, case)
        ending, door = attempt.ending, worker.door
        attempt.refused = door.take_refused()
        if attempt.refused and not (attempt.problem or attempt.abandoned):
            attempt.problem = NoReply(warnings.about_refused(self._app, attempt.refused))
        if ending.was_disturbed:
            raise _Disturbed
        if not attempt.problem:
            self._timeouts = self._timeouts + 1 if ending.timed_out else 0
            if ending.at_start and ending.failure and not attempt.requests:
                self._failed_import = attempt
        self._require_own_code(attempt)
        if paths := warnings.unwatched_files(self._app, ending.files_read or ()) - self._unwatched:
            self._unwatched |= paths
            self._scheduler.warn(warnings.about_unwatched(self._app, paths))
        requests = attempt.requests.values()
        for warning in (
            *warnings.about_misspelt_tools(self._app, case, requests),
            *warnings.about_network(self._app, door, requests, exchange.withheld),
        ):
            self._scheduler.warn(warning)
        return attempt

    def _stand_ins(self, case: Case, stored: str = "") -> StandIns:
        checkout = str(self._snapshot.repository.root)
        return StandIns(checkout, _stated_by(case), self._fixed_text.holds, stored)

    def _for_graders(self, transcript: Transcript, case: Case, stores: Stores) -> Transcript:
        def portable(request: Request) -> Request:
            stored = "\n".join(f"{reply.text}\n{reply.payload}" for _, reply in transcript.calls)
            return recorded.portable(self._stand_ins(case, stored), stores, request)

        turns = tuple(each._replace(portable=portable) for each in transcript.turns)
        return transcript._replace(portable=portable, turns=turns)

    def _may_vary(self, attempt: Attempt, source: AttemptReplies) -> bool:
        """Whether to run it again. A run on stored replies alone proves that it does not vary."""
        if self._warned_of_variation or attempt.ending.timed_out:
            return False
        if attempt.problem is None:
            return source.asked_live
        is_miss = attempt.problem.code in _MISSES
        self._misses += is_miss
        return is_miss and self._misses <= _MISSES_TO_RERUN

    async def _look_for_variation(
        self, worker: Worker, case: Case, first: Attempt, stores: Stores
    ) -> None:
        """Runs the case again on the same replies, which makes no call."""
        if not self._has_rerun:
            self._has_rerun = True
            worker.stop()  # what varies may be computed as it is imported
        second = await self._attempt(worker, case, 0, _as_in(first), stores)
        before, after = first.requests.values(), second.requests.values()
        found = varying.difference(before, after)
        self.is_unrepeatable |= bool(found)
        if found and not self._warned_of_variation:
            self._warned_of_variation = True
            self._scheduler.warn(
                f"the requests of {self._app.prompt} differ between runs, so their replies cannot "
                f"be used again: in {case.id}, {found}. Add a pattern for that part to `mask` at "
                f"{self._app.place}, or make it the same in every run"
                + varying.about_repeats(first.calls)
            )

    def _explain_miss(self, case: Case, attempt: Attempt, stores: Stores) -> None:
        """Says how the request differs from the recorded one, once for each kind of difference."""
        missed = next(
            (e for key, e in attempt.requests.items() if key not in attempt.replies), None
        )
        if not (missed and stores.recordings) or len(self._differences) >= _MISSES_TO_RERUN:
            return
        own = (e for e in stores.recordings[0]().lines if (e.case, e.sample) == (case.id, 0))
        parts, now = recorded.difference(missed, (e for e in own if e.key not in attempt.replies))
        if parts and parts not in self._differences:
            self._differences.add(parts)
            step = 1 + sum(request.is_step for request, _ in attempt.calls)
            self._scheduler.warn(
                f"in step {step} of {case.id}, the request of {self._app.prompt} differs from the "
                f"recorded one in {parts}{now and f': {now}'}{varying.about_repeats(attempt.calls)}"
            )

    def _require_own_code(self, attempt: Attempt) -> None:
        was_redirected = attempt.ending.files_read is not None or attempt.ending.timed_out
        if attempt.may_be_python and self._must_redirect and not was_redirected:
            raise NoReply(
                f"the command of {self._app.prompt} starts Python without promptreg's PYTHONPATH, "
                "so the editable install may give it the work tree and not the code being checked. "
                "Add to the variable, as in `PYTHONPATH=src:$PYTHONPATH`, and leave out -I and -E"
            )

    def _with_hint(self, transcript: Transcript) -> Transcript:
        errors, snapshot = transcript.standard_error, self._snapshot
        if not _NOT_FOUND.search(errors):
            return transcript
        said, hints = set(re.findall(r"[\w-]+", errors)), []
        named = (
            p
            for p in sorted(self._export.built)
            if said & {Path(p).stem.lstrip("."), Path(p).parent.name}
        )
        if built := next(named, None):
            hints.append(
                f"the ignored {built} is left out, as it may be built from other code. Put the "
                "build in the command, or list it under `installed`"
            )
        if snapshot.kind == "index" and self._differs_from_work_tree:
            hints.append("the staged files were run, so a new file needs `git add`")
        if self._app.declaration.files and not built:
            hints.append("of the repository's files, it has only those in `files`")
        hint = f" ({'; '.join(hints)})" if hints else ""
        return transcript._replace(failure=transcript.failure + hint)

    @cached_property
    def _differs_from_work_tree(self) -> bool:
        return bool(WorkTree(self._snapshot.repository).changed_from(self._snapshot))
