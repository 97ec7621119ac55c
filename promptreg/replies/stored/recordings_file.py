"""Puts a recordings file on the disk, or says why it cannot be."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from promptreg import limits
from promptreg.disk import ChangedMeanwhile, in_work_tree, read_if_present, update_file
from promptreg.errors import PromptregError
from promptreg.replies.stored.recordings import TO_SHRINK, Line, Recordings
from promptreg.replies.stored.recordings_layout import encode
from promptreg.snapshot import states
from promptreg.snapshot.files import Folder, UnreadableFile
from promptreg.snapshot.snapshot import Snapshot

_TO_WRITE = "Make room on the disk or mend the folder's permissions, and run this again."
_TO_REPEAT = "The replies are in the cache, so running this again costs nothing for them."


class Checkout:
    """HEAD and the recordings on the disk, as a run found them.

    A run takes minutes, and what it has worked out is wrong for any other branch or file.
    """

    def __init__(self, target: Snapshot) -> None:
        self._target, self._root = target, target.repository.root
        self._branch, self._commit = self._head()
        self._found: dict[str, bytes] = {}

    def _head(self) -> tuple[str | None, str | None]:
        repository = self._target.repository
        return repository.branch(), repository.commit_id("HEAD")

    def note(self, paths: Iterable[str]) -> None:
        """Remembers the files that may be written. Call it before any line is taken from them."""
        for path in set(paths):
            with suppress(UnreadableFile):
                self._found[path] = Folder(self._root).read(path, limits.RECORDINGS_BYTES)

    def require_same_head(self) -> None:
        """Refuses a moved HEAD, but not a commit on the branch that touches nothing read."""
        branch, commit = self._head()
        if branch == self._branch and commit == self._commit:
            return
        if branch and branch == self._branch and commit and self._commit:
            old, new = (states.commit(self._target.repository, e) for e in (self._commit, commit))
            if not new.changed_from(old, self._target.consulted):
                return
        raise PromptregError(f"HEAD moved during the run, so nothing was recorded. {_TO_REPEAT}")

    def save(self, path: str, lines: Collection[Line], layout: bytes = b"") -> bool:
        """Writes the lines, laid out like `layout` or as before. Says if the file had to change."""
        old = Recordings.read(Folder(self._root), path)
        old.require_readable()
        uncounted = {line for line in old.lines if not line.token_fields}
        gains_tokens = any(line.token_fields and line in uncounted for line in lines)
        if {*lines} == {*old.lines} and not (old.faults or old.replaced or gains_tokens):
            return False
        content = encode(lines, layout or old.content)
        if len(content) > limits.RECORDINGS_BYTES:
            raise PromptregError(
                f"{path} would be larger than {limits.RECORDINGS_BYTES // limits.MIB} MiB, which "
                f"promptreg cannot read, so it is unchanged. {TO_SHRINK}"
            )
        self._replace(path, _destination(self._root, path), content)
        return True

    def remove(self, path: str) -> None:
        file = self._root / path
        if file.exists():
            self._replace(path, file, None)
        with suppress(OSError):  # other files are left in it
            file.parent.rmdir()

    def _replace(self, path: str, file: Path, content: bytes | None) -> None:
        try:
            update_file(file, self._found.get(path), content)
        except ChangedMeanwhile:
            if read_if_present(file) != content:  # or else another run wrote the same
                raise PromptregError(
                    f"{path} changed during the run, so it is left as it is. {_TO_REPEAT}"
                ) from None
        except OSError as error:
            raise PromptregError(
                f"Cannot write {path}: {error.strerror}. It is unchanged. {_TO_WRITE}"
            ) from None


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
    destination = in_work_tree(root, path)
    if destination is None:
        raise PromptregError(f"{path} is outside the work tree. Correct `recordings`.")
    return destination
