"""Shows that calls are under way."""

import sys
import time
from contextlib import suppress

_SECONDS_BETWEEN_LOG_LINES = 15


class ProgressLine:
    def __init__(self, *, is_under_pre_commit: bool) -> None:
        self._is_under_pre_commit = is_under_pre_commit
        self._last_logged = time.monotonic()

    def __call__(self, done: int, total: int) -> None:
        line = f"promptreg: {done} of {total} calls" if done < total else ""
        if self._is_under_pre_commit:
            _show_beside_runner(f" {done}/{total}" if line else "")
        elif sys.stderr.isatty():
            print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)
        elif line and time.monotonic() - self._last_logged > _SECONDS_BETWEEN_LOG_LINES:
            self._last_logged = time.monotonic()
            print(line, file=sys.stderr, flush=True)

    def waiting(self, host: str, seconds: float) -> None:
        if self._is_under_pre_commit:
            _show_beside_runner(f" waiting {seconds:.0f} s")
        clear = "\r\x1b[K" if sys.stderr.isatty() else ""
        line = f"promptreg: waiting {seconds:.0f} s, as {host} asks"
        print(f"{clear}{line}\n", end="", file=sys.stderr, flush=True)


def _show_beside_runner(text: str) -> None:
    # The runner holds our output back until the end. Its own unfinished line is on the screen, so
    # the cursor is saved and restored around ours.
    with (
        suppress(OSError),
        open("CONOUT$" if sys.platform == "win32" else "/dev/tty", "w") as terminal,
    ):
        terminal.write(f"\x1b7\x1b[K{text}\x1b8")
