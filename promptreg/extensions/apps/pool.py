"""The workers of one application. Another is started only while the others wait for the model."""

from collections import deque
from collections.abc import Callable

from promptreg.extensions.apps.network.doors import Incoming, Listener
from promptreg.extensions.apps.protocols.exchange import Exchange, Response
from promptreg.extensions.apps.workers import Worker
from promptreg.replies.tasks import Future

# It is also told whether the worker needs an export to itself.
MakeWorker = Callable[[Listener, bool], Worker]


class Slot:
    """A worker and its address. A library reads that once, so it names a worker and not a case."""

    def __init__(self, make_worker: MakeWorker, *, is_alone: bool) -> None:
        self.listener: Listener | None = None
        self.worker = make_worker(self._listen, is_alone)
        # The listener whose run has named its own folder to the model.
        self._named_folder: Listener | None = None

    def _listen(self, incoming: Incoming) -> Response:
        listener = self.listener
        if listener is None:
            return Exchange.refusal(incoming.path, "promptreg: no case is running")
        paths = self.worker.paths
        body = incoming.body and paths.json_to_checkout(incoming.body)
        if body != incoming.body:
            self._named_folder = listener
        response = listener(incoming._replace(body=body))
        if self._named_folder is listener:
            return response._replace(body=paths.json_to_export(response.body))
        return response


class Pool:
    def __init__(
        self, make_worker: MakeWorker, most_computing: int, most: int, *, is_apart: bool
    ) -> None:
        """Starts empty, and grows until `most_computing` workers compute, or there are `most`."""
        self._make_worker, self._most_computing, self._most = make_worker, most_computing, most
        self._size = 0
        self._idle: list[Slot] = []
        self._waiting_for_model = 0
        self._queue: deque[Future[Slot]] = deque()
        self._granting = False
        self._is_apart, self._is_draining = is_apart, False

    def keep_apart(self) -> None:
        """Gives each new worker an export of its own. They share one until one writes to it."""
        if not self._is_apart:
            self._is_apart = self._is_draining = True

    def take(self) -> Future[Slot]:
        slot: Future[Slot] = Future()
        self._queue.append(slot)
        self._grant()
        return slot

    def give_back(self, slot: Slot) -> None:
        self._idle.append(slot)
        self._grant()

    def note_waiting(self, is_waiting: bool) -> None:
        self._waiting_for_model += 1 if is_waiting else -1
        self._grant()

    def _grant(self) -> None:
        if self._granting:
            return  # a case that the loop below resumed has finished without waiting
        self._granting = True
        while self._queue and self._drained() and (self._idle or self._may_grow):
            if not self._idle:
                self._idle.append(Slot(self._make_worker, is_alone=self._is_apart))
                self._size += 1
            self._queue.popleft().set(self._idle.pop())
        self._granting = False

    def _drained(self) -> bool:
        """Ends the workers that shared an export, once the last of them is back."""
        if self._is_draining and len(self._idle) == self._size:
            self._most = min(self._most, self._idle[0].worker.export.most_copies)
            for slot in self._idle:
                slot.worker.close()
            self._idle, self._size, self._is_draining = [], 0, False
        return not self._is_draining

    @property
    def _may_grow(self) -> bool:
        computing = self._size - self._waiting_for_model
        return self._size < self._most and computing < self._most_computing
