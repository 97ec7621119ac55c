"""Adds rewritten recordings to the commit that is being made, where that is safe."""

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
    is_stashed = hook.is_under_pre_commit and _is_stashed(Path(hook.pre_commit_home), paths)
    return not (unstaged or is_linked or is_stashed or any(map(repository.is_ignored, paths)))


def _is_stashed(home: Path, paths: list[str]) -> bool:
    """Whether pre-commit has put aside an edit to one of these files.

    pre-commit hides unstaged edits in a patch, which it cannot apply to a staged rewrite.
    """
    since = time.time() - _SECONDS_A_COMMIT_MAY_TAKE
    recent = (each for each in home.glob("patch*-*") if each.stat().st_mtime > since)
    patches = [each.read_bytes() for each in recent if _may_be_running(each.name.split("-")[1])]
    # git quotes a path that is not ASCII, so such a path may be in any patch.
    return any(not path.isascii() or path.encode() in patch for patch in patches for path in paths)


def _may_be_running(process_id: str) -> bool:
    """Whether the process that a patch is named for may be alive. A patch outlives its process."""
    return not process_id.isdecimal() or is_running(int(process_id))
