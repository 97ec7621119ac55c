"""Runs an application on one case at a time: a function in a kept process, or a command."""

import json
import os
import signal
import subprocess
import tempfile
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from promptreg import limits
from promptreg.checks.case import Case
from promptreg.extensions.apps import shell
from promptreg.extensions.apps.child import Child, Clock, TimedOut, TooMuchOutput
from promptreg.extensions.apps.environment import IN_CHILD
from promptreg.extensions.apps.export.export import Export
from promptreg.extensions.apps.network.doors import Door
from promptreg.extensions.apps.paths import Paths
from promptreg.parsing.field_types import Json
from promptreg.parsing.scalars import as_text, shown_variables
from promptreg.prompts.templates.errors import MissingVariable
from promptreg.replies.messages import Message, user_message
from promptreg.replies.reply import NoReply

# Linux refuses a longer environment variable.
_LONGEST_VARIABLE = 128 * 1024 - 64
# They run where the application does, since only it sees the mounts.
_CLEAR_OUTPUT = 'rm -f -- "$0" && mkdir -p -- "$1"'
_READ_OUTPUT = f'test -f "$0" && head -c {limits.REPLY_BYTES + 1} -- "$0"'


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


class Turn(NamedTuple):
    variables: Json
    # The case's `history`, and then the turns that were run.
    history: list[Message]
    is_first: bool

    @property
    def values(self) -> Json:
        """Returns what placeholders stand for."""
        return {"history": self.history} | self.variables


class WorkerSite(NamedTuple):
    """Where a worker runs."""

    export: Export
    folder: Path
    paths: Paths
    environment: dict[str, str]
    # No other worker uses the export.
    is_alone: bool
    door: Door


class Worker(ABC):
    # Its process is kept, and may remember one case in the next: see reuse.py.
    may_remember = False

    def __init__(self, site: WorkerSite) -> None:
        self.export, self._folder, self.paths, environment, self._is_alone, self.door = site
        self._read_log = tempfile.NamedTemporaryFile(prefix="promptreg-")  # noqa: SIM115
        self._environment = environment | {"PROMPTREG_READ_LOG": self._read_log.name}
        self._child: Child | None = None
        self.is_starting = self._is_closed = False
        # Its process has run an earlier case. It has left something that must not see the next.
        self.is_used = self._is_spent = False
        # Whether each case needs a new process. None until a case has been repeated.
        self.remembers: bool | None = None
        self._running = threading.Lock()

    @property
    def is_suspect(self) -> bool:
        return self.may_remember and self.is_used

    def run(self, case: Case, clock: Clock, goes_on: Callable[[Ending], bool]) -> Ending:
        """Runs a case's turns while `goes_on`, and blocks. Raises NoReply if it cannot start."""
        with self._running:
            if self._child and self._child.process.poll() is not None:
                self.stop()
            if self._is_alone:
                self._undo_writes()
            self.is_used, history = bool(self._child), list(case.history)
            clock.start()
            for number, variables in enumerate(turn.vars for turn in case.turns):
                ending = self._run_within_limits(Turn(variables, history, not number), clock)
                if not goes_on(ending) or ending.failure:
                    break
                said = user_message(variables.get("input", shown_variables(variables)))
                history = [*history, said, {"role": "assistant", "content": ending.reply}]
            lines = os.fsdecode(self._read_log.read()).splitlines()
            if self._is_spent or self.remembers:
                self.stop()
            return ending._replace(
                files_read=frozenset(lines) if lines or self.is_used else None,
                was_disturbed=not self._is_alone and self.export.is_changed(even_briefly=True),
            )

    def _undo_writes(self) -> None:
        """Restores the export, and first ends the process, which may hold open what it wrote."""
        if self._child and self.export.is_changed():
            self.stop()
        if not (self._child or self.export.is_as_written()):
            self.export.restore()

    def _run_within_limits(self, turn: Turn, clock: Clock) -> Ending:
        try:
            ending = self._run(turn, clock)
        except TimedOut:
            failure = f"ran for over {clock.seconds:g} s (`timeout`)"
            ending = self._fail(failure)._replace(timed_out=True)
        except TooMuchOutput:
            ending = self._fail(f"gave a reply of over {limits.REPLY_BYTES // limits.MIB} MiB")
        except MissingVariable as error:
            raise NoReply(f"{{{{{error.name}}}}} has no value. Give it under `vars`") from None
        return ending._replace(
            reply=self.paths.to_checkout(ending.reply),
            standard_error=self.paths.to_checkout(ending.standard_error),
        )

    @abstractmethod
    def _run(self, turn: Turn, clock: Clock) -> Ending: ...

    def _start(self, command: Sequence[str], stdin: IO[bytes] | int, **more: str) -> Child:
        self.stop()
        entering = self.export.entering(self._folder, *command)
        try:
            self._child = Child(entering, self._folder, self._environment | more, stdin)
        except OSError as error:
            raise NoReply(f"{command[0]} could not be started: {error.strerror}") from None
        if self._is_closed:
            self._child.kill()
        return self._child

    def _has_started(self) -> None:
        self.is_starting = False
        if self._is_alone:
            self.export.keep_changes()

    def _ending(self, failure: str) -> Ending:
        assert self._child
        errors = self._child.errors.decode(errors="replace")
        return Ending(failure=failure, standard_error=errors, at_start=self.is_starting)

    def _fail(self, failure: str) -> Ending:
        ending = self._ending(failure)
        self.stop()
        return ending

    def stop(self) -> None:
        """Ends the process, so that the next case gets a new one."""
        child, self._child, self._is_spent = self._child, None, False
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


def exit_of(child: Child) -> str:
    status = child.process.returncode
    if status < 0:
        return f"was ended by signal {-status} ({signal.strsignal(-status)})"
    return f"exited with status {status}"


class CommandWorker(Worker):
    def __init__(self, command: str, output: str, site: WorkerSite) -> None:
        super().__init__(site)
        self._words, self._output = shell.word_variables(command), output
        self._command = shell.in_shell(shell.with_references(command), self._environment)

    def _run(self, turn: Turn, clock: Clock) -> Ending:
        more = {
            "PROMPTREG_VARS": _fitting_json(turn.variables),
            "PROMPTREG_HISTORY": _fitting("history", turn.history),
        }
        for name, variable in self._words.items():
            if name not in turn.values:
                raise MissingVariable(name)
            more[variable] = _fitting(name, turn.values[name])
        if self._output:
            self._clear_output()
        with tempfile.TemporaryFile() as stdin:
            stdin.write(as_text(turn.variables.get("input", "")).encode(errors="backslashreplace"))
            stdin.seek(0)
            child = self._start(self._command, stdin, **more)
        child.read_until(lambda: False, clock)
        if child.process.returncode:
            return self._fail(exit_of(child))
        reply = self._on_output(_READ_OUTPUT) if self._output else child.output
        if reply is None:
            return self._fail(f"did not write {self._output} (`output`)")
        if len(reply) > limits.REPLY_BYTES:
            raise TooMuchOutput
        ending = self._ending("")
        self.stop()
        return ending._replace(reply=reply.decode(errors="replace").rstrip("\r\n"))

    def _clear_output(self) -> None:
        """Removes the file, since the checkout or an earlier turn may have left one."""
        folder = os.path.realpath((self._folder / self._output).parent)
        is_own = Path(folder).is_relative_to(self.export.root)
        if not is_own or self._on_output(_CLEAR_OUTPUT, folder) is None:
            raise NoReply(f"{self._output} cannot be a file of the export. Correct `output`")

    def _on_output(self, script: str, *more: str) -> bytes | None:
        path = str(self._folder / self._output)
        command = self.export.entering(self._folder, "/bin/sh", "-c", script, path, *more)
        ran = subprocess.run(command, capture_output=True, env={"PATH": os.environ["PATH"]})
        return None if ran.returncode else ran.stdout


def _fitting(name: str, value: object) -> str:
    written = as_text(value).encode(errors="backslashreplace")
    if len(written) > _LONGEST_VARIABLE or b"\0" in written:
        raise NoReply(
            f"the case's `{name}` cannot be passed to a command, as it is over 128 KiB or has a "
            "null character. Read `input` from standard input, or pass a file's name"
        )
    return written.decode()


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
        super().__init__(site)
        self._command = (python, str(IN_CHILD / "promptreg_worker.py"), call)

    def _run(self, turn: Turn, clock: Clock) -> Ending:
        if self._child is None:
            self.is_starting = True
            started = self._answer(self._start(self._command, subprocess.PIPE), clock)
            if started.failure:
                self.stop()
                return started
            self._has_started()
        child = self._child
        assert child and child.process.stdin
        child.errors.clear()
        with suppress(BrokenPipeError):  # its exit is reported below
            child.process.stdin.write(json.dumps(turn._asdict()).encode() + b"\n")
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
            return self._fail(exit_of(child))
        if answer.get("misplaced"):
            self.stop()
            raise NoReply(
                f"{self._command[-1]} was imported from {answer['misplaced']}, which is not the "
                "code being checked. Install the project as editable, or correct `call`"
            )
        if answer.get("takes_no_history"):
            raise NoReply(
                f"{self._command[-1]} has no parameter `history`, so it cannot be given the "
                "case's. Add one, or give the earlier turns as `input` and `then`"
            )
        self.may_remember |= answer.get("may_remember", False)
        self._is_spent |= answer.get("is_spent", False)
        return ending._replace(reply=answer.get("reply", ""))
