"""What belongs in an export: a snapshot's files, what no commit holds, and a git directory."""

import hashlib
import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from promptreg.snapshot.snapshot import LINK, SUBMODULE, UNMERGED, Snapshot
from promptreg.snapshot.states import Commit, WorkTree

# One of these kinds, and then all that decides what is written. A copy or a link gives its path.
Source = tuple[Any, ...]
BLOB, COPY, FOLDER, INDEX, SYMLINK, TEXT = "blob", "copy", "folder", "index", "symlink", "text"

# These were built from the work tree's code, so they must not stand in for the snapshot's.
BUILT = frozenset(("dist", "build", "out", "target", ".next"))
_NEVER_READ = frozenset((".git", "__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache"))
_CACHES_OF_NODE = (".cache", ".vite", ".vite-temp", ".tmp")
# Above either, a folder is worth a mount.
_LARGE_BYTES = 32 << 20
_LARGE_COUNT = 2000


def stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class Contents:
    """What an export holds. No link in it leads to the user's files, except installed packages."""

    def __init__(self, snapshot: Snapshot, *, may_mount: bool) -> None:
        self._snapshot, self._may_mount = snapshot, may_mount
        self._checkout = str(snapshot.repository.root)
        self.sources: dict[str, Source] = {}
        # The large files and folders, each with its real path.
        self.mounted: dict[str, str] = {}
        self.index_rows = ""
        self.folders = {""}
        untracked = self._untracked()
        installed = [path for path in untracked if _is_installed(f"{self._checkout}/{path}")]
        self._add_snapshot(tuple(f"{path}/" for path in installed))
        self._note_folders()
        is_work_tree = isinstance(snapshot, WorkTree)
        nested = (p for p in untracked if is_work_tree and Path(self._checkout, p, ".git").exists())
        submodules = (path for path, (mode, _) in snapshot.entries.items() if mode == SUBMODULE)
        ignored = (
            path
            for path in self._untracked("-i", "--exclude-standard")
            if BUILT.isdisjoint(path.split("/"))
        )
        for path in dict.fromkeys((*installed, *nested, *submodules, *ignored)):
            if not self._is_covered(path):
                self._add(path, f"{self._checkout}/{path}")
        self._add_git_directory()
        self._note_folders()

    def _untracked(self, *options: str) -> list[str]:
        listing = self._snapshot.repository.run("ls-files", "-z", "-o", "--directory", *options)
        return [path.rstrip("/") for path in listing.split("\0")[:-1]]

    def _note_folders(self) -> None:
        self.folders.update(path for path, source in self.sources.items() if source[0] == FOLDER)
        for folder in {path.rpartition("/")[0] for path in self.sources}:
            while folder not in self.folders:
                self.folders.add(folder)
                folder = folder.rpartition("/")[0]

    def _is_covered(self, path: str) -> bool:
        """Whether a file, a link or a folder that was added whole stands above this path."""
        while path := path.rpartition("/")[0]:
            if path in self.sources:
                return True
        return False

    def _add_snapshot(self, installed: tuple[str, ...]) -> None:
        snapshot, rows = self._snapshot, []
        edited = snapshot.unlike_index if isinstance(snapshot, WorkTree) else set()
        # They decide the line ends and the filters of every other file.
        rules = [each for each in snapshot.entries.items() if each[0].endswith(".gitattributes")]
        attributes = _digest(repr(rules))[:12]
        as_on_disk = self._best_left_as_on_disk(has_attributes=bool(rules))
        no_content = snapshot.repository.object_id("blob", b"")
        for path, (mode, blob_id) in snapshot.entries.items():
            is_edited = path in edited
            if mode in (SUBMODULE, UNMERGED) or (is_edited and path.startswith(installed)):
                continue
            rows.append(f"{mode} {no_content if is_edited else blob_id}\t{path}\0")
            if is_edited or path in as_on_disk:
                self._add(path, f"{self._checkout}/{path}")
            elif mode == LINK:
                written = snapshot.repository.read_blob(blob_id, 1 << 16) or b"."
                self._add_link(path, f"{self._checkout}/{path}", os.fsdecode(written))
            else:
                self.sources[path] = (BLOB, mode, blob_id, attributes)
        self.index_rows = "".join(rows)

    def _best_left_as_on_disk(self, *, has_attributes: bool) -> set[str]:
        """Lists what git might download: unchanged LFS files, and any outside a sparse checkout."""
        snapshot, repository = self._snapshot, self._snapshot.repository
        listing = repository.run("ls-files", "-z", ":(attr:filter=lfs)") if has_attributes else ""
        if not (listing or (repository.git_dir / "info/sparse-checkout").exists()):
            return set()
        disk = snapshot if isinstance(snapshot, WorkTree) else WorkTree(repository)
        paths = (disk.outside_checkout | set(listing.split("\0"))) - disk.unlike_index
        return {path for path in paths if disk.entries.get(path) == snapshot.entries.get(path)}

    def _add(self, path: str, real: str, inside: tuple[str, ...] = ()) -> None:
        """Adds what is at `real` on the disk. `inside` has the links that were followed to it."""
        name = path.rpartition("/")[2]
        if path in self.sources or name in _NEVER_READ:
            return
        with suppress(OSError):  # it is gone, or the application could not have read it either
            status = os.lstat(real)
            is_folder, is_shared = stat.S_ISDIR(status.st_mode), path in self.folders
            if is_shared and not is_folder:
                return
            if name == "node_modules" and os.path.isdir(real):
                self._add_packages(path, real)
            elif not is_shared and _is_installed(real):
                self.sources[path] = (SYMLINK, real)
            elif stat.S_ISLNK(status.st_mode):
                self._add_link(path, real, os.readlink(real), inside)
            elif is_folder:
                self.sources[path] = (FOLDER,)
                if self._may_mount and not is_shared and _is_large_and_plain(real):
                    self.mounted[path] = real
                    return
                for each in os.listdir(real):
                    self._add(f"{path}/{each}", f"{real}/{each}", inside)
            elif not stat.S_ISREG(status.st_mode):
                self.sources[path] = (SYMLINK, real)  # a socket or a device holds no data
            elif self._may_mount and status.st_size > _LARGE_BYTES:
                self.sources[path] = (SYMLINK, _view_of(real, path))
                self.mounted[path] = real
            elif os.access(real, os.R_OK):
                self.sources[path] = (COPY, real, *stamp(status))

    def _add_link(self, path: str, real: str, written: str, inside: tuple[str, ...] = ()) -> None:
        """Adds a link into the export if it stays in the checkout, and otherwise its target."""
        target = os.path.normpath(os.path.join(os.path.dirname(real), written))
        if not _is_under(target, self._checkout):
            target = os.path.realpath(target)
        if _is_under(target, self._checkout):
            self._link_inwards(path, target)
        elif not any(_is_under(each, target) for each in (self._checkout, real, *inside)):
            self._add(path, target, (*inside, real))

    def _link_inwards(self, path: str, target: str) -> None:
        folder = os.path.dirname(f"{self._checkout}/{path}")
        self.sources[path] = (SYMLINK, os.path.relpath(target, folder))

    def _add_packages(self, path: str, real: str) -> None:
        """Links each package separately, so that a workspace's package can be the export's."""
        self.sources[path] = (FOLDER,)
        for entry in list(os.scandir(real)):
            each = f"{path}/{entry.name}"
            if each in self.sources or each in self.folders:
                continue
            if entry.is_symlink():
                target = os.path.realpath(entry)
                if _is_under(target, self._checkout):
                    self._link_inwards(each, target)
                else:
                    self.sources[each] = (SYMLINK, target)
            elif not entry.is_dir():
                self._add(each, entry.path)
            elif entry.name.startswith("@") or entry.name == ".bin":
                self._add_packages(each, entry.path)
            elif entry.name not in _CACHES_OF_NODE:
                self.sources[each] = (SYMLINK, entry.path)

    def _add_git_directory(self) -> None:
        """Adds a .git that borrows the checkout's objects, so git answers as it would there."""
        snapshot, repository = self._snapshot, self._snapshot.repository
        branch = repository.branch()
        head = f"ref: {branch}" if branch else repository.commit_id("HEAD")
        config = "[core]\nbare = false\nrepositoryformatversion = "
        is_usual = repository.hash_name == "sha1"
        config += "0" if is_usual else f"1\n[extensions]\nobjectformat = {repository.hash_name}"
        texts = {
            "HEAD": f"{snapshot.id if isinstance(snapshot, Commit) else head}\n",
            "config": f"{config}\n",
            "objects/info/alternates": f"{repository.common_dir}/objects\n",
            "packed-refs": repository.run("for-each-ref", "--format=%(objectname) %(refname)"),
        }
        self.sources.update({f".git/{name}": (TEXT, text) for name, text in texts.items()})
        self.sources[".git/refs"] = (FOLDER,)
        self.sources[".git/index"] = (INDEX, _digest(self.index_rows))
        self._add(".git/shallow", f"{repository.common_dir}/shallow")


def _view_of(real: str, path: str) -> str:
    """Returns the link from `path` to a large file, whose folder is mounted beside the export."""
    folder, name = os.path.split(real)
    return "../" * (path.count("/") + 1) + f".views/{_digest(folder)[:12]}/{name}"


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()


def _is_under(path: str, folder: str) -> bool:
    return os.path.join(path, "").startswith(os.path.join(folder, ""))


def _is_installed(path: str) -> bool:
    marks = (f"{path}/pyvenv.cfg", f"{path}/conda-meta")
    return path.endswith("/node_modules") or any(map(os.path.exists, marks))


def _is_large_and_plain(folder: str) -> bool:
    """Whether the folder is worth mounting, and safe to mount.

    A mount would show a link or a git directory as it is, and those may lead out of it.
    """
    size = count = 0
    for entry in _all_under(folder):
        if entry.name in (".git", "node_modules", "pyvenv.cfg", "conda-meta"):
            return False
        if entry.is_symlink():
            written = os.readlink(entry)
            target = os.path.normpath(os.path.join(os.path.dirname(entry), written))
            if os.path.isabs(written) or not _is_under(target, folder):
                return False
        count += 1
        if size <= _LARGE_BYTES and count <= _LARGE_COUNT:
            size += entry.stat(follow_symlinks=False).st_size
    return size > _LARGE_BYTES or count > _LARGE_COUNT


def _all_under(folder: str) -> Iterator[os.DirEntry[str]]:
    with suppress(OSError):
        for entry in list(os.scandir(folder)):
            yield entry
            if entry.is_dir(follow_symlinks=False):
                yield from _all_under(entry.path)
