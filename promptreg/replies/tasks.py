"""Runs coroutines in a fixed order, so that the scheduler knows when all of them are waiting.

A task runs at once, until it awaits a future that is not done. Setting that future resumes it.
So work whose replies are all stored never waits, and needs neither asyncio nor a thread.
"""

from collections.abc import Awaitable, Callable, Generator, Iterable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Future(Generic[T]):
    __slots__ = ("_error", "_value", "_waiters", "done")
    _value: T

    def __init__(self) -> None:
        self.done = False
        self._error: Exception | None = None
        self._waiters: list[Callable[[], None]] = []

    def __await__(self) -> Generator["Future[Any]", None, T]:
        if not self.done:
            yield self
        return self.result()

    def result(self) -> T:
        if self._error:
            raise self._error
        return self._value

    def when_done(self, action: Callable[[], None]) -> None:
        """Has `action` called when the future is done. It must not be done yet."""
        self._waiters.append(action)

    def set(self, value: T) -> None:
        self._value = value
        self._finish()

    def fail(self, error: Exception) -> None:
        self._error = error
        self._finish()

    def _finish(self) -> None:
        self.done = True
        waiters, self._waiters = self._waiters, []
        for resume in waiters:
            resume()


class Task(Future[T]):
    __slots__ = ("_steps",)

    def __init__(self, work: Awaitable[T]) -> None:
        super().__init__()
        self._steps = work.__await__()
        self._resume()

    def _resume(self) -> None:
        try:
            awaited: Future[Any] = next(self._steps)
        except StopIteration as end:
            value = end.value
        except Exception as error:
            return self.fail(error)
        else:
            return awaited.when_done(self._resume)
        # Outside the `except`, so that what this resumes has no exception as its context.
        return self.set(value)


async def together(work: Iterable[Awaitable[T]]) -> list[T]:
    """Starts all of it before waiting for any. The results are in the order of `work`."""
    tasks = [Task(each) for each in work]
    return [await task for task in tasks]
