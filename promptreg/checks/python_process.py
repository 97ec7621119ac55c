"""Starts the child process for a `python` check, and reads its result."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress

from promptreg.checks import python_child
from promptreg.checks.outcome import PASS, Outcome, failure
from promptreg.replies.secrets import Secrets
from promptreg.wording import shorten


def run_function(name: str, job: str, seconds: float, secrets: Secrets) -> Outcome:
    # -P keeps the work tree off the import path: only the snapshot's file is judged.
    command = [sys.executable, "-P", python_child.__file__]
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as child:
        try:
            said = json.loads(child.communicate(job.encode(), timeout=seconds)[0])
            result = secrets.hide(said)
        except subprocess.TimeoutExpired:
            result = {"error": f"ran for over {seconds:g} s (`timeout`)"}
        except ValueError:
            result = {"error": f"ended with status {child.returncode} and no result"}
        finally:
            _end(child)
    if "error" in result:
        return Outcome("error", shorten(f"{name} {result['error']}", 500))
    return PASS if result["passed"] else failure(f"{name}: {result['reason'] or 'returned False'}")


def _end(child: "subprocess.Popen[bytes]") -> None:
    if child.returncode is None and sys.platform != "win32":
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
    child.kill()
