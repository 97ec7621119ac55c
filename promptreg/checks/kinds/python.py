"""The kind that calls the user's function, from the snapshot, in a child process."""

import json
import posixpath
import re
import subprocess
import sys
from collections.abc import Iterator
from functools import lru_cache
from threading import Lock
from typing import Any, NamedTuple

from promptreg.checks.case import Check, CheckKind, Context, Need
from promptreg.checks.faults import invalid
from promptreg.checks.outcome import PASS, CheckError, Outcome, failure
from promptreg.checks.select import on_values_in_context
from promptreg.checks.transcript import calls_of
from promptreg.parsing.field_types import Text, wrong_value
from promptreg.parsing.findings import Fault, Place
from promptreg.parsing.reader import Reader, join
from promptreg.processes import kill_tree
from promptreg.replies.secrets import Secrets
from promptreg.snapshot.snapshot import Snapshot
from promptreg.wording import shorten


class _FunctionRun:
    """One call of the user's function, as a chore for the scheduler."""

    def __init__(self, name: str, job: str, seconds: float, secrets: Secrets) -> None:
        self._name, self._job, self._seconds, self._secrets = name, job, seconds, secrets
        from promptreg.checks import python_child

        self._script = python_child.__file__
        self._child: subprocess.Popen[bytes] | None = None
        self._stopped = False
        # Held while the child starts, so that `stop` cannot miss it.
        self._lock = Lock()

    def run(self) -> Outcome:
        result = self._result()
        if "error" in result:
            return Outcome("error", shorten(f"{self._name} {result['error']}", 500))
        if result["passed"]:
            return PASS
        return failure(f"{self._name}: {result['reason'] or 'returned False'}")

    def stop(self) -> None:
        """Ends the child and all that it started. Ctrl-C does not reach their session."""
        with self._lock:
            self._stopped = True
            if self._child is None:
                return
            if self._child.returncode is None:
                kill_tree(self._child.pid)
            self._child.kill()

    def _result(self) -> Any:
        with self._lock:
            if self._stopped:
                return {"error": "was stopped"}
            # -P keeps the work tree off the import path: only the snapshot's file is judged.
            child = self._child = subprocess.Popen(
                [sys.executable, "-P", self._script],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        with child:
            try:
                said, _ = child.communicate(self._job.encode(), timeout=self._seconds)
                return self._secrets.hide(json.loads(said))
            except subprocess.TimeoutExpired:
                return {"error": f"ran for over {self._seconds:g} s (`timeout`)"}
            except ValueError:
                return {"error": f"ended with status {child.returncode} and no result"}
            finally:
                self.stop()


class PythonFunction(NamedTuple):
    path: str
    name: str
    code: str


class _Python(Text):
    def read(self, value: Any, place: Place, reader: Reader) -> Any:
        path, _, name = super().read(value, place, reader).rpartition(":")
        if not path.endswith(".py") or not name.isidentifier():
            raise wrong_value(value, place, "written as file.py:function")
        source = reader.referenced(path, place)
        function = PythonFunction(source.path, name, source.text)
        if isinstance(files := reader.files, Snapshot):
            # So that a commit which edits only these does not count as touching nothing.
            files.watch(filter(files.exists, helper_files(function, files)))
        return function


def helper_files(function: PythonFunction, snapshot: Snapshot) -> list[str]:
    """Lists the files that its code names or imports, from its own folder or from the top.

    The modules of a package are the application's, unless the package is one of tests.
    """
    folders = (posixpath.dirname(function.path), "")
    paths = (join(folder, name) for name in _names_in(function.code) for folder in folders)
    return sorted({path for path in paths if path in snapshot.entries})


@lru_cache(maxsize=64)
def _names_in(code: str) -> set[str]:
    names = set(re.findall(r"""["']([\w./-]+\.\w+)["']""", code))
    for first, rest in re.findall(r"(?m)(?:^|;)\s*(?:from ([\w.]+) )?import \(?([\w., ]+)", code):
        for module in (first, *(f"{first}.{e}".strip(".") for e in re.findall(r"[\w.]+", rest))):
            if "." not in module or module.startswith("test"):
                names.add(module.replace(".", "/") + ".py")
    return names


async def _python(check: Check[PythonFunction], value: Any, context: Context) -> Outcome:

    if not context.graders.allow_code:
        raise CheckError("a `python` check runs code from the repository; pass --allow-code")
    case = context.case
    described = {
        "id": case.id,
        "input": case.vars.get("input"),
        "vars": case.vars,
        "history": case.history,
        "severity": case.severity,
        "category": case.category,
        "tags": case.tags,
        "steps": [
            {
                "messages": request.messages,
                "reply": reply.answer,
                "tool_calls": [call._asdict() for call in calls_of(request, reply)],
            }
            for request, reply in context.transcript.calls
            if request.is_step
        ],
    }
    job = json.dumps({**check.value._asdict(), "reply": value, "case": described})
    name, scheduler = f"{check.value.path}:{check.value.name}", context.replies.scheduler
    run = _FunctionRun(name, job, context.graders.timeout, scheduler.access.secrets)
    return await scheduler.do(run)


def _lint(check: Check[PythonFunction]) -> Iterator[Fault]:
    try:
        compile(check.value.code, check.value.path, "exec")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        yield invalid(check, f"{check.value.path} does not compile: {error}", "Correct it.")


KINDS = (
    CheckKind(
        "python",
        "Your function of (reply, case), as file.py:function.",
        _Python(),
        on_values_in_context(_python),
        _lint,
        needs=(Need.CODE,),
    ),
)
