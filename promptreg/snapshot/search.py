"""Finds the tracked files of a snapshot that hold a word, without marking any as consulted."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from weakref import WeakKeyDictionary

from promptreg import limits
from promptreg.errors import PromptregError
from promptreg.snapshot.early_exit import start_git
from promptreg.snapshot.files import UnreadableFile, read_from_disk
from promptreg.snapshot.repository import Repository
from promptreg.snapshot.snapshot import LINK, SUBMODULE, UNMERGED, Snapshot
from promptreg.snapshot.states import Commit

# Beyond this many files that differ from the disk, git searches its objects faster than we read.
_MOST_UNLIKE_DISK = 1000
_LISTED: WeakKeyDictionary[Repository, dict[tuple[str, ...], list[str]]] = WeakKeyDictionary()


def candidates(snapshot: Snapshot, words: Sequence[str], topics: Sequence[str]) -> list[str]:
    """Lists at least the tracked files and links that have one of the words and one of the topics.

    A topic may be in any letter case, inside a word, or in the path. git searches the disk several
    times faster than its objects. So it searches there, once for all snapshots, and the files that
    differ from the disk are added.
    """
    snapshot.was_searched = True
    repository = snapshot.repository
    state = snapshot.id if isinstance(snapshot, Commit) else ""
    # Searching the objects of a partial clone would download them one by one.
    is_partial = any((repository.common_dir / "objects/pack").glob("*.promisor"))
    is_sparse = (repository.git_dir / "info/sparse-checkout").exists()
    unlike = []
    if snapshot.kind != "work tree":
        command = ["diff-index", state] if state else ["diff-files"]
        unlike = _paths(repository, *command, "--name-only", "--ignore-submodules")
    # With a thread for each core, git spends more on waiting for its locks than on searching.
    threads = f"--threads={min((os.cpu_count() or 1) // 2, 4) or 1}"
    grep = ["grep", "-lIwF", threads, "--no-color", "--no-recurse-submodules"]
    grep += (f"-e{word}" for word in words)
    found = {path for path, (mode, _) in snapshot.entries.items() if mode == LINK}
    in_objects = not is_partial and (is_sparse or len(unlike) > _MOST_UNLIKE_DISK)
    if in_objects:
        stored = _paths(repository, *grep, state or "--cached")
        found.update(path.removeprefix(f"{state}:") for path in stored)
    if not in_objects or snapshot.kind == "work tree":
        listed, key = _LISTED.setdefault(repository, {}), (*topics, *grep)
        if key not in listed:
            listed[key] = [p for p in _paths(repository, *grep) if _is_about(topics, repository, p)]
        found.update(listed[key], unlike)
    return sorted(found & snapshot.entries.keys())


def _is_about(topics: Sequence[str], repository: Repository, path: str) -> bool:
    try:
        content = read_from_disk(f"{repository.root}/{path}", limits.FILE_BYTES)
    except UnreadableFile:
        return False
    content = (os.fsencode(path) + content).lower()
    return any(os.fsencode(each).lower() in content for each in topics)


def _paths(repository: Repository, command: str, *arguments: str) -> list[str]:
    """Returns the paths that a git command lists. It is run once for each repository."""
    listed, key = _LISTED.setdefault(repository, {}), (command, *arguments)
    if key not in listed:
        with start_git(command, "-z", *arguments, "--", folder=repository.root) as process:
            output, complaint = process.communicate()
        if process.returncode not in (0, 1):
            raise PromptregError(f"`git {command}` failed: {os.fsdecode(complaint).strip()}")
        listed[key] = os.fsdecode(output).split("\0")
    return listed[key]


def texts(snapshot: Snapshot, paths: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yields each file's text, or where a link points. Binary and huge files are left out."""
    repository = snapshot.repository
    for path in paths:
        (mode, blob_id), content = snapshot.entries[path], None
        if mode in (SUBMODULE, UNMERGED):
            continue
        with suppress(UnreadableFile, OSError):
            if snapshot.kind != "work tree" or not os.path.lexists(repository.root / path):
                content = repository.read_blob(blob_id, limits.FILE_BYTES)
            elif mode == LINK:
                content = os.fsencode(os.readlink(repository.root / path))
            else:
                content = read_from_disk(repository.root / path, limits.FILE_BYTES)
        if content and b"\0" not in content[:8000]:
            yield path, content.decode(errors="replace")
