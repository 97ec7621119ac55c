"""Finds out who has committed a recorded reply, reading no more history than that takes."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress

from promptreg import limits
from promptreg.errors import PromptregError
from promptreg.replies.stored.recordings import BAD_LINE, Line, Row, parse_row
from promptreg.snapshot.repository import Repository

_MOST_COMMITS = 200
_OF_ANOTHER = 0


def bare(line: Line) -> Line:
    """A reply belongs to its request, whatever it was recorded for."""
    return Line("", 0, "", line.key, line.reply, line.passed)


class Committed:
    def __init__(self, repository: Repository, folder: str, path: str) -> None:
        """`path` is the recordings file, which may once have had another name or folder."""
        self._repository = repository
        self._paths = f":(literal){folder}", f"*/{posixpath.basename(path)}"
        self._unread = self._versions()
        self._since: dict[Line, int] = {}

    def has(self, line: Line, called: float) -> bool:
        """Whether a commit holds it, but for the user's unpushed ones from after `called`."""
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
        """Each blob, with the date of its commit if that is the user's own."""
        identity = self._repository.ask("var", "GIT_COMMITTER_IDENT") or ""
        user = identity.rpartition("<")[2].partition(">")[0] or None
        yield from dict.fromkeys(self._log(None, "--remotes", "FETCH_HEAD"))
        yield from dict.fromkeys(self._log(user, "--all", "--reflog", "--not", "--remotes"))

    def _log(self, user: str | None, *revisions: str) -> Iterator[tuple[str, int]]:
        commits = self._repository.ask(
            "rev-list",
            "--ignore-missing",
            "--full-history",
            f"--max-count={_MOST_COMMITS}",
            *revisions,
            "--",
            *self._paths,
        )
        if not commits:
            return
        shown = ("--raw", "--no-abbrev", "--no-renames", "--no-show-signature", "--no-color")
        walk = ("--no-walk=unsorted", "--root", "--diff-merges=first-parent", "--no-follow")
        listing = self._repository.ask(
            "log", *shown, *walk, "--format=%at %ae", *commits.split(), "--", *self._paths
        )
        since = _OF_ANOTHER
        for row in filter(None, (listing or "").split("\n")):
            if not row.startswith(":"):
                date, _, author = row.partition(" ")
                since = int(date) if author == user and date.isdecimal() else _OF_ANOTHER
            elif (blob_id := row.split()[3]).strip("0"):
                yield blob_id, since
