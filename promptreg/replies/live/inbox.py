"""Lets other threads hand work to the one that runs the coroutines."""

from collections.abc import Callable
from functools import partial
from queue import Empty, SimpleQueue
from threading import Thread
from typing import TypeVar

from promptreg.replies.tasks import Future

T = TypeVar("T")


class Inbox:
    def __init__(self) -> None:
        # Threads whose result is still to come.
        self.expected = 0
        self._posted: SimpleQueue[Callable[[], object]] = SimpleQueue()

    def post(self, action: Callable[[], object]) -> None:
        """From any thread."""
        self._posted.put(action)

    def in_thread(self, work: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()

        def finish(settle: Callable[[], None]) -> None:
            self.expected -= 1
            settle()

        def run() -> None:
            try:
                settle = partial(future.set, work())
            except Exception as error:
                settle = partial(future.fail, error)
            self.post(partial(finish, settle))

        self.expected += 1
        Thread(target=run, daemon=True).start()
        return future

    def take(self, seconds: float | None) -> None:
        """Does the next thing that is posted within that time."""
        try:
            action = self._posted.get(timeout=seconds)
        except Empty:
            return
        action()
