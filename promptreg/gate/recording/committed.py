"""Finds out who has committed a recorded reply, reading no more history than that takes."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress

from promptreg import limits
from promptreg.errors import PromptregError
from promptreg.replies.stored.recordings import BAD_LINE, Line, Row, parse_row
from promptreg.snapshot.repository import Repository

_MOST_COMMITS = 200
_OF_ANOTHER = 0
# How the reflog tells of a commit that was made here, and not just fetched or checked out.
_MADE_HERE = (
    r"(?m)^(\w+) (?:commit|cherry-pick|revert|am:|.*: Merge made"
    r"|.*\((?:pick|reword|edit|squash|fixup|continue)\):)"
)


def bare(line: Line) -> Line:
    """Strips a line of what it was recorded for, since a reply belongs to its request."""
    return Line("", 0, "", line.key, line.reply, line.passed, counts=line.counts)


class Committed:
    def __init__(self, repository: Repository, folder: str, path: str) -> None:
        """Takes the recordings file's `path`, which may once have had another name or folder."""
        self._repository = repository
        self._paths = f":(literal){folder}", f"*/{posixpath.basename(path)}"
        self._unread = self._versions()
        self._since: dict[Line, int] = {}

    def has(self, line: Line, called: float) -> bool:
        """Whether a commit holds it, but for the user's own from after `called`."""
        while self._since.get(bare(line), called) >= called:
            if not (version := next(self._unread, None)):
                return False
            self._read(*version)
        return True

    def _read(self, blob_id: str, since: int) -> None:
        with suppress(PromptregError):  # a partial clone may lack it
            content = self._repository.read_blob(blob_id, limits.RECORDINGS_BYTES) or b""
            for raw in filter(None, content.split(b"\n")):
                with suppress(*BAD_LINE):
                    if isinstance(row := parse_row(raw), Row):
                        line = bare(row.line)
                        self._since[line] = min(since, self._since.get(line, since))

    def _versions(self) -> Iterator[tuple[str, int]]:
        """Yields each blob, with the date of its commit if that is the user's own.

        One that this clone made stays so when it is pushed, since that may have been unchecked.
        """
        history = self._repository.history
        user, made_here = history.user_email(), set(re.findall(_MADE_HERE, history.reflog()))
        yield from dict.fromkeys(self._log(user, made_here, "--remotes", "FETCH_HEAD"))
        yield from dict.fromkeys(self._log(user, None, "--all", "--reflog", "--not", "--remotes"))

    def _log(
        self, user: str | None, own: set[str] | None, *revisions: str
    ) -> Iterator[tuple[str, int]]:
        """Yields the blobs of those revisions. With `own`, no other commit counts as the user's."""
        for blob in self._repository.history.written_blobs(revisions, self._paths, _MOST_COMMITS):
            is_own = blob.author == user and (own is None or blob.commit in own)
            yield blob.blob_id, blob.time if is_own and blob.time else _OF_ANOTHER
