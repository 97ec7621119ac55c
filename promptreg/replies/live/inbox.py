"""The one queue on which a run waits. All that happens in another thread is posted to it."""

from collections import deque
from collections.abc import Callable
from functools import partial
from threading import Semaphore, Thread
from typing import Any, Protocol, TypeVar

from promptreg.replies.tasks import Future

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)
Action = Callable[[], object]


class Inbox:
    def __init__(self) -> None:
        # Threads whose result is still to come.
        self.expected = 0
        self._posted: deque[tuple[Action, Action | None]] = deque()
        self._unread = Semaphore(0)

    def post(self, action: Action, *, if_interrupted: Action | None = None) -> None:
        """Has the thread that runs the coroutines do it. Any thread may call this."""
        self._posted.append((action, if_interrupted))
        self._unread.release()

    def take(self, seconds: float | None) -> None:
        """Does the next thing that is posted within that time."""
        if self._unread.acquire(timeout=seconds) and self._posted:
            action, _ = self._posted.popleft()
            action()

    def salvage(self) -> None:
        """Does `if_interrupted` in place of each action that has one, and leaves the others."""
        for _ in range(len(self._posted)):
            action, instead = self._posted.popleft()
            if instead:
                instead()
            else:
                self._posted.append((action, None))

    def in_thread(self, work: Callable[[], T], future: Future[T] | None = None) -> Future[T]:
        """Starts the work, and returns the future that gets its result."""
        result = future or Future()

        def finish(hand_over: Action) -> None:
            self.expected -= 1
            hand_over()

        def run() -> None:
            try:
                hand_over = partial(result.set, work())
            except Exception as error:
                hand_over = partial(result.fail, error)
            self.post(partial(finish, hand_over))

        self.expected += 1
        Thread(target=run, daemon=True).start()
        return result


class Chore(Protocol[T_co]):
    """Work on this machine that takes long, such as a `python` check."""

    def run(self) -> T_co: ...

    def stop(self) -> None:
        """Ends it early. This is called from another thread, perhaps before `run` has begun."""


class Chores:
    """Runs each in a thread, a few at a time, in the order in which they came."""

    def __init__(self, inbox: Inbox, at_once: int) -> None:
        self._inbox, self._at_once = inbox, at_once
        self._queued: deque[tuple[Chore[Any], Future[Any]]] = deque()
        self._running: list[Chore[Any]] = []

    def start(self, chore: Chore[T]) -> Future[T]:
        future: Future[T] = Future()
        future.when_done(partial(self._finish, chore))
        self._queued.append((chore, future))
        self._start_next()
        return future

    def stop(self) -> None:
        self._queued.clear()
        for chore in self._running:
            chore.stop()

    def _finish(self, chore: Chore[Any]) -> None:
        self._running.remove(chore)
        self._start_next()

    def _start_next(self) -> None:
        if self._queued and len(self._running) < self._at_once:
            chore, future = self._queued.popleft()
            self._running.append(chore)
            self._inbox.in_thread(chore.run, future)
