"""Adds rewritten recordings to the commit that is being made, where that is safe."""

import os
import time
from pathlib import Path

from promptreg.snapshot.snapshot import Snapshot
from promptreg.snapshot.states import WorkTree

_SECONDS_A_COMMIT_MAY_TAKE = 3600


def can_stage(index: Snapshot, paths: list[str]) -> bool:
    """To be asked before the files are rewritten."""
    # After `git commit FILE` the real index would undo it, and a clean merge has its tree already.
    if "next-index" in os.environ.get("GIT_INDEX_FILE", "") or any(
        name.startswith("GITHEAD_") for name in os.environ
    ):
        return False
    repository = index.repository
    unstaged = WorkTree(repository).changed_from(index, paths)
    is_linked = any(
        (repository.root / path).resolve() != repository.root.resolve() / path for path in paths
    )
    return not (
        unstaged or is_linked or any(map(repository.is_ignored, paths)) or _is_stashed(paths)
    )


def _is_stashed(paths: list[str]) -> bool:
    """pre-commit hides unstaged edits in a patch, which it cannot apply to a staged rewrite."""
    if not os.environ.get("PRE_COMMIT"):
        return False
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    home = Path(os.environ.get("PRE_COMMIT_HOME") or caches / "pre-commit")
    since = time.time() - _SECONDS_A_COMMIT_MAY_TAKE
    patches = [each.read_bytes() for each in home.glob("patch*-*") if each.stat().st_mtime > since]
    # git quotes a path that is not ASCII, so such a path may be in any patch.
    return any(not path.isascii() or path.encode() in patch for patch in patches for path in paths)
