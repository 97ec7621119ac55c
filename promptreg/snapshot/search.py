"""Finds the tracked files of a snapshot that hold a word, without marking any as consulted."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

from promptreg import limits
from promptreg.errors import PromptregError
from promptreg.snapshot.early_exit import start_git
from promptreg.snapshot.files import UnreadableFile, read_from_disk
from promptreg.snapshot.repository import Repository
from promptreg.snapshot.snapshot import LINK, SUBMODULE, UNMERGED, Snapshot
from promptreg.snapshot.states import Commit

# Beyond this many files that differ from the disk, git searches its objects faster than we read.
_MOST_UNLIKE_DISK = 1000


def candidates(snapshot: Snapshot, words: Sequence[str]) -> list[str]:
    """Lists every tracked file and link that has one of the words, and maybe some that do not.

    git searches the disk several times faster than its objects. So it searches there, once for all
    snapshots, and the files that differ from the disk are added.
    """
    repository, pattern = snapshot.repository, "|".join(map(re.escape, words))
    state = snapshot.id if isinstance(snapshot, Commit) else ""
    # Searching the objects of a partial clone would download them one by one.
    is_partial = any((repository.common_dir / "objects/pack").glob("*.promisor"))
    is_sparse = (repository.git_dir / "info/sparse-checkout").exists()
    unlike = []
    if snapshot.kind != "work tree":
        command = ["diff-index", state] if state else ["diff-files"]
        unlike = repository.run(*command, "--name-only", "-z", "--").split("\0")
    if not is_partial and (is_sparse or len(unlike) > _MOST_UNLIKE_DISK):
        listed = _grep(repository, pattern, state or "--cached")
        found = {path.removeprefix(f"{state}:") for path in listed}
        if snapshot.kind == "work tree":
            found.update(_grep(repository, pattern))
    else:
        found = {*_grep(repository, pattern), *unlike}
    found.update(path for path, (mode, _) in snapshot.entries.items() if mode == LINK)
    return sorted(found & snapshot.entries.keys())


@lru_cache(maxsize=4)
def _grep(repository: Repository, pattern: str, *state: str) -> list[str]:
    flags = ["-lzIwE", "--no-color", "--no-recurse-submodules", "-e", pattern]
    with start_git("grep", *flags, *state, "--", folder=repository.root) as process:
        output, complaint = process.communicate()
    if process.returncode not in (0, 1):
        raise PromptregError(f"`git grep` failed: {os.fsdecode(complaint).strip()}")
    return os.fsdecode(output).split("\0")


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
