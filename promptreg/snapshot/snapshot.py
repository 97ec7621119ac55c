"""The files of one state of a repository, with symbolic links resolved the same way in each."""

import os
import posixpath
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Literal

from promptreg import limits
from promptreg.reasons import Code
from promptreg.snapshot.files import Files, UnreadableFile, folders_above, too_large
from promptreg.snapshot.repository import Repository

LINK = "120000"
PROGRAM = "100755"
SUBMODULE = "160000"
UNMERGED = "000000"
_MOST_LINKS = 40
_MOST_PLACES = 200
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


class Snapshot(Files):
    def __init__(
        self,
        repository: Repository,
        kind: Literal["commit", "index", "work tree"],
        entries: dict[str, tuple[str, str]],
        absent_remedy: str = "Check the path.",
        label: str = "",
    ) -> None:
        """Makes a snapshot from `entries`, which maps each path to its git mode and blob id."""
        self.repository = repository
        self.kind = kind
        self.label = label or kind
        self.entries = entries
        self._absent_remedy = absent_remedy
        # Whatever was computed from this snapshot depends on these files and folders alone.
        self.consulted: set[str] = set()
        self.opened: set[str] = set()
        # Unless this is set, and then a word in any tracked file may matter too.
        self.was_searched = False

    @cached_property
    def paths(self) -> list[str]:
        """Lists every stored path. Unlike `under`, this marks none as consulted."""
        return sorted(self.entries)

    def _blob_id(self, path: str) -> str:
        return self.entries[path][1]

    def _bytes(self, path: str, limit: int) -> bytes:
        content = self.repository.read_blob(self._blob_id(path), limit)
        if content is None:
            raise too_large(limit)
        return content

    def _stored_under(self, folder: str) -> list[str]:
        if not folder:
            return self.paths
        # "0" is the character after "/".
        start, end = (bisect_left(self.paths, folder + edge) for edge in "/0")
        return self.paths[start:end]

    def holds(self, folder: str) -> bool:
        """Says whether any file is stored below the folder. This marks nothing as consulted."""
        return bool(self._stored_under(folder))

    def _resolve(self, path: str, passed: set[str] | None = None) -> str:
        """Returns the stored path. `passed` gets each link and submodule on the way."""
        remaining, resolved, links = path.split("/")[::-1], "", 0
        while remaining:
            part = remaining.pop()
            if part == "..":
                if not resolved:
                    raise _outside(links)
                resolved = posixpath.dirname(resolved)
            elif part not in ("", "."):
                step = f"{resolved}/{part}" if resolved else part
                mode = self.entries.get(step, ("", ""))[0]
                if passed is not None and mode in (LINK, SUBMODULE):
                    passed.add(step)
                if mode == SUBMODULE:
                    self.consulted.add(step)
                    raise UnreadableFile(
                        f"is in the submodule {step}",
                        "Run promptreg inside the submodule, or keep the file in this repository.",
                    )
                if mode != LINK:
                    resolved = step
                    continue
                links += 1
                self.consulted.add(step)
                if links > _MOST_LINKS:
                    raise UnreadableFile("is a loop of symbolic links", "Point the link at a file.")
                destination = os.fsdecode(self._bytes(step, limits.FILE_BYTES))
                if destination.startswith("/") or os.path.isabs(destination):
                    raise _outside(links)
                remaining += destination.split("/")[::-1]
        self.consulted.add(resolved)
        return resolved

    def under(self, folder: str) -> list[str]:
        return sorted(self._walk(folder, ()))

    def _walk(self, folder: str, inside: tuple[str, ...]) -> Iterator[str]:
        real = self._resolve(folder)
        if any(f"{outer}/".startswith(f"{real}/" if real else "") for outer in inside):
            return  # a link back to a folder that is being listed
        for stored in self._stored_under(real):
            path = (
                stored
                if folder == real
                else posixpath.join(folder, stored[len(real) :].lstrip("/"))
            )
            if self.entries[stored][0] == LINK and self._is_folder(path):
                yield from self._walk(path, (*inside, posixpath.dirname(stored)))
            else:
                yield path

    def _is_folder(self, path: str) -> bool:
        try:
            return bool(self._stored_under(self._resolve(path)))
        except UnreadableFile:
            return False

    def exists(self, path: str) -> bool:
        try:
            return self._resolve(path) in self.entries
        except UnreadableFile:
            return True  # so that reading it gives the reason

    def read(self, path: str, limit: int = limits.FILE_BYTES) -> bytes:
        self.opened.add(path)
        real = self._resolve(path)
        if real not in self.entries:
            link = "" if real == path else f"is a symbolic link to {real}, which "
            remedy = self._absent_remedy
            if stored := self.stored_spelling(real):
                remedy = f"Spell it as git has it, in letter case and accents too: {stored}"
            raise UnreadableFile(f"{link}is not in {self._name}", remedy)
        if self.entries[real][0] == UNMERGED:
            remedy = "Resolve it and `git add` it."
            raise UnreadableFile("has an unresolved merge conflict", remedy, Code.MERGE_CONFLICT)
        content = self._bytes(real, limit)
        if content.startswith(_LFS_POINTER):
            raise UnreadableFile(
                "is a Git LFS pointer", "Store it in git itself: `git lfs untrack`, then add it."
            )
        return content

    def stored_spelling(self, path: str) -> str | None:
        """Returns the stored path that macOS or Windows would open under this name."""
        return self._by_folded_name.get(fold_name(path))

    @cached_property
    def _by_folded_name(self) -> dict[str, str]:
        return {fold_name(path): path for path in self.entries}

    @property
    def _name(self) -> str:
        return self.label if self.kind == "commit" else f"the {self.label}"

    def content_id(self, path: str) -> str:
        """Returns an id that only equal files share, or "" for an absent or unreadable one."""
        try:
            real = self._resolve(path)
            return self._blob_id(real) if real in self.entries else ""
        except UnreadableFile:
            return ""

    def watch(self, paths: Iterable[str]) -> dict[str, str]:
        """Returns an id for all that is stored on the way to these files, which covers its mode."""
        stored: set[str] = set()
        for path in paths:
            with suppress(UnreadableFile):
                is_plain = self.entries.get(path, (LINK,))[0] != LINK
                stored.add(path if is_plain else self._resolve(path, stored))
        self.opened.update(stored)
        return {
            path: self._blob_id(path) + "x" * (self.entries[path][0] == PROGRAM)
            for path in stored & self.entries.keys()
        }

    @property
    def footprint(self) -> list[str]:
        """Returns the consulted places, merged to fit a command line. The top one is empty."""
        places = set(self.consulted)
        while True:
            outermost = [place for place in places if not places.intersection(folders_above(place))]
            if len(outermost) <= _MOST_PLACES:
                return sorted(outermost)
            deepest = max(place.count("/") for place in outermost)
            places = {posixpath.dirname(p) if p.count("/") == deepest else p for p in outermost}

    def changed_from(self, other: "Snapshot | None", places: Iterable[str] = ("",)) -> list[str]:
        """Returns the stored paths, at or below `places`, that differ between the two."""
        sides = (self,) if other is None else (self, other)
        paths = {
            path
            for place in list(places)
            for side in sides
            for path in (place, *side._stored_under(place))
            if path in side.entries
        }
        return sorted(
            path for path in paths if other is None or self._identity(path) != other._identity(path)
        )

    def _identity(self, path: str) -> tuple[str, str] | None:
        if path not in self.entries:
            return None
        return self.entries[path][0], self._blob_id(path)


def fold_name(path: str) -> str:
    """Returns what two paths share if macOS or Windows takes them for one."""
    return unicodedata.normalize("NFD", path).lower()


def _outside(links: int) -> UnreadableFile:
    what = "is a symbolic link that leaves" if links else "is outside"
    return UnreadableFile(
        f"{what} the repository", "Keep the file in the repository, and use a relative path to it."
    )
