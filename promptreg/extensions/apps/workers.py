"""Runs an application on one case at a time: a function in a kept process, or a command."""

import json
import os
import signal
import subprocess
import tempfile
import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from promptreg import limits
from promptreg.extensions.apps.child import Child, Clock, TimedOut, TooMuchOutput
from promptreg.extensions.apps.environment import IN_CHILD
from promptreg.extensions.apps.export.export import Export
from promptreg.extensions.apps.paths import Paths
from promptreg.parsing.field_types import Json
from promptreg.parsing.scalars import as_text
from promptreg.replies.reply import NoReply

# Linux refuses a longer environment variable.
_LONGEST_VARIABLE = 128 * 1024 - 64


class Ending(NamedTuple):
    reply: str = ""
    # Completes a sentence that starts with the application's name.
    failure: str = ""
    standard_error: str = ""
    timed_out: bool = False
    # It failed while it was imported, so every case would.
    at_start: bool = False
    # The files under the top folder that Python newly read. None if in_child/sitecustomize.py
    # was not loaded, or had nothing to add.
    files_read: frozenset[str] | None = None
    # Something wrote to the export while other cases could run in it, so this does not count.
    was_disturbed: bool = False


class WorkerSite(NamedTuple):
    """Where a worker runs."""

    export: Export
    folder: Path
    paths: Paths
    environment: dict[str, str]
    # No other worker uses the export.
    is_alone: bool


class Worker(ABC):
    def __init__(self, command: Sequence[str], site: WorkerSite) -> None:
        self._command = command
        self.export, self._folder, self.paths, environment, self._is_alone = site
        self._read_log = tempfile.NamedTemporaryFile(prefix="promptreg-")  # noqa: SIM115
        self._environment = environment | {"PROMPTREG_READ_LOG": self._read_log.name}
        self._child: Child | None = None
        self._is_starting = self._is_closed = False
        self._running = threading.Lock()

    def run(self, variables: Json, clock: Clock) -> Ending:
        """Runs one case, and blocks until it ends. Raises NoReply if it cannot be started."""
        with self._running:
            if self._is_alone:
                self._undo_writes()
            clock.start()
            ending = self._run_within_limits(variables, clock)
            return ending._replace(
                reply=self.paths.to_checkout(ending.reply),
                standard_error=self.paths.to_checkout(ending.standard_error),
                was_disturbed=not self._is_alone and self.export.is_changed(even_briefly=True),
            )

    def _undo_writes(self) -> None:
        """Restores the export, and first ends the process, which may hold open what it wrote."""
        if self._child and (self._child.process.poll() is not None or self.export.is_changed()):
            self.stop()
        if not (self._child or self.export.is_as_written()):
            self.export.restore()

    def _run_within_limits(self, variables: Json, clock: Clock) -> Ending:
        try:
            ending = self._run(variables, clock)
            lines = os.fsdecode(self._read_log.read()).splitlines()
            return ending._replace(files_read=frozenset(lines) if lines else None)
        except TimedOut:
            failure = f"ran for over {clock.seconds:g} s (`timeout`)"
            return self._fail(failure)._replace(timed_out=True)
        except TooMuchOutput:
            return self._fail(f"gave a reply of over {limits.REPLY_BYTES // limits.MIB} MiB")

    @abstractmethod
    def _run(self, variables: Json, clock: Clock) -> Ending: ...

    def _start(self, stdin: IO[bytes] | int, **more: str) -> Child:
        command = self.export.entering(self._folder, *self._command)
        try:
            self._child = Child(command, self._folder, self._environment | more, stdin)
        except OSError as error:
            raise NoReply(f"{self._command[0]} could not be started: {error.strerror}") from None
        if self._is_closed:
            self._child.kill()
        return self._child

    def _ending(self, failure: str) -> Ending:
        assert self._child
        errors = self._child.errors.decode(errors="replace")
        return Ending(failure=failure, standard_error=errors, at_start=self._is_starting)

    def _fail(self, failure: str) -> Ending:
        ending = self._ending(failure)
        self.stop()
        return ending

    def stop(self) -> None:
        """Ends the process, so that the next case gets a new one."""
        child, self._child = self._child, None
        if child:
            child.close()

    def close(self) -> None:
        """Ends the worker for good, even while another thread is running a case."""
        self._is_closed = True
        if child := self._child:
            child.kill()
        with self._running:
            self.stop()
            self._read_log.close()


def _exit_of(child: Child) -> str:
    status = child.process.returncode
    if status < 0:
        return f"was ended by signal {-status} ({signal.strsignal(-status)})"
    return f"exited with status {status}"


class CommandWorker(Worker):
    def __init__(self, command: str, site: WorkerSite) -> None:
        super().__init__(("/bin/sh", "-c", command), site)

    def _run(self, variables: Json, clock: Clock) -> Ending:
        more = {"PROMPTREG_VARS": _fitting_json(variables)}
        with tempfile.TemporaryFile() as stdin:
            stdin.write(as_text(variables.get("input", "")).encode(errors="backslashreplace"))
            stdin.seek(0)
            child = self._start(stdin, **more)
        child.read_until(lambda: False, clock)
        if child.process.returncode:
            return self._fail(_exit_of(child))
        ending = self._ending("")
        self.stop()
        return ending._replace(reply=child.output.decode(errors="replace").rstrip("\r\n"))


def _fitting_json(variables: Json) -> str:
    """Writes the variables as JSON. An `input` that is too long is left to standard input."""
    for given in (variables, {name: variables[name] for name in variables if name != "input"}):
        written = json.dumps(given, ensure_ascii=False).encode(errors="backslashreplace")
        if len(written) <= _LONGEST_VARIABLE:
            return written.decode()
    raise NoReply(
        "the case's variables are over 128 KiB, which is too long for PROMPTREG_VARS. Pass the "
        "long text as `input`, or pass a file's name"
    )


class FunctionWorker(Worker):
    """Calls a function, by speaking to in_child/promptreg_worker.py in lines of JSON."""

    def __init__(self, python: str, call: str, site: WorkerSite) -> None:
        script = str(IN_CHILD / "promptreg_worker.py")
        super().__init__((python, script, call), site)

    def _run(self, variables: Json, clock: Clock) -> Ending:
        if self._child is None or self._child.process.poll() is not None:
            self.stop()
            self._is_starting = True
            started = self._answer(self._start(subprocess.PIPE), clock)
            if started.failure:
                self.stop()
                return started
            self._is_starting = False
            if self._is_alone:
                self.export.keep_changes()
        child = self._child
        assert child and child.process.stdin
        child.errors.clear()
        with suppress(BrokenPipeError):  # its exit is reported below
            child.process.stdin.write(json.dumps(variables).encode() + b"\n")
            child.process.stdin.flush()
        return self._answer(child, clock)

    def _answer(self, child: Child, clock: Clock) -> Ending:
        child.read_until(lambda: child.output.endswith(b"}\n"), clock)
        # Before the worker takes over standard output, a wrapper around Python may print to it.
        line = child.output.rstrip(b"\n").rpartition(b"\n")[2]
        child.output.clear()
        try:
            answer = json.loads(line)
            ending = self._ending(answer["failure"])
        except (ValueError, LookupError, TypeError):
            if child.process.poll() is None:
                return self._answer(child, clock)
            return self._fail(_exit_of(child))
        if answer.get("misplaced"):
            self.stop()
            raise NoReply(
                f"{self._command[-1]} was imported from {answer['misplaced']}, which is not the "
                "code being checked. Install the project as editable, or correct `call`"
            )
        if answer.get("is_busy"):
            self.stop()  # or what the case left at work would ask in the next one's name
        return ending._replace(reply=answer.get("reply", ""))
