"""Puts a recordings file on the disk, or says why it cannot be."""

import os
import sys
from collections.abc import Collection
from pathlib import Path

from promptreg import limits
from promptreg.errors import PromptregError
from promptreg.replies.recordings import TO_SHRINK, Line, Recordings
from promptreg.replies.recordings_layout import encode
from promptreg.snapshot.files import Folder

_TO_WRITE = "Make room on the disk or mend the folder's permissions, and run this again."


def save(root: Path, path: str, lines: Collection[Line], layout: bytes = b"") -> bool:
    """Whether the file had to change. It is laid out like `layout`, or else as it was."""
    old = Recordings.read(Folder(root), path)
    old.require_readable()
    if {*lines} == {*old.lines} and not old.faults:
        return False
    content = encode(lines, layout or old.content)
    if len(content) > limits.RECORDINGS_BYTES:
        raise PromptregError(
            f"{path} would be larger than {limits.RECORDINGS_BYTES // limits.MIB} MiB, which "
            f"promptreg cannot read, so it is unchanged. {TO_SHRINK}"
        )
    _write(root, path, content)
    return True


def require_room(root: Path, path: str, size: int) -> None:
    """Tries out a write of `size` bytes, and leaves nothing behind."""
    import tempfile

    folder = next(each for each in _destination(root, path).parents if each.exists())
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(bytes(size))
            file.flush()
    except OSError as error:
        raise PromptregError(
            f"Cannot write {path}: {error.strerror}. No more replies are asked for. {_TO_WRITE}"
        ) from None


def _destination(root: Path, path: str) -> Path:
    destination = (root / path).resolve()
    if not destination.is_relative_to(root.resolve()) or ".git" in Path(path).parts:
        raise PromptregError(f"{path} is outside the work tree. Correct `recordings`.")
    return destination


def _write(root: Path, path: str, content: bytes) -> None:
    """Replaces the file in one step, so that a killed run leaves the old one or the new one."""
    destination = _destination(root, path)
    draft = destination.with_name(f".{destination.name}.{os.getpid()}.tmp")
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(destination)
        finally:
            draft.unlink(missing_ok=True)
        for other in destination.parent.glob(f".{destination.name}.*.tmp"):
            if not _is_running(other.suffixes[-2][1:]):
                other.unlink(missing_ok=True)
    except OSError as error:
        raise PromptregError(
            f"Cannot write {path}: {error.strerror}. It is unchanged. {_TO_WRITE}"
        ) from None


def _is_running(process_id: str) -> bool:
    """Another run's draft must be left to it. On Windows, signal 0 would interrupt that run."""
    try:
        if sys.platform != "win32":
            os.kill(int(process_id), 0)
    except (ProcessLookupError, ValueError, OverflowError):
        return False
    except PermissionError:
        return True
    return True
