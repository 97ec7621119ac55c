"""A child process that cannot outlive promptreg, and the clock that limits it."""

import os
import selectors
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from promptreg import limits
from promptreg.processes import kill_tree

_KEPT_ERROR_BYTES = 16 * 1024
_SECONDS_BETWEEN_LOOKS = 0.05
# It leads the child's process group. Its input closes when promptreg ends, even by kill -9.
_WATCHER = ("/bin/sh", "-c", "read _; kill -KILL 0")


class TimedOut(Exception):
    pass


class TooMuchOutput(Exception):
    pass


class Clock:
    """Counts the application's own time. Waiting for the model has a limit of its own."""

    def __init__(self, seconds: float, is_waiting: Callable[[], bool]) -> None:
        self.seconds = self._left = seconds
        self._is_waiting = is_waiting
        self._last = time.monotonic()

    def start(self) -> None:
        self._last = time.monotonic()

    def cut_to(self, seconds: float) -> None:
        self._left, self._is_waiting = min(self._left, seconds), lambda: False

    def tick(self) -> None:
        now = time.monotonic()
        self._left -= 0 if self._is_waiting() else now - self._last
        self._last = now
        if self._left < 0:
            raise TimedOut


class Child:
    def __init__(
        self,
        command: Sequence[str],
        folder: Path,
        environment: Mapping[str, str],
        stdin: IO[bytes] | int,
    ) -> None:
        """Starts the process, or raises OSError."""
        self.output, self.errors = bytearray(), bytearray()
        quiet = subprocess.DEVNULL
        self._watcher = subprocess.Popen(
            _WATCHER, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, env={}, process_group=0
        )
        try:
            self.process = subprocess.Popen(
                command,
                cwd=folder,
                env=environment,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                process_group=self._watcher.pid,
            )
        except BaseException:
            self._watcher.communicate()
            raise
        assert self.process.stdout and self.process.stderr
        self._pipes = selectors.DefaultSelector()
        self._pipes.register(self.process.stdout, selectors.EVENT_READ, self.output)
        self._pipes.register(self.process.stderr, selectors.EVENT_READ, self.errors)

    def read_until(
        self, is_done: Callable[[], bool], clock: Clock, pause: float = _SECONDS_BETWEEN_LOOKS
    ) -> None:
        """Reads its output until `is_done` or it exits. Raises TimedOut or TooMuchOutput."""
        while not is_done() and self.process.poll() is None:
            if self._pipes.get_map():
                self._read(pause)
            else:
                with suppress(subprocess.TimeoutExpired):
                    self.process.wait(pause)
            clock.tick()
        while self._read(0):
            clock.tick()

    def _read(self, seconds: float) -> bool:
        ready = self._pipes.select(seconds)
        for pipe, _ in ready:
            if chunk := os.read(pipe.fd, 1 << 16):
                pipe.data.extend(chunk)
            else:
                self._pipes.unregister(pipe.fileobj)
        del self.errors[:-_KEPT_ERROR_BYTES]
        if len(self.output) > limits.REPLY_BYTES:
            raise TooMuchOutput
        return bool(ready)

    def kill(self) -> None:
        """Kills the process and all that it started. It is safe from any thread."""
        if self._watcher.returncode is None:
            kill_tree(self._watcher.pid)
        self.process.kill()

    def close(self) -> None:
        self.kill()
        self._pipes.close()
        with suppress(BrokenPipeError), self._watcher, self.process:
            pass  # leaving closes their pipes and waits for them
