"""Snapshots of the index, a commit and the work tree."""

import os

from promptreg import limits
from promptreg.snapshot.files import UnreadableFile, read_from_disk
from promptreg.snapshot.repository import Repository
from promptreg.snapshot.snapshot import LINK, PROGRAM, SUBMODULE, Snapshot


class Commit(Snapshot):
    id = ""


def index(repository: Repository, near: Snapshot | None = None) -> Snapshot:
    """Returns what a commit would hold now. git picks the index that GIT_INDEX_FILE names.

    If `near` is a commit, git lists only what differs from it, which in a large tree is quicker.
    """
    start, entries = repository.empty_tree, {}
    if isinstance(near, Commit):
        start, entries = near.id, dict(near.entries)
    # Unlike ls-files, this leaves out files that are only marked with `git add -N`.
    options = ("--cached", "--ita-invisible-in-index", "--no-renames", "--ignore-submodules=none")
    fields = repository.run("diff-index", *options, "-z", start, "--").split("\0")
    for description, path in zip(fields[:-1:2], fields[1::2], strict=True):
        _, mode, _, blob_id, status = description.split(" ")
        if status == "D":
            del entries[path]
        else:
            entries[path] = (mode, blob_id)
    return Snapshot(repository, "index", entries, "Check the path, and `git add` the file.")


def commit(repository: Repository, commit_id: str, label: str = "") -> Snapshot:
    entries = {}
    for row in repository.run("ls-tree", "-r", "-z", "--full-tree", commit_id).split("\0")[:-1]:
        description, path = row.split("\t", 1)
        mode, _, blob_id = description.split(" ")
        entries[path] = (mode, blob_id)
    snapshot = Commit(repository, "commit", entries, label=label or commit_id[:10])
    snapshot.id = commit_id
    return snapshot


def head(repository: Repository) -> Snapshot | None:
    """Returns the snapshot of HEAD, or None before the first commit."""
    commit_id = repository.commit_id("HEAD")
    return commit(repository, commit_id, "HEAD") if commit_id else None


class WorkTree(Snapshot):
    """Tracked files as they are on disk, and untracked files that git does not ignore."""

    def __init__(self, repository: Repository) -> None:
        entries: dict[str, tuple[str, str]] = {}
        self.outside_checkout: set[str] = set()
        self.unlike_index: set[str] = set()
        listing = repository.run("ls-files", "-z", "-v", "-s", "-m", "-o", "--exclude-standard")
        for row in listing.split("\0")[:-1]:
            tag, path = row[0], row[2:]
            if tag != "?":
                description, path = path.split("\t", 1)
                mode, blob_id, _ = description.split(" ")
                entries[path] = (mode, blob_id)
                if mode == SUBMODULE and tag == "C":
                    entries[path] = (mode, "another commit")
                if tag == "H" or mode == SUBMODULE:
                    continue
                if tag in "Ss" and not os.path.lexists(repository.root / path):
                    self.outside_checkout.add(path)
                    continue
            self.unlike_index.add(path)
        root = str(repository.root)
        for path in sorted(self.unlike_index):
            if os.path.islink(f"{root}/{path}"):
                entries[path] = (LINK, "")
            elif os.path.isfile(f"{root}/{path}"):
                entries[path] = (
                    PROGRAM if os.stat(f"{root}/{path}").st_mode & 0o100 else "100644",
                    "",
                )
            else:
                entries.pop(path, None)
        super().__init__(
            repository, "work tree", entries, "Check the path, and that git does not ignore it."
        )

    def _bytes(self, path: str, limit: int) -> bytes:
        mode, blob_id = self.entries[path]
        if path in self.outside_checkout or (mode == LINK and blob_id):
            return super()._bytes(path, limit)
        on_disk = f"{self.repository.root}/{path}"
        return os.fsencode(os.readlink(on_disk)) if mode == LINK else read_from_disk(on_disk, limit)

    def _blob_id(self, path: str) -> str:
        mode, blob_id = self.entries[path]
        if not blob_id:
            try:
                content = self._bytes(path, limits.RECORDINGS_BYTES)
            except UnreadableFile:
                return "unreadable"
            if mode != LINK and b"\r\n" in content:  # which git may convert as it stages them
                blob_id = self.repository.ask("hash-object", "--", path) or ""
            blob_id = blob_id or self.repository.object_id("blob", content)
            if mode != LINK:
                self.entries[path] = (mode, blob_id)
        return blob_id
