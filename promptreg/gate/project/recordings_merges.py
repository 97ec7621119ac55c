"""Finds the three versions of a recordings file that a merge brought together."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from promptreg.replies.stored.ownership import Sides
from promptreg.replies.stored.recordings import Line, Recordings
from promptreg.snapshot import states
from promptreg.snapshot.repository import Repository
from promptreg.snapshot.snapshot import Snapshot

_MOST_PAST_MERGES = 20


class Merge(NamedTuple):
    base: Snapshot
    ours: Snapshot
    theirs: Snapshot

    def took_one_side(self, merged: Snapshot, path: str) -> bool:
        return merged.content_id(path) in (self.ours.content_id(path), self.theirs.content_id(path))

    def sides(self, merged: Snapshot, file: Recordings) -> Sides:
        base, ours, theirs = (_lines_in(each, merged, file) for each in self)
        # A side without the file has no say.
        return Sides(base, ours or base, theirs or base)


def _lines_in(side: Snapshot, merged: Snapshot, file: Recordings) -> frozenset[Line]:
    if side.exists(file.path):
        return frozenset(Recordings.read(side, file.path).lines)
    # git follows a rename, so the side may have it under another name.
    folder = posixpath.dirname(posixpath.dirname(file.path))
    gone = (p for p in side.under(folder) if p.endswith(".jsonl") and not merged.exists(p))
    candidates = (frozenset(Recordings.read(side, path).lines) for path in gone)
    related = (each for each in candidates if not each.isdisjoint(file.lines))
    return max(related, key=lambda each: len(each.intersection(file.lines)), default=frozenset())


def _merge(repository: Repository, *commits: str | None) -> Iterator[Merge]:
    """Yields the merge, unless a commit is missing, as the base is between unrelated histories."""
    if all(commits):
        yield Merge(*(states.commit(repository, each) for each in filter(None, commits)))


def in_progress(repository: Repository) -> Iterator[Merge]:
    """Yields the merge under way, or the commit that a rebase or a cherry-pick has stopped at."""
    for other in repository.other_parents():
        yield from _merge(repository, repository.history.merge_base("HEAD", other), "HEAD", other)
    git_folder = repository.git_dir
    # REBASE_HEAD can outlive its rebase.
    rebasing = any((git_folder / name).is_dir() for name in ("rebase-merge", "rebase-apply"))
    picked = "REBASE_HEAD" if rebasing else "CHERRY_PICK_HEAD"
    if (git_folder / picked).exists():
        yield from _merge(repository, *map(repository.commit_id, (f"{picked}^", "HEAD", picked)))


def resolved_by_history(snapshot: Snapshot, file: Recordings) -> Recordings:
    """Chooses by history among rival replies that a merge left behind because no hook saw it."""
    if not file.disputed_cases:
        return file
    repository = snapshot.repository
    for commit in repository.history.merges(file.path, _MOST_PAST_MERGES):
        ours, theirs = (f"{commit}^{number}" for number in (1, 2))
        for merge in _merge(repository, repository.history.merge_base(ours, theirs), ours, theirs):
            disputed = file.disputed_cases
            kept = merge.sides(snapshot, file).merged(
                line for line in file.lines if line.case in disputed
            )
            file = file.holding([*(e for e in file.lines if e.case not in disputed), *kept])
        if not file.disputed_cases:
            break
    return file
