"""What belongs in an export: the watched files, what no commit holds, and a git directory."""

import hashlib
import os
import stat
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from promptreg.errors import PromptregError
from promptreg.extensions.apps.app import App
from promptreg.extensions.apps.export import built
from promptreg.parsing.reader import join
from promptreg.snapshot.files import folders_above
from promptreg.snapshot.repository import Repository
from promptreg.snapshot.snapshot import LINK, SUBMODULE, UNMERGED
from promptreg.snapshot.states import Commit, WorkTree

# One of these kinds, and then all that decides what is written. A copy or a link gives its path.
Source = tuple[Any, ...]
BLOB, COPY, FOLDER, INDEX, SYMLINK, TEXT = "blob", "copy", "folder", "index", "symlink", "text"

_NEVER_READ = frozenset((".git", "__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache"))
_CACHES_OF_NODE = (".cache", ".vite", ".vite-temp", ".tmp")
# They tell git how to write the others, or only keep a folder in being.
_OF_GIT = (".gitattributes", ".gitignore", ".gitkeep")
# Above either, a folder is worth a mount.
_LARGE_BYTES = 32 << 20
_LARGE_COUNT = 2000


def stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class Contents:
    """What an export holds. No link in it leads to the user's files, except installed packages."""

    def __init__(self, app: App, *, may_mount: bool) -> None:
        snapshot = app.snapshot
        self._snapshot, self._may_mount = snapshot, may_mount
        self._checkout = str(snapshot.repository.root)
        self.sources: dict[str, Source] = {}
        # The large files and folders, each with its real path.
        self.mounted: dict[str, str] = {}
        self.index_rows = ""
        # Of the submodules: the folders of their git objects, and what their links say.
        self.objects: list[str] = []
        self._links: dict[str, str] = {}
        self._of_packages: set[str] = set()
        self.folders = {""}
        untracked = _untracked(snapshot.repository)
        installed = [path for path in untracked if _is_installed(f"{self._checkout}/{path}")]
        of_git = (path for path in snapshot.entries if path.endswith(_OF_GIT))
        paths = sorted({*app.watched, *of_git, app.place.file} & snapshot.entries.keys())
        self._add_snapshot(paths, tuple(f"{path}/" for path in installed))
        self._note_folders()
        is_work_tree = isinstance(snapshot, WorkTree)
        nested = (p for p in untracked if is_work_tree and Path(self._checkout, p, ".git").exists())
        named = (join(app.folder, each) for each in app.declaration.installed)
        self._add_all((*installed, *nested, *(p for p in named if not p.startswith(("/", "..")))))
        # The ignored files and folders that are left out.
        self.built = self._add_ignored(app.watched)
        self._add_git_directory()
        self._note_folders()

    def _add_all(self, paths: Iterable[str]) -> None:
        for path in paths:
            if self.sources.keys().isdisjoint(folders_above(path)):
                self._add(path, f"{self._checkout}/{path}")

    def _add_ignored(self, watched: Collection[str]) -> set[str]:
        """Adds what git ignores, less what may be built from other code, which it returns."""
        ignored = _untracked(self._snapshot.repository, "-i", "--exclude-standard")
        usual = {path for path in ignored if built.BUILD_FOLDERS.intersection(path.split("/"))}
        before = set(self.sources)
        self._add_all(path for path in ignored if path not in usual)
        files = {
            path: self.mounted.get(path) or source[1]
            for path, source in self.sources.items()
            if source[0] == COPY or (source[0] == SYMLINK and path in self.mounted)
            if path not in before and self._of_packages.isdisjoint(folders_above(path))
        }
        left_out = built.built_among(files, self._snapshot, watched)
        for path in {e for each in left_out for e in (each, *folders_above(each))} - before:
            self.sources.pop(path, None)
            self.mounted.pop(path, None)
        return (usual - before) | left_out

    def _note_folders(self) -> None:
        self.folders.update(path for path, source in self.sources.items() if source[0] == FOLDER)
        for folder in {path.rpartition("/")[0] for path in self.sources}:
            while folder not in self.folders:
                self.folders.add(folder)
                folder = folder.rpartition("/")[0]

    def _add_snapshot(self, paths: list[str], installed: tuple[str, ...]) -> None:
        snapshot, rows = self._snapshot, []
        edited = snapshot.unlike_index if isinstance(snapshot, WorkTree) else set()
        # They decide the line ends and the filters of every other file.
        rules = [snapshot.entries[path] for path in paths if path.endswith(".gitattributes")]
        attributes = _digest(repr(rules))[:12]
        as_on_disk = self._best_left_as_on_disk(has_attributes=bool(rules))
        no_content = snapshot.repository.object_id("blob", b"")
        entries = [(path, snapshot.entries[path]) for path in paths]
        for path, (mode, blob_id) in entries:  # a submodule's entries are added on the way
            is_edited = path in edited
            if mode == SUBMODULE:
                entries += self._open_submodule(path, blob_id)
            if mode in (SUBMODULE, UNMERGED) or (is_edited and path.startswith(installed)):
                continue
            rows.append(f"{mode} {no_content if is_edited else blob_id}\t{path}\0")
            if is_edited or path in as_on_disk:
                self._add(path, f"{self._checkout}/{path}")
            elif mode == LINK:
                written = self._links.get(blob_id) or snapshot.repository.read_blob(
                    blob_id, 1 << 16
                )
                self._add_link(path, f"{self._checkout}/{path}", os.fsdecode(written or "."))
            else:
                self.sources[path] = (BLOB, mode, blob_id, attributes)
        self.index_rows = "".join(rows)

    def _open_submodule(self, path: str, commit: str) -> list[tuple[str, tuple[str, str]]]:
        """Lists a submodule's files at its commit. In the work tree, it is taken as it is."""
        real = Path(self._checkout, path)
        if isinstance(self._snapshot, WorkTree) or not (real / ".git").exists():
            self._add(path, str(real))
            return []
        repository = self._snapshot.repository
        inner = ("--git-dir", f"{real}/.git")
        listing = repository.ask(*inner, "ls-tree", "-r", "-z", "--full-tree", commit)
        if listing is None:
            raise PromptregError(
                f"the submodule {path} lacks its commit {commit[:10]}. Run `git fetch` in it."
            )
        where = ("rev-parse", "--path-format=absolute", "--git-path", "objects")
        self.objects.append(repository.ask(*inner, *where) or "")
        self._add_all(f"{path}/{e.name}" for e in real.iterdir() if _is_installed(str(e)))
        entries = []
        for row in listing.split("\0")[:-1]:
            description, name = row.split("\t", 1)
            mode, _, blob_id = description.split(" ")
            entries.append((f"{path}/{name}", (mode, blob_id)))
            if mode == LINK:
                self._links[blob_id] = repository.run(*inner, "cat-file", "blob", blob_id)
        return entries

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
                if built.holds_packages(names := os.listdir(real)):
                    self._of_packages.add(path)
                for each in names:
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
        self._of_packages.add(path)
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


def _untracked(repository: Repository, *options: str) -> list[str]:
    listing = repository.run("ls-files", "-z", "-o", "--directory", *options)
    return [path.rstrip("/") for path in listing.split("\0")[:-1]]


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

    A mount would show a link or a git directory as it is, and those may lead out of it. It would
    show a build too.
    """
    size = count = code = 0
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
        code += count <= _LARGE_COUNT and entry.is_file() and built.is_code(entry.path)
    is_large = size > _LARGE_BYTES or count > _LARGE_COUNT
    return is_large and code * 10 < min(count, _LARGE_COUNT)


def _all_under(folder: str) -> Iterator[os.DirEntry[str]]:
    with suppress(OSError):
        for entry in list(os.scandir(folder)):
            yield entry
            if entry.is_dir(follow_symlinks=False):
                yield from _all_under(entry.path)
