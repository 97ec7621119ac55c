"""Says how far to trust a server or an object that has already answered another case.

It may remember that case, and to start it for every case would be slow. So it is kept while it
asks only for what a new process has asked for, which is all that is ever stored.
"""

import json
from collections import Counter
from collections.abc import Callable

from promptreg.checks.case import Case
from promptreg.extensions.apps.attempt import Attempt
from promptreg.extensions.apps.workers import Worker
from promptreg.replies.replies import Stores
from promptreg.replies.request import Request

# Offline, after this many misses that a new process made too, the recordings are simply outdated.
_MISSES_TO_CONFIRM = 5


class Reuse:
    def __init__(self, *, is_offline: bool) -> None:
        self._is_offline, self._misses = is_offline, 0
        # By case, what a new process has asked. Another sample may ask the same of the model.
        self._asked_when_new: set[tuple[str, int]] = set()
        self._works_late = self._has_asked = False
        self._at_start: set[str] = set()
        # By case and sample, the number of its own model calls in the recordings.
        self._recorded: Counter[tuple[str, int]] | None = None

    def may_call(self, worker: Worker, case: Case, request: Request) -> bool:
        is_known = _mark(case, request) in self._asked_when_new
        return not worker.is_suspect or is_known or self._is_outdated

    def doubts(self, attempt: Attempt, worker: Worker, case: Case) -> bool:
        """Whether an earlier case may be why it failed, asked nothing or asked something new."""
        if attempt.problem:
            return attempt.was_suspect and not self._is_outdated
        if attempt.ending.failure:
            return attempt.was_suspect
        if attempt.was_suspect:
            return not (attempt.steps or case.allow_no_call)
        # A function may answer from a cache of its own, even after it has embedded the question.
        may_have_cached = worker.is_used and self._has_asked
        return may_have_cached and not (attempt.asked_model or case.allow_no_call)

    def note(self, attempt: Attempt, worker: Worker, case: Case) -> None:
        self._works_late |= attempt.worked_late
        self._has_asked |= attempt.asked_model
        if worker.may_remember and not attempt.was_suspect:
            self._misses += bool(attempt.problem)
            self._asked_when_new.update(_mark(case, each) for each in attempt.requests.values())
            if not attempt.at_start <= self._at_start:
                self._at_start, self._recorded = self._at_start | attempt.at_start, None

    def calls_to_await(
        self, worker: Worker, case: Case, sample: int, stores: Stores
    ) -> Callable[[], int | None]:
        """Returns what tells how many model calls a server will make in all, or None if unknown.

        It may go on after it has answered, and those calls must not count for the next case.
        """
        if self._recorded is None and stores.recordings and worker.may_remember:
            lines = (e for e in stores.recordings[0]().lines if e.key not in self._at_start)
            self._recorded = Counter((e.case, e.sample) for e in lines if e.role == "model")
        count = self._recorded[case.id, sample] if self._recorded else 0
        return lambda: count if worker.is_suspect and not self._works_late else None

    @property
    def _is_outdated(self) -> bool:
        return self._is_offline and self._misses >= _MISSES_TO_CONFIRM


def _mark(case: Case, request: Request) -> tuple[str, int]:
    return case.id, hash(json.dumps(request.keyed, default=str))
