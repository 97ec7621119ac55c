"""What POSIX systems and Windows do differently with processes."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

_QUERY_LIMITED_INFORMATION = 0x1000
_OPEN_FILES = 4096


def is_running(process_id: int) -> bool:
    """Says whether the user has a process of that id."""
    try:
        if sys.platform == "win32":
            import _winapi

            handle = _winapi.OpenProcess(_QUERY_LIMITED_INFORMATION, False, process_id)
            status = _winapi.GetExitCodeProcess(handle)
            _winapi.CloseHandle(handle)
            return status == _winapi.STILL_ACTIVE
        os.kill(process_id, 0)  # sends nothing
    except (OSError, OverflowError):
        return False
    return True


def kill_tree(process_id: int) -> None:
    """Ends a child that leads its own session, and all that it started."""
    with suppress(OSError):  # it has ended, which macOS may report as a lack of permission
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process_id)], capture_output=True)
        else:
            os.killpg(process_id, signal.SIGKILL)


def allow_open_files() -> None:
    """Raises the limit on open files, which on macOS is too low for many calls or workers."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < _OPEN_FILES:
            wanted = _OPEN_FILES if hard < 0 else min(hard, _OPEN_FILES)
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
