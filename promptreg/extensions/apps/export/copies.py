"""Makes a folder hold just the given contents, and writes only what is not there yet."""

import marshal
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Container
from contextlib import suppress
from pathlib import Path

from promptreg.extensions.apps.export.contents import (
    BLOB,
    COPY,
    FOLDER,
    SYMLINK,
    TEXT,
    Contents,
    Source,
    stamp,
)
from promptreg.extensions.apps.export.place import remove
from promptreg.snapshot.repository import Repository

Stamps = dict[str, tuple[int, ...]]
_PLAIN_GIT = (
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "core.fsmonitor=false",
    f"core.hooksPath={os.devnull}",
)
# Above this, a process is cheap beside the copy that a clone may spare.
_WORTH_CLONING = 1 << 20
_CLONE = ("cp", "-p", "-c" if sys.platform == "darwin" else "--reflink=auto")
_A_FOLDER, _A_CLOSED_FOLDER = (), (0,)


def stamps_under(root: str, known: Container[str] | None = None) -> Stamps:
    """Stamps everything in a folder, by its path there. With `known`, it enters no other folder."""
    stamps: Stamps = {}
    waiting = [""]
    while waiting:
        prefix = waiting.pop()
        # An application may be at work in it.
        with suppress(OSError), os.scandir(f"{root}/{prefix}") as entries:
            for entry in entries:
                path, status = prefix + entry.name, entry.stat(follow_symlinks=False)
                if not entry.is_dir(follow_symlinks=False):
                    stamps[path] = stamp(status)
                elif status.st_mode & 0o700 != 0o700:
                    stamps[path] = _A_CLOSED_FOLDER
                else:
                    stamps[path] = _A_FOLDER
                    if known is None or path in known:
                        waiting.append(f"{path}/")
    return stamps


def write(contents: Contents, repository: Repository, root: Path) -> Stamps:
    """Writes the contents, or raises OSError. A list beside them says what each was made from."""
    listing, sources = root.parent.with_name("written"), contents.sources
    if root.is_symlink() or not os.access(root, os.R_OK | os.W_OK | os.X_OK):
        remove(root)
    root.mkdir(parents=True, exist_ok=True)
    for beside in set(root.parent.iterdir()) - {root}:
        remove(beside)
    written: dict[str, tuple[Source, tuple[int, ...]]] = {}
    with suppress(OSError, EOFError, ValueError, TypeError):
        written = dict(marshal.loads(listing.read_bytes()))
    stamps = {}
    for path, found in stamps_under(str(root), contents.folders).items():
        if path in contents.folders:
            is_right = found == _A_FOLDER
        else:
            is_right = written.get(path) == (sources.get(path), found)
        if is_right:
            stamps[path] = found
        else:
            remove(f"{root}/{path}")
    for folder in sorted(contents.folders - stamps.keys() - {""}):
        os.makedirs(f"{root}/{folder}", exist_ok=True)
        stamps[folder] = _A_FOLDER
    if missing := {path: source for path, source in sources.items() if path not in stamps}:
        _require_room(sum(each[3] for each in missing.values() if each[0] == COPY), root)
        _check_out(contents, missing, repository, root)
        # So that a write within the same tick of the clock still changes a stamp.
        earlier = time.time() - 2
        for path, source in missing.items():
            with suppress(FileNotFoundError):  # the user has just deleted it
                _make(source, place := f"{root}/{path}")
                if source[0] not in (COPY, SYMLINK):
                    os.utime(place, (earlier, earlier))
                stamps[path] = stamp(os.lstat(place))
        files = (path for path in stamps if path in sources and sources[path][0] != FOLDER)
        listing.write_bytes(marshal.dumps({path: (sources[path], stamps[path]) for path in files}))
    return stamps


def _require_room(size: int, root: Path) -> None:
    """Raises OSError if the copies would not fit. A clone on macOS takes no room."""
    if sys.platform != "darwin" and size > shutil.disk_usage(root).free:
        raise OSError(f"there is no room for {size >> 20:,} MiB of files that are not committed")


def _make(source: Source, place: str) -> None:
    if source[0] == SYMLINK:
        os.symlink(source[1], place)
    elif source[0] == TEXT:
        Path(place).write_bytes(os.fsencode(source[1]))
    elif source[0] == COPY:
        clone = (*_CLONE, source[1], place)
        if source[3] < _WORTH_CLONING or subprocess.run(clone, capture_output=True).returncode:
            shutil.copyfile(source[1], place)
            os.chmod(place, source[2] & 0o777)
            os.utime(place, ns=(source[4], source[4]))


def _check_out(
    contents: Contents, missing: dict[str, Source], repository: Repository, root: Path
) -> None:
    """Writes files through git, which applies a real checkout's modes, line ends and filters."""
    places = {
        "GIT_DIR": str(repository.common_dir),
        "GIT_WORK_TREE": str(root),
        "GIT_INDEX_FILE": f"{root}/.git/index",
    }
    if contents.objects:
        places["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = os.pathsep.join(contents.objects)

    def git(*arguments: str, given: str) -> None:
        settings = (word for setting in _PLAIN_GIT for word in ("-c", setting))
        finished = subprocess.run(
            ["git", *settings, *arguments],
            cwd=root,
            env=os.environ | places,
            input=os.fsencode(given),
            capture_output=True,
        )
        if finished.returncode:
            raise OSError(os.fsdecode(finished.stderr).strip())

    if ".git/index" in missing:
        git("update-index", "-z", "--index-info", given=contents.index_rows)
    if blobs := "".join(f"{path}\0" for path, source in missing.items() if source[0] == BLOB):
        git("checkout-index", "--force", "-z", "--stdin", given=blobs)
