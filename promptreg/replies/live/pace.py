"""How many requests one server gets at once, found from how it answers."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from promptreg.replies.live.calls import TryAgain

# With each answer, so that one bad moment does not slow the rest of a long run.
_GROWTH = 0.25
# Seconds of nothing but failures. With the longest backoff after them, a hook ends within 20.
_PATIENCE = 8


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
        # When each request that is out was sent, the oldest first.
        self._out: list[float] = []
        self._slowdowns = 0
        self._tried_since: float | None = None
        self._last_failure: TryAgain | None = None

    @property
    def hopeless(self) -> TryAgain | None:
        """Returns how the server fails, if it has done nothing else for a hook's patience."""
        return None if self.answers else self._last_failure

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
        sent = asyncio.get_running_loop().time()
        self._out.append(sent)
        try:
            yield len(self._out) > 1
        except (TryAgain, asyncio.CancelledError) as failure:  # a time-out cancels the request
            if isinstance(failure, TryAgain):
                self._note(failure, sent)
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
            self._out.remove(sent)
            self._free.release()

    def _note(self, failure: TryAgain, sent: float) -> None:
        now = asyncio.get_running_loop().time()
        since = sent if self._tried_since is None else self._tried_since
        self._tried_since = max(since, now + failure.pause) if failure.pause else since
        # The server may be at work on an older request, and turning the others away meanwhile.
        is_oldest = sent == self._out[0]
        next_failure = now + (now - sent)
        if is_oldest and not failure.pause and next_failure > self._tried_since + _PATIENCE:
            self._last_failure = failure

    def start_over(self) -> None:
        """Goes on with one request, which tells a swamped server from a dead one."""
        self._level = 1
