"""How many requests one server gets at once, found from how it answers."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from promptreg.replies.live.calls import TryAgain

# With each answer, so that one bad moment does not slow the rest of a long run.
_GROWTH = 0.25


class Pace:
    def __init__(self, ceiling: int) -> None:
        # The calls that have begun and not ended, whether or not a request of theirs is out.
        self.calls = 0
        self.answers = 0
        self.answered_at = float("-inf")
        self._ceiling = ceiling
        self._level: float = ceiling
        # A request keeps its place until it ends. A lower level is reached by taking free ones.
        self._places = ceiling
        self._free = asyncio.Semaphore(ceiling)
        self._out = 0
        self._slowdowns = 0

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[bool]:
        """Waits for a place, and yields whether other requests are out.

        Requests that fail together halve the level once: only one sent since then does so again.
        """
        await self._free.acquire()
        while self._places > self._level:
            self._places -= 1
            await self._free.acquire()
        slowdowns = self._slowdowns
        self._out += 1
        try:
            yield self._out > 1
        except (TryAgain, asyncio.CancelledError) as failure:  # a time-out cancels the request
            is_busy = failure.busy if isinstance(failure, TryAgain) else True
            if is_busy and slowdowns == self._slowdowns:
                self._slowdowns += 1
                self._level = max(1, self._level / 2)
            raise
        else:
            self.answers += 1
            self.answered_at = asyncio.get_running_loop().time()
            self._level = min(self._ceiling, self._level + _GROWTH)
            if self._level >= self._places + 1:
                self._places += 1
                self._free.release()
        finally:
            self._out -= 1
            self._free.release()

    def start_over(self) -> None:
        """Goes on with one request, which tells a swamped server from a dead one."""
        self._level = 1
