"""What git and the hook runners say, in environment variables, about why promptreg was started.

The early exit reads two of these variables for itself, since it may import nothing.
"""

import os
from typing import NamedTuple


class HookContext(NamedTuple):
    """What started this run. A `Repository` reads it once, on opening, and keeps it as `hook`."""

    # The index that is being committed. git names it for the hooks of a commit, and for no other.
    index_file: str
    # The other parents of a merge without conflicts, which has written no MERGE_HEAD yet.
    merged: tuple[str, ...]
    # git runs hooks at the top of the work tree. This is the folder that the user is in.
    user_folder: str | None
    is_under_git: bool
    # prek sets the same variables as pre-commit.
    is_under_pre_commit: bool
    # Where pre-commit and prek keep the unstaged edits that they hide.
    patch_folders: tuple[str, ...]
    lefthook_config: str
    # The commits that pre-commit is to check, as they were typed.
    range_start: str | None
    range_end: str | None
    # Where a push goes.
    remote: str | None
    pushed_ref: str
    is_in_ci: bool

    @classmethod
    def read(cls) -> "HookContext":
        get = os.environ.get
        caches = get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        prek_caches = get("LOCALAPPDATA", caches) if os.name == "nt" else caches
        merged = (name for name in os.environ if name.startswith("GITHEAD_"))
        return cls(
            index_file=get("GIT_INDEX_FILE", ""),
            merged=tuple(name.removeprefix("GITHEAD_") for name in merged),
            user_folder=get("GIT_PREFIX"),
            is_under_git="GIT_EXEC_PATH" in os.environ,
            is_under_pre_commit=bool(get("PRE_COMMIT")),
            patch_folders=(
                get("PRE_COMMIT_HOME") or os.path.join(caches, "pre-commit"),
                os.path.join(get("PREK_HOME") or os.path.join(prek_caches, "prek"), "patches"),
            ),
            lefthook_config=get("LEFTHOOK_CONFIG", ""),
            range_start=get("PRE_COMMIT_FROM_REF"),
            # Pushing a root commit, pre-commit names only the branch.
            range_end=get("PRE_COMMIT_TO_REF") or get("PRE_COMMIT_LOCAL_BRANCH"),
            remote=get("PRE_COMMIT_REMOTE_NAME"),
            pushed_ref=get("PROMPTREG_PUSHED_REF") or get("PRE_COMMIT_REMOTE_BRANCH", ""),
            is_in_ci=bool(get("CI")),
        )

    @property
    def is_commit(self) -> bool:
        return bool(self.index_file)

    @property
    def commits_named_files(self) -> bool:
        """Detects `git commit FILE`, which commits an index that it then throws away."""
        return os.path.basename(self.index_file).startswith("next-index")

    @property
    def stages_by_itself(self) -> bool:
        """Says whether the command stages files too, as `git commit -a` does."""
        return self.index_file.endswith(".lock")
