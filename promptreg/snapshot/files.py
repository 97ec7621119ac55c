"""What the loaders need from any source of files."""

import os
import posixpath
from abc import ABC, abstractmethod
from collections.abc import Iterator
from stat import S_ISREG

from promptreg import limits
from promptreg.reasons import Code


class UnreadableFile(Exception):
    """A file cannot be read. The message completes a sentence that starts with its path."""

    def __init__(self, message: str, remedy: str, code: Code = Code.UNREADABLE) -> None:
        super().__init__(message)
        self.remedy = remedy
        self.code = code


def too_large(limit: int) -> UnreadableFile:
    message = f"is larger than {limit // limits.MIB} MiB"
    return UnreadableFile(message, "Split it or shorten it.", Code.TOO_LARGE)


def read_from_disk(path: str | os.PathLike[str], limit: int) -> bytes:
    try:
        status = os.stat(path)
        if status.st_size > limit:
            raise too_large(limit)
        if not S_ISREG(status.st_mode):
            raise UnreadableFile("is not a regular file", "Name a file.")
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError as error:
        raise UnreadableFile(f"cannot be read ({error.strerror})", "Check the file.") from None


def folders_above(path: str) -> Iterator[str]:
    """Yields the folders above a path, from the nearest to the top one, which is the empty path."""
    while path:
        path = posixpath.dirname(path)
        yield path


class Files(ABC):
    """A source of files, whose paths are relative to the top folder and have forward slashes."""

    @abstractmethod
    def under(self, folder: str) -> list[str]:
        """Lists every file at any depth below `folder`, sorted."""

    @abstractmethod
    def exists(self, path: str) -> bool: ...

    @abstractmethod
    def read(self, path: str, limit: int = limits.FILE_BYTES) -> bytes: ...


class Folder(Files):
    """A plain folder, for an application that is deployed without git."""

    def __init__(self, root: str | os.PathLike[str]) -> None:
        self._root = root

    def under(self, folder: str) -> list[str]:
        return sorted(
            os.path.relpath(os.path.join(parent, name), self._root).replace(os.sep, "/")
            for parent, _, names in os.walk(os.path.join(self._root, folder), followlinks=True)
            for name in names
        )

    def exists(self, path: str) -> bool:
        return os.path.isfile(os.path.join(self._root, path))

    def read(self, path: str, limit: int = limits.FILE_BYTES) -> bytes:
        return read_from_disk(os.path.join(self._root, path), limit)
