"""What a run judges, what it compares that with, and how much of it runs.

A commit or a push answers for what it adds to work that was already accepted. That is HEAD or the
remote's tip, and whatever it takes in from commits that are already pushed.
"""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from promptreg import shell
from promptreg.errors import UsageError
from promptreg.snapshot import states
from promptreg.snapshot.history import History
from promptreg.snapshot.repository import Repository
from promptreg.snapshot.snapshot import Snapshot


class OtherBase(NamedTuple):
    """Accepted work that the base does not hold."""

    snapshot: Snapshot
    # Where it parted from the base. None if they share no history.
    fork: Snapshot | None
    # It is the tip that a force push replaces, so the target may lack some of it.
    replaced: bool = False


class Scope(NamedTuple):
    target: Snapshot
    base: Snapshot | None
    only_changed: bool = False
    occasion: Literal["commit", "push", "other"] = "other"
    why_no_base: str = "there is no earlier commit"
    others: tuple[OtherBase, ...] = ()
    # The base is the tip of a default branch, which takes a must-pass failure from nobody.
    onto_trunk: bool = False
    # The tip that a push replaces was never fetched. It may have passed anything, so every case
    # runs and no failure is an old one.
    unknown_tip: bool = False
    # The command that brings a base which exists, but is not in this clone.
    fetch: str = ""
    # Where a push goes. Empty if the hook was not told.
    pushed_ref: str = ""
    # The user chose the base, so no other takes its place.
    names_base: bool = False

    @property
    def is_hook(self) -> bool:
        return self.occasion != "other"

    @property
    def accepted(self) -> list[Snapshot]:
        """The base, and each other state that the target is held to."""
        return [*filter(None, [self.base]), *(each.snapshot for each in self.others)]


def other_bases(
    repository: Repository, base: str, commits: Iterable[str], replaced: str | None = None
) -> tuple[OtherBase, ...]:
    forks = {each: repository.history.merge_base(base, each) for each in commits}
    return tuple(
        OtherBase(
            states.commit(repository, each),
            states.commit(repository, fork) if fork else None,
            each == replaced,
        )
        for each, fork in forks.items()
        if fork != each
    )


def revision(repository: Repository, name: str) -> Snapshot:
    commit_id = repository.require_commit(name)
    return states.commit(repository, commit_id, "" if commit_id.startswith(name) else name)


def is_commit_id(text: str) -> bool:
    """Whether it names a commit, unlike the row of zeros that git and CI systems write for none."""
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
        return Scope(target, revision(repository, base), changed, names_base=True)
    named = _named_by_ci(repository, rev or "HEAD")
    if named is None:
        return Scope(target, states.head(repository), changed)
    commit_id, what_to_fetch = named
    if commit_id:
        # A branch that has merged the default branch does not answer for what that brought.
        tip = repository.require_commit(rev or "HEAD")
        history = repository.history
        merged = {history.merge_base(each, tip) or tip for each in history.trunk_tips()}
        others = () if tip in merged else other_bases(repository, commit_id, sorted(merged))
        return Scope(target, states.commit(repository, commit_id), changed, others=others)
    why = f"the base was not fetched. Run `{what_to_fetch}`, or clone the full history"
    return Scope(target, None, changed, why_no_base=why, fetch=what_to_fetch)


def _named_by_ci(repository: Repository, tip: str) -> tuple[str | None, str] | None:
    """Returns the base commit that CI names, if it is here, and the command that fetches it."""
    environment = os.environ
    event = _github_event()
    if branch := environment.get("GITHUB_BASE_REF"):
        for name in (f"origin/{branch}", _dig(event, "pull_request", "base", "sha")):
            found = repository.commit_id(name) if name else None
            if found and (fork_point := repository.history.merge_base(found, tip)):
                return fork_point, ""
        return None, f"git fetch --unshallow origin {shell.word(branch)}"
    for name in (
        # Set only where the job runs on the branch merged with this tip of its target.
        environment.get("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", ""),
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


def of_range(
    repository: Repository,
    start: str | None,
    end: str,
    *,
    pushing: bool,
    ref: str = "",
    remote: str | None = None,
) -> Scope:
    """Returns the scope of a range of commits.

    `start` may be missing, or unknown here, for a push: a new branch or a forced one.
    """
    tip = repository.require_commit(end)
    if pushing:
        start = start if start and is_commit_id(start) else None
        ref, accepted = (
            ref or repository.hook.pushed_ref,
            _accepted_by(repository.history, remote, tip),
        )
        return _of_push(repository, start, tip, ref, accepted)._replace(pushed_ref=ref)
    known = repository.require_commit(start) if start else None
    fork = known and (repository.history.merge_base(known, tip) or known)
    base = states.commit(repository, fork) if fork else None
    return Scope(states.commit(repository, tip), base, True)


def _accepted_by(history: History, remote: str | None, tip: str) -> list[str]:
    """Returns the newest commits at or below `tip` that the remote being pushed to has.

    Another remote may have taken a commit unchecked. So if the hook was not told which remote it
    is, only what they all have counts.
    """
    if remote:
        return history.pushed_ancestors([tip], history.remotes_called(remote))
    fetched = history.fetched_remotes()
    accepted = [tip] if fetched else []
    for each in fetched:
        accepted = history.pushed_ancestors(accepted, [each])
    return accepted


def _of_push(
    repository: Repository, remote: str | None, tip: str, ref: str, accepted: list[str]
) -> Scope:
    target, history = states.commit(repository, tip), repository.history
    remote_tip = repository.commit_id(remote) if remote else None
    onto_trunk = bool(remote_tip and history.is_trunk(ref))
    replaced = None
    if remote_tip:
        accepted = [each for each in accepted if history.merge_base(each, remote_tip) != each]
        is_forced = history.merge_base(remote_tip, tip) != remote_tip
        # A rebased branch is first compared with what it now stands on.
        replaced = remote_tip if is_forced and not onto_trunk else None
        accepted.insert(len(accepted) if replaced else 0, remote_tip)
    if not accepted:
        why = "the remote's tip was not fetched" if remote else "no earlier commit has been pushed"
        return Scope(target, None, True, "push", why, fetch="git fetch" if remote else "")
    base, *others = accepted
    return Scope(
        target,
        states.commit(repository, base),
        True,
        "push",
        others=other_bases(repository, base, others, replaced),
        onto_trunk=onto_trunk,
        unknown_tip=bool(remote and not remote_tip),
    )


def _of_commit(repository: Repository) -> Scope:
    parents = repository.other_parents()
    pushed = (each for parent in parents for each in repository.history.pushed_ancestors([parent]))
    others = other_bases(repository, "HEAD", pushed)
    head = states.head(repository)
    return Scope(states.index(repository, head), head, True, "commit", others=others)


def of_hook(repository: Repository) -> Scope | None:
    """Returns the scope of the commit or push that started the hook, if one did."""
    hook = repository.hook
    if hook.is_commit:
        return _of_commit(repository)
    if not hook.range_end:
        return None
    pushing = hook.remote is not None
    return of_range(
        repository, hook.range_start, hook.range_end, pushing=pushing, remote=hook.remote
    )
