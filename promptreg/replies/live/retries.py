"""When a failed attempt is made again, and when the call is given up."""

import email.utils
import random
import time
from collections.abc import Mapping
from dataclasses import dataclass

from promptreg.replies.live.calls import Answer

_ATTEMPTS = 9
_ATTEMPTS_TO_CONNECT = 3
_FIRST_BACKOFF = 0.25
_LONGEST_BACKOFF = 8
# Most rate limits are by the minute.
_LONGEST_PAUSE = 120


class TryAgain(Exception):
    def __init__(self, problem: str, pause: float = 0, *, connected: bool = True) -> None:
        super().__init__(problem)
        # The seconds that the server asks us to wait.
        self.pause = pause
        self.connected = connected


@dataclass
class Retries:
    """Those of one call. A pause that the server asks for does not come out of `timeout`."""

    timeout: float
    deadline: float
    _failures: int = 0
    # The sum of the pauses since the server last answered any call.
    _paused: float = 0

    def after(self, failure: TryAgain, now: float, *, others_answered: bool) -> float | Answer:
        """The seconds until the next attempt, or the answer with which the call ends."""
        self._failures += 1
        self._paused = failure.pause + (0 if others_answered else self._paused)
        self.deadline += failure.pause
        backoff = min(_FIRST_BACKOFF * 2 ** (self._failures - 1), _LONGEST_BACKOFF)
        wait: float = max(failure.pause, backoff * random.uniform(0.5, 1))
        longest = max(_LONGEST_PAUSE, self.timeout)
        asked = f" (it asks to wait {failure.pause:.0f} s)" if failure.pause > 1 else ""
        given_up = Answer(problem=f"{failure}{asked}", ends_run=not failure.connected, gave_up=True)
        if failure.pause > longest:
            return given_up
        if self._paused > 2 * longest:
            # The limit does not lift, and every other call would wait as long.
            return given_up._replace(ends_run=True)
        attempts = _ATTEMPTS if failure.connected else _ATTEMPTS_TO_CONNECT
        return given_up if self._failures >= attempts or now + wait >= self.deadline else wait


def pause_in_headers(headers: Mapping[str, str]) -> float:
    try:
        if "retry-after-ms" in headers:
            return max(0, float(headers["retry-after-ms"]) / 1000)
        wait = headers.get("retry-after", "0")
        if ":" in wait:
            return max(0, email.utils.parsedate_to_datetime(wait).timestamp() - time.time())
        return max(0, float(wait))
    except (ValueError, OverflowError):
        return 0
