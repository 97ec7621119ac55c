"""The workers of one application. Another is started only while the others wait for the model."""

from collections import Counter, deque
from collections.abc import Callable

from promptreg.extensions.apps.workers import Worker
from promptreg.replies.tasks import Future

# It is told whether the worker needs an export to itself.
MakeWorker = Callable[[bool], Worker]


class Pool:
    def __init__(
        self, make_worker: MakeWorker, most_computing: int, most: int, *, is_apart: bool
    ) -> None:
        """Starts empty, and grows until `most_computing` workers compute, or there are `most`."""
        self._make_worker, self._most_computing, self._most = make_worker, most_computing, most
        self._size = 0
        self._idle: list[Worker] = []
        # By run, how many replies it waits for.
        self._waiting: Counter[object] = Counter()
        self._queue: deque[Future[Worker]] = deque()
        self._granting = False
        self._is_apart, self._is_draining = is_apart, False

    def keep_apart(self) -> None:
        """Gives each new worker an export of its own. They share one until one writes to it."""
        if not self._is_apart:
            self._is_apart = self._is_draining = True

    def take(self) -> Future[Worker]:
        worker: Future[Worker] = Future()
        self._queue.append(worker)
        self._grant()
        return worker

    def give_back(self, worker: Worker) -> None:
        self._idle.append(worker)
        self._grant()

    def note_waiting(self, run: object, change: int) -> None:
        self._waiting += Counter({run: change})
        self._grant()

    def _grant(self) -> None:
        if self._granting:
            return  # a case that the loop below resumed has finished without waiting
        self._granting = True
        while self._queue and self._drained() and (self._idle or self._may_grow):
            if not self._idle:
                self._idle.append(self._make_worker(self._is_apart))
                self._size += 1
            self._queue.popleft().set(self._idle.pop())
        self._granting = False

    def _drained(self) -> bool:
        """Ends the workers that shared an export, once the last of them is back."""
        if self._is_draining and len(self._idle) == self._size:
            self._most = min(self._most, self._idle[0].export.most_copies)
            for worker in self._idle:
                worker.close()
            self._idle, self._size, self._is_draining = [], 0, False
        return not self._is_draining

    @property
    def _may_grow(self) -> bool:
        computing = self._size - len(self._waiting)
        return self._size < self._most and computing < self._most_computing
