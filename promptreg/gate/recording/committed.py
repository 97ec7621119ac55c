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
_MADE_HERE = re.compile(
    r"(?m)^(\w+) (?:commit|cherry-pick|revert|am:|.*: Merge made"
    r"|.*\((?:pick|reword|edit|squash|fixup|continue)\):)"
)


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
        """Each blob, with the date of its commit if that is the user's own.

        One that this clone made stays so when it is pushed, since that may have been unchecked.
        """
        identity = self._repository.ask("var", "GIT_COMMITTER_IDENT") or ""
        user = identity.rpartition("<")[2].partition(">")[0] or None
        reflog = ("log", "-g", "--no-show-signature", "--format=%H %gs", "HEAD", "--branches", "--")
        made_here = set(_MADE_HERE.findall(self._repository.ask(*reflog) or ""))
        yield from dict.fromkeys(self._log(user, made_here, "--remotes", "FETCH_HEAD"))
        yield from dict.fromkeys(self._log(user, None, "--all", "--reflog", "--not", "--remotes"))

    def _log(
        self, user: str | None, own: set[str] | None, *revisions: str
    ) -> Iterator[tuple[str, int]]:
        """With `own`, no other commit counts as the user's."""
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
            "log", *shown, *walk, "--format=%H %at %ae", *commits.split(), "--", *self._paths
        )
        since = _OF_ANOTHER
        for row in filter(None, (listing or "").split("\n")):
            if not row.startswith(":"):
                commit, date, author = row.split(" ", 2)
                is_own = author == user and (own is None or commit in own)
                since = int(date) if is_own and date.isdecimal() else _OF_ANOTHER
            elif (blob_id := row.split()[3]).strip("0"):
                yield blob_id, since
