"""Adds rewritten recordings to the commit that is being made, where that is safe."""

import re
import time
from pathlib import Path

from promptreg.processes import is_running
from promptreg.snapshot.snapshot import Snapshot
from promptreg.snapshot.states import WorkTree

_SECONDS_A_COMMIT_MAY_TAKE = 3600


def can_stage(index: Snapshot, paths: list[str]) -> bool:
    """Whether it is safe to add these files to the commit. Call it before they are rewritten."""
    repository, hook = index.repository, index.repository.hook
    # After `git commit FILE` the real index would undo it, and a clean merge has its tree already.
    if hook.commits_named_files or hook.merged:
        return False
    unstaged = WorkTree(repository).changed_from(index, paths)
    is_linked = any(
        (repository.root / path).resolve() != repository.root.resolve() / path for path in paths
    )
    is_stashed = hook.is_under_pre_commit and _is_stashed(hook.patch_folders, paths)
    return not (unstaged or is_linked or is_stashed or any(map(repository.is_ignored, paths)))


def _is_stashed(folders: tuple[str, ...], paths: list[str]) -> bool:
    """Whether pre-commit or prek has put aside an edit to one of these files.

    They hide unstaged edits in a patch, which they cannot apply to a staged rewrite.
    """
    found = (each for folder in folders for each in Path(folder).glob("*-*"))
    patches = [each.read_bytes() for each in found if _is_patch_in_use(each)]
    # git quotes a path that is not ASCII, so such a path may be in any patch.
    return any(not path.isascii() or path.encode() in patch for patch in patches for path in paths)


def _is_patch_in_use(file: Path) -> bool:
    """Whether it is a patch whose process may be alive. A patch outlives its process."""
    named = re.fullmatch(r"(?:patch)?\d+-(\d+)(?:\.patch)?", file.name)
    since = time.time() - _SECONDS_A_COMMIT_MAY_TAKE
    return named is not None and file.stat().st_mtime > since and is_running(int(named[1]))
