"""Starts the child process for a `python` check, and reads its result."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from threading import Lock
from typing import Any

from promptreg.checks import python_child
from promptreg.checks.outcome import PASS, Outcome, failure
from promptreg.replies.secrets import Secrets
from promptreg.wording import shorten


class FunctionRun:
    """One call of the user's function, as a chore for the scheduler."""

    def __init__(self, name: str, job: str, seconds: float, secrets: Secrets) -> None:
        self._name, self._job, self._seconds, self._secrets = name, job, seconds, secrets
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
            if self._child.returncode is None and sys.platform != "win32":
                with suppress(ProcessLookupError):
                    os.killpg(self._child.pid, signal.SIGKILL)
            self._child.kill()

    def _result(self) -> Any:
        with self._lock:
            if self._stopped:
                return {"error": "was stopped"}
            # -P keeps the work tree off the import path: only the snapshot's file is judged.
            child = self._child = subprocess.Popen(
                [sys.executable, "-P", python_child.__file__],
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
