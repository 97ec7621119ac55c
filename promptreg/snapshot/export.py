"""Puts a snapshot's files on the disk, so that its code can run. The work tree is never changed."""

import fcntl
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from promptreg.errors import PromptregError
from promptreg.snapshot.repository import Repository
from promptreg.snapshot.snapshot import SUBMODULE, UNMERGED, Snapshot
from promptreg.snapshot.states import WorkTree

# These were built from the work tree's code, so they must not stand in for the snapshot's.
_BUILT = frozenset(("__pycache__", "dist", "build", "out", "target", ".next"))
_PLAIN_GIT = (
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "core.fsmonitor=false",
    f"core.hooksPath={os.devnull}",
)


@contextmanager
def on_disk(snapshot: Snapshot) -> Iterator[Path]:
    """The top folder: the checkout if it holds just these files, and else an export."""
    repository = snapshot.repository
    if snapshot.kind == "work tree" or not WorkTree(repository).changed_from(snapshot):
        yield repository.root
        return
    with _free_folder(repository.common_dir / "promptreg-exports") as folder:
        _write(snapshot, folder)
        _link_uncommitted(snapshot, folder)
        yield folder


@contextmanager
def _free_folder(parent: Path) -> Iterator[Path]:
    """Folders are kept, so that the next run writes only the files that differ."""
    for number in count():
        folder = parent / str(number)
        folder.mkdir(parents=True, exist_ok=True)
        with folder.with_suffix(".lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            yield folder
            return


def _write(snapshot: Snapshot, folder: Path) -> None:
    """Through git, which applies the file modes, line ends and filters of a real checkout."""
    wanted, written = folder.with_suffix(".wanted"), folder.with_suffix(".index")
    # A run that was killed may have left these.
    for leftover in (wanted, Path(f"{wanted}.lock"), Path(f"{written}.lock")):
        leftover.unlink(missing_ok=True)
    rows = "".join(
        f"{mode} {blob_id}\t{path}\0"
        for path, (mode, blob_id) in snapshot.entries.items()
        if mode not in (SUBMODULE, UNMERGED)
    )

    def git(index: Path, *arguments: str, given: str = "") -> str:
        settings = (word for setting in _PLAIN_GIT for word in ("-c", setting))
        places = {
            "GIT_DIR": str(snapshot.repository.common_dir),
            "GIT_WORK_TREE": str(folder),
            "GIT_INDEX_FILE": str(index),
        }
        finished = subprocess.run(
            ["git", *settings, *arguments],
            cwd=folder,
            env=os.environ | places,
            input=os.fsencode(given),
            capture_output=True,
        )
        if finished.returncode:
            raise PromptregError(
                f"the files of {snapshot.label} could not be written to {folder}: "
                f"{os.fsdecode(finished.stderr).strip()}. Delete that folder's parent and retry."
            )
        return os.fsdecode(finished.stdout).strip()

    git(wanted, "update-index", "-z", "--index-info", given=rows)
    tree = git(wanted, "write-tree")
    git(written, "clean", "-ffdxq")
    git(written, "read-tree", "--reset", "-u", "--no-recurse-submodules", tree)


def _link_uncommitted(snapshot: Snapshot, folder: Path) -> None:
    """What no commit holds is the checkout's: installed packages, local data and submodules."""
    repository = snapshot.repository
    installed = (
        path
        for path in _untracked(repository)
        if Path(path).name == "node_modules" or (repository.root / path / "pyvenv.cfg").exists()
    )
    submodules = (path for path, (mode, _) in snapshot.entries.items() if mode == SUBMODULE)
    for path in (*installed, *submodules, *_untracked(repository, "-i", "--exclude-standard")):
        link = folder / path
        # A path through a link would lead back into the checkout.
        if _BUILT.isdisjoint(Path(path).parts) and link.resolve().is_relative_to(folder.resolve()):
            with suppress(FileExistsError, NotADirectoryError):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(repository.root / path)


def _untracked(repository: Repository, *options: str) -> list[str]:
    listing = repository.run("ls-files", "-z", "--others", "--directory", *options)
    return [path.rstrip("/") for path in listing.split("\0")[:-1]]
