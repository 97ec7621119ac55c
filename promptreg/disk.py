"""Writes the files that promptreg makes, each in one step.

A failed or killed run leaves the old file or the new one, and two runs never undo each other.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from promptreg.errors import PromptregError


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
            path.unlink(missing_ok=True)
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


@contextmanager
def _locked(path: Path) -> Iterator[Path]:
    """Yields where the path leads, while no other run writes in that folder.

    The lock is on the folder, so it leaves no file behind, and it ends with a killed run. Windows
    and some network file systems have no such lock, and there a write is only atomic.
    """
    file = Path(os.path.realpath(path))
    file.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as cleanup:
        if sys.platform != "win32":
            import fcntl
            import glob

            with suppress(OSError):
                folder = os.open(file.parent, os.O_RDONLY)
                cleanup.callback(os.close, folder)
                fcntl.flock(folder, fcntl.LOCK_EX)
                for left in file.parent.glob(f".{glob.escape(file.name)}.*.tmp"):
                    if left.suffixes[-2][1:].isdigit():  # the draft of a run that was killed
                        left.unlink()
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
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
