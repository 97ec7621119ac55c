"""Writes the files that promptreg makes, each in one step.

A failed or killed run leaves the old file or the new one, and two runs never undo each other.
"""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from promptreg.errors import PromptregError

_SECONDS_TO_WAIT_FOR_READERS = 3
_SECONDS_A_WRITE_MAY_TAKE = 60


class ChangedMeanwhile(PromptregError):
    """The file no longer holds what its new content was made from."""


def write_file(path: Path, content: bytes, *, executable: bool = False) -> None:
    """Replaces the file whatever it holds, keeping its mode and any link to it. Raises OSError."""
    with _locked(path) as file:
        _replace(file, content, executable)


def update_file(
    path: Path, old: bytes | None, new: bytes | None, *, executable: bool = False
) -> None:
    """Replaces the file only if it still holds `old`. None stands for a file that is absent.

    Raises ChangedMeanwhile or OSError.
    """
    with _locked(path) as file:
        if read_if_present(file) != old:
            raise ChangedMeanwhile(
                f"{path.name} changed in the meantime, so it was left as it is. Run this again."
            )
        if new is None:
            when_closed(lambda: path.unlink(missing_ok=True))
        else:
            _replace(file, new, executable)


def append_to_file(path: Path, row: bytes) -> None:
    """Adds a row to a log, whose reader must skip a last row that is cut short. Raises OSError."""
    with _locked(path) as file, file.open("ab") as output:
        output.write(row)


def read_if_present(path: Path) -> bytes | None:
    """Returns the file's bytes, or None if it is absent, as `update_file` takes them for `old`."""
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def when_closed(change: Callable[[], object]) -> None:
    """Moves or removes a file, waiting briefly on Windows, which refuses while it is open."""
    deadline = time.monotonic() + _SECONDS_TO_WAIT_FOR_READERS
    while True:
        try:
            change()
            return
        except PermissionError as error:
            if os.name != "nt":
                raise
            if time.monotonic() > deadline:
                error.strerror = "it is read-only, or another program has it open"
                raise
        time.sleep(0.05)


def in_work_tree(root: Path, path: str) -> Path | None:
    """Returns where a path leads, or None if that is outside the work tree, or in a git folder."""
    root = root.resolve()
    file = (root / path).resolve()
    if not file.is_relative_to(root):
        return None
    # macOS ignores letter case, and Windows also the dots and spaces at a name's end.
    names = (name.lower().rstrip(". ") for name in file.relative_to(root).parts)
    return None if ".git" in names else file


def relative(path: str | Path, start: str | Path = ".") -> str:
    """Returns the way from `start` to `path`, or the whole path if it is on another drive."""
    try:
        return os.path.relpath(path, start)
    except ValueError:
        return os.path.abspath(path)


@contextmanager
def _locked(path: Path) -> Iterator[Path]:
    """Yields where the path leads, while no other run writes in that folder.

    The lock is on the folder, so it leaves no file behind, and it ends with a killed run. Windows
    and some network file systems have no such lock, and there a write is only atomic.
    """
    import glob

    file = Path(os.path.realpath(path))
    file.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as cleanup:
        abandoned_before = time.time() - _SECONDS_A_WRITE_MAY_TAKE
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):
                folder = os.open(file.parent, os.O_RDONLY)
                cleanup.callback(os.close, folder)
                fcntl.flock(folder, fcntl.LOCK_EX)
                abandoned_before = float("inf")
        with suppress(OSError):
            for left in file.parent.glob(f".{glob.escape(file.name)}.*.tmp"):
                if left.suffixes[-2][1:].isdigit() and left.stat().st_mtime < abandoned_before:
                    left.unlink()  # the draft of a run that was killed
        yield file


def _replace(file: Path, content: bytes, executable: bool) -> None:
    draft = file.with_name(f".{file.name}.{os.getpid()}.tmp")
    try:
        with draft.open("wb") as output:
            mode = (file if file.exists() else draft).stat().st_mode
            draft.chmod(mode | (mode & 0o444) >> 2 if executable else mode)
            output.write(content)
            output.flush()
            os.fsync(output.fileno())
        when_closed(lambda: draft.replace(file))
    finally:
        draft.unlink(missing_ok=True)
