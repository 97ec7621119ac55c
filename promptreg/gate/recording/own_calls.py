"""Holds the recorded lines that a change adds to what the model really told this clone.

A line is doubted only if the cache has another reply to its request, and nothing else explains
it: no earlier call, no accepted state, and nobody's commit.
"""

from collections.abc import Sequence
from functools import cached_property

from promptreg.gate.project import recordings_merges
from promptreg.gate.project.scope import Scope
from promptreg.gate.recording.committed import Committed, bare
from promptreg.replies.live.access import storage_folder
from promptreg.replies.stored.recordings import Line, Recordings, name_of
from promptreg.snapshot import states
from promptreg.snapshot.snapshot import Snapshot
from promptreg.wording import some


class OwnCalls:
    def __init__(self, target: Snapshot, folder: str) -> None:
        self._target, self._folder = target, folder
        self._bases: list[Snapshot] | None = None
        # For `record`: the real reply takes the line's place, and does not just compete with it.
        self.restores = False
        # By file: each doubted line, and the line as the model gave it.
        self.doubted: dict[str, dict[Line, Line]] = {}
        self._is_new: dict[Recordings, bool] = {}
        self._refreshed: dict[Recordings, set[str]] = {}
        self._histories: dict[str, Committed] = {}
        self._in_bases: dict[str, tuple[set[Line], set[str]]] = {}

    def accept_base_of(self, scope: Scope) -> None:
        """Trusts the scope's bases in place of HEAD. Without this, any commit is believed."""
        self._bases = scope.accepted

    @cached_property
    def _accepted(self) -> list[Snapshot]:
        repository = self._target.repository
        return [*filter(None, [states.head(repository)])] if self._bases is None else self._bases

    @cached_property
    def _merged(self) -> list[Snapshot]:
        return [merge.theirs for merge in recordings_merges.in_progress(self._target.repository)]

    def questions(self, file: Recordings) -> bool:
        """Whether the file's lines need checking. Few do, and otherwise the cache is not opened."""
        if file not in self._is_new:
            has_cache = (storage_folder(self._target.repository) / "cache.db").exists()
            self._is_new[file] = has_cache and not self._is_accepted(file)
        return self._is_new[file]

    def _is_accepted(self, file: Recordings) -> bool:
        if self._target.kind == "commit" and self._bases is None:
            return True
        own = self._target.repository.object_id("blob", file.content)
        return any(each.content_id(file.path) == own for each in self._accepted)

    def doubts(self, file: Recordings, pairs: Sequence[tuple[Line, Line]], called: float) -> bool:
        """Notes the lines that nothing vouches for, and says whether there are any.

        Each pair is a line of `file`, and what this clone got in its place at `called`.
        """
        doubted = {
            line: own
            for line, own in pairs
            if not self._is_vouched_for(file, line, called)
            and not (self._is_refresh(file, line) and self._is_vouched_for(file, own, called))
        }
        if doubted:
            self.doubted.setdefault(file.path, {}).update(doubted)
        return bool(doubted)

    def _is_vouched_for(self, file: Recordings, line: Line, called: float) -> bool:
        if file.path not in self._histories:
            self._histories[file.path] = Committed(self._target.repository, self._folder, file.path)
        return bare(line) in self._known(file.path)[0] or self._histories[file.path].has(
            line, called
        )

    def _is_refresh(self, file: Recordings, line: Line) -> bool:
        """Whether the line's case was refreshed, as when the refresh came in a patch.

        That counts if this clone's own reply is an older one.
        """
        if file not in self._refreshed:
            names = self._known(file.path)[1]
            self._refreshed[file] = {e.line.case for e in file.rows if names & {*e.replaces}}
        return line.case in self._refreshed[file]

    def _known(self, path: str) -> tuple[set[Line], set[str]]:
        """Returns the lines of the accepted states, and their names."""
        if path not in self._in_bases:
            files = (Recordings.read(each, path) for each in (*self._accepted, *self._merged))
            rows = [row for file in files for row in file.rows]
            self._in_bases[path] = {bare(e.line) for e in rows}, {name_of(e.raw) for e in rows}
        return self._in_bases[path]

    def restored(self, file: Recordings) -> bytes:
        """Returns the file's content from before the edits."""
        doubted = self.doubted.get(file.path, {})
        edited = (row for row in file.rows if row.line in doubted)
        real = {e.raw: doubted[e.line].encode(e.replaces, bare=e.is_bare) for e in edited}
        return b"".join(real.get(raw, raw + b"\n") for raw in file.content.split(b"\n"))[:-1]

    @property
    def complaints(self) -> list[str]:
        return [
            f"{path} has a reply for {some(sorted({line.case for line in lines}))} that is not "
            "the one that the model gave this clone"
            for path, lines in self.doubted.items()
        ]
