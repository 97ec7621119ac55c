"""The recordings in one snapshot, and which version each file belongs to."""

import posixpath
from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial

from promptreg.checks.case import Case
from promptreg.gate.project import recordings_merges as merges
from promptreg.gate.recording.own_calls import OwnCalls
from promptreg.prompts.version import Version
from promptreg.replies.stored.recordings import CALIBRATION_FILE, Recordings
from promptreg.replies.stored.recordings_file import Checkout
from promptreg.run.subject import fingerprint
from promptreg.snapshot.files import Files, Folder, UnreadableFile
from promptreg.snapshot.snapshot import Snapshot
from promptreg.suite.loading import Suite


class RecordingsIndex:
    # What writes the files. Only `prepare_to_write` sets it.
    checkout: Checkout

    def __init__(self, snapshot: Snapshot, suite: Suite) -> None:
        self._snapshot, self._suite = snapshot, suite
        self._stored: dict[str, Recordings] = {}
        self._after_merge: dict[str, Recordings] = {}
        self._former_paths: set[str] = set()
        self._of_removed: set[str] = set()
        self.own_calls = OwnCalls(snapshot, suite.config.recordings)

    def follow(self, earlier: Suite) -> None:
        """Tells it where the files were before, which a renamed prompt or folder does not."""
        self._former_paths = set(map(earlier.recordings_path, earlier.versions))
        # A version whose files are still there may have passed to another configuration.
        files = self._snapshot
        kept = (
            e
            for e in earlier.versions
            if not e.name or files.holds(e.path) or e.path in files.entries
        )
        self._of_removed = self._former_paths - set(map(earlier.recordings_path, kept))

    def prepare_to_write(self, checkout: Checkout) -> None:
        """Notes the files on the disk. Call it after `follow`, and before asking for any reply."""
        checkout.note([*self.files, *map(self._suite.recordings_path, self._suite.versions)])
        self.checkout = checkout

    def stored(self, path: str) -> Recordings:
        if path not in self._stored:
            self._stored[path] = self._read(self._snapshot, path)
        return self._stored[path]

    def on_disk(self, path: str) -> Recordings:
        return self._read(Folder(self._snapshot.repository.root), path)

    def _read(self, files: Files, path: str) -> Recordings:
        file = Recordings.read(files, path)
        file.witness = self.own_calls
        return file

    def after_merge(self, path: str) -> Recordings:
        """Returns the stored file, less any replies that one side of a merge did away with."""
        if path not in self._after_merge:
            file = self.stored(path)
            for merge in self.merges if file.lines else ():
                if not merge.took_one_side(self._snapshot, path):
                    file = file.holding(merge.sides(self._snapshot, file).merged(file.lines))
            self._after_merge[path] = file
        return self._after_merge[path]

    @cached_property
    def merges(self) -> list[merges.Merge]:
        is_past = self._snapshot.kind == "commit"
        return [] if is_past else list(merges.in_progress(self._snapshot.repository))

    def current(self, version: Version) -> Recordings:
        """Returns the recordings that the version's next file starts from."""
        path = self._suite.recordings_path(version)
        return self.after_merge(self.moves.get(path, path))

    def fallbacks(self, version: Version) -> list[Callable[[], Recordings]]:
        """Lists the places that may have a paid reply which the version's own file lacks."""
        path = self._suite.recordings_path(version)
        fallbacks: list[Callable[[], Recordings]] = [partial(self.current, version)]
        if self._snapshot.kind == "index":
            fallbacks.append(cache(partial(self.on_disk, path)))
        return [*fallbacks, partial(self.stored, path)]

    @cached_property
    def files(self) -> list[str]:
        try:
            paths = self._snapshot.under(self._suite.config.recordings)
        except UnreadableFile:
            paths = []
        former = filter(self._snapshot.content_id, self._former_paths)
        return sorted({*(path for path in paths if path.endswith(".jsonl")), *former})

    @cached_property
    def orphans(self) -> list[str]:
        """The files of versions that are gone. Another program's files are not among them."""
        taken = set(map(self._suite.recordings_path, self._suite.versions))
        taken.add(posixpath.join(self._suite.config.recordings, CALIBRATION_FILE))
        ours = (path for path in self.files if path not in taken and self._is_ours(path))
        return [path for path in ours if self.stored(path).lines and not self.stored(path).faults]

    @property
    def spent(self) -> list[str]:
        """The orphans that this change leaves: those of versions that it renames or removes."""
        left = {*self._of_removed, *self.moves.values()}
        return [path for path in self.orphans if path in left]

    def _is_ours(self, path: str) -> bool:
        """Whether the file is ours. One in a subfolder may be another configuration's."""
        owner = posixpath.dirname(path[len(self._suite.config.recordings) :].lstrip("/"))
        return path in self._former_paths or not owner or owner in self._suite.prompts

    def _keys(self, version: Version, cases: Sequence[Case]) -> set[str | None]:
        """Returns the keys of the cases' requests.

        An application's requests are not known until it runs, so its cases' ids stand in.
        """
        if not version.runs_code:
            return {fingerprint(version, case) for case in cases}
        ids = {case.id for case in cases}
        return {e.key for path in self.orphans for e in self.stored(path).lines if e.case in ids}

    @cached_property
    def moves(self) -> dict[str, str]:
        """Maps each renamed version's path to the file that answers most of its requests."""
        if not self.orphans:
            return {}
        prompts = self._suite.prompts
        wanting: dict[str, set[str | None]] = {}
        for version in self._suite.versions:
            path, prompt = self._suite.recordings_path(version), prompts[version.prompt]
            keys, own = self._keys(version, prompt.cases_of(version)), self.stored(path)
            if version.runs_code and own.content:
                continue
            if not own.content or not keys & own.by_key.keys():
                wanting[path] = keys
        # Where versions were renumbered in a row, one's file is under the next one's old name.
        offered = [*self.orphans, *wanting]
        moves = {}
        for path, keys in wanting.items():
            answered = {each: len(keys & self.stored(each).by_key.keys()) for each in offered}
            if any(answered.values()):
                moves[path] = max(answered, key=answered.__getitem__)
        return moves
