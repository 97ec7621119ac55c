"""Shows that calls are under way."""

import sys
import time
from contextlib import suppress

from promptreg.snapshot.hook_context import HookContext

_SECONDS_BETWEEN_LOG_LINES = 60


class ProgressLine:
    """Leaves at most one line in a hook's output, or in any that is captured.

    CI's log is the exception, since a job that prints nothing may be taken to hang.
    """

    def __init__(self, hook: HookContext) -> None:
        self._is_under_pre_commit = hook.is_under_pre_commit
        self._is_brief = hook.is_under_git or not (hook.is_in_ci or sys.stderr.isatty())
        self._has_waited = False
        self._last_logged = time.monotonic()

    def __call__(self, done: int, total: int) -> None:
        line = f"promptreg: {done} of {total} calls" if done < total else ""
        is_due = time.monotonic() - self._last_logged > _SECONDS_BETWEEN_LOG_LINES
        if self._is_under_pre_commit:
            _show_beside_runner(f" {done}/{total}" if line else "")
        elif sys.stderr.isatty():
            print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)
        elif line and is_due and not self._is_brief:
            self._last_logged = time.monotonic()
            print(line, file=sys.stderr, flush=True)

    def waiting(self, host: str, seconds: float) -> None:
        if self._is_under_pre_commit:
            _show_beside_runner(f" waiting {seconds:.0f} s")
        clear = "\r\x1b[K" if sys.stderr.isatty() else ""
        line = f"promptreg: waiting {seconds:.0f} s, as {host} asks"
        end = "" if self._is_brief and self._has_waited else "\n"
        self._has_waited = True
        if end or (clear and not self._is_under_pre_commit):
            print(f"{clear}{line}{end}", end="", file=sys.stderr, flush=True)


def _show_beside_runner(text: str) -> None:
    # The runner holds our output back until the end. Its own unfinished line is on the screen, so
    # the cursor is saved and restored around ours.
    with (
        suppress(OSError),
        open("CONOUT$" if sys.platform == "win32" else "/dev/tty", "w") as terminal,
    ):
        terminal.write(f"\x1b7\x1b[K{text}\x1b8")
