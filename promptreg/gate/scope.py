"""What a run judges, what it compares that with, and how much of it runs."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from promptreg.errors import UsageError
from promptreg.snapshot import states
from promptreg.snapshot.repository import Repository
from promptreg.snapshot.snapshot import Snapshot


@dataclass(frozen=True)
class Scope:
    target: Snapshot
    base: Snapshot | None
    only_changed: bool = False
    occasion: Literal["commit", "push", "other"] = "other"
    why_no_base: str = "there is no earlier commit"


def revision(repository: Repository, name: str) -> Snapshot:
    commit_id = repository.require_commit(name)
    return states.commit(repository, commit_id, "" if commit_id.startswith(name) else name)


def is_commit_id(text: str) -> bool:
    """Not the row of zeros that git and CI systems write for no commit."""
    return bool(text.strip("0"))


def target_of(repository: Repository, *, staged: bool, rev: str | None) -> Snapshot:
    if staged and rev:
        raise UsageError("--staged and --rev each name what to check. Give one.")
    if rev:
        return revision(repository, rev)
    return states.index(repository) if staged else states.WorkTree(repository)


def requested(
    repository: Repository,
    *,
    staged: bool = False,
    rev: str | None = None,
    base: str | None = None,
    changed: bool = False,
) -> Scope:
    target = target_of(repository, staged=staged, rev=rev)
    if base:
        return Scope(target, revision(repository, base), changed)
    named = _named_by_ci(repository, rev or "HEAD")
    if named is None:
        return Scope(target, states.head(repository), changed)
    commit_id, what_to_fetch = named
    if commit_id:
        return Scope(target, states.commit(repository, commit_id), changed)
    why = f"the base was not fetched. Run `{what_to_fetch}`, or clone the full history"
    return Scope(target, None, changed, why_no_base=why)


def _named_by_ci(repository: Repository, tip: str) -> tuple[str | None, str] | None:
    """The base commit if it is here, and the command that fetches it."""
    environment = os.environ
    event = _github_event()
    if branch := environment.get("GITHUB_BASE_REF"):
        for name in (f"origin/{branch}", _dig(event, "pull_request", "base", "sha")):
            found = repository.commit_id(name) if name else None
            if found and (fork_point := repository.merge_base(found, tip)):
                return fork_point, ""
        return None, f"git fetch --unshallow origin {branch}"
    for name in (
        environment.get("CI_MERGE_REQUEST_DIFF_BASE_SHA", ""),
        environment.get("CI_COMMIT_BEFORE_SHA", ""),
        _dig(event, "before") or _dig(event, "merge_group", "base_sha"),
    ):
        if is_commit_id(name):
            return repository.commit_id(name), f"git fetch origin {name}"
    return None


def _github_event() -> object:
    try:
        return json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    except (KeyError, OSError, ValueError):
        return None


def _dig(value: object, *keys: str) -> str:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, str) else ""


def of_range(repository: Repository, start: str | None, end: str, *, pushing: bool) -> Scope:
    """`start` may be missing, or unknown here, for a push: a new branch or a forced one."""
    tip = repository.require_commit(end)
    if pushing:
        known = repository.commit_id(start) if start and is_commit_id(start) else None
        known = known or repository.last_pushed_ancestor(tip)
    else:
        known = repository.require_commit(start) if start else None
    fork_point = known and (repository.merge_base(known, tip) or known)
    if pushing and fork_point and fork_point != known:
        # After a rebase, the commits of the branch underneath are not this push's doing.
        pushed = repository.last_pushed_ancestor(tip)
        if pushed and pushed != tip and repository.merge_base(pushed, fork_point) == fork_point:
            fork_point = pushed
    base = states.commit(repository, fork_point) if fork_point else None
    occasion: Literal["push", "other"] = "push" if pushing else "other"
    why = "no earlier commit has been pushed" if pushing else Scope.why_no_base
    return Scope(states.commit(repository, tip), base, True, occasion, why)


def of_hook(repository: Repository) -> Scope | None:
    """The commit or push that started the hook, if one did."""
    environment = os.environ
    if environment.get("GIT_INDEX_FILE"):
        return Scope(states.index(repository), states.head(repository), True, "commit")
    # Pushing a root commit, pre-commit names only the branch.
    end = environment.get("PRE_COMMIT_TO_REF") or environment.get("PRE_COMMIT_LOCAL_BRANCH")
    if not end:
        return None
    pushing = "PRE_COMMIT_REMOTE_NAME" in environment
    return of_range(repository, environment.get("PRE_COMMIT_FROM_REF"), end, pushing=pushing)
