"""The workers of one application. Another is started only while the others wait for the model."""

from collections import deque
from collections.abc import Callable

from promptreg.apps.proxy import Incoming, Listener
from promptreg.apps.workers import Worker
from promptreg.protocols.exchange import Exchange, Response
from promptreg.replies.tasks import Future


class Slot:
    """A library reads its address once, so an address names a worker and not a case."""

    def __init__(self, make_worker: Callable[[Listener], Worker]) -> None:
        self.listener: Listener | None = None
        self.worker = make_worker(self._listen)

    def _listen(self, incoming: Incoming) -> Response:
        listener = self.listener
        if listener is None:
            return Exchange.refusal(incoming.path, "promptreg: no case is running")
        return listener(incoming)


class Pool:
    def __init__(
        self, make_worker: Callable[[Listener], Worker], most_computing: int, most: int
    ) -> None:
        """It grows until `most_computing` workers are computing, or there are `most`."""
        self._make_worker, self._most_computing, self._most = make_worker, most_computing, most
        self._size = 0
        self._idle: list[Slot] = []
        self._waiting_for_model = 0
        self._queue: deque[Future[Slot]] = deque()
        self._granting = False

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
        while self._queue and (self._idle or self._may_grow):
            if not self._idle:
                self._idle.append(Slot(self._make_worker))
                self._size += 1
            self._queue.popleft().set(self._idle.pop())
        self._granting = False

    @property
    def _may_grow(self) -> bool:
        computing = self._size - self._waiting_for_model
        return self._size < self._most and computing < self._most_computing
