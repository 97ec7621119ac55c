"""Looks past commits that were never checked, so that their failures are nobody's old ones.

A clone remembers what it has deferred by the files that changed, which a rebase or a squash
leaves as they are. Another clone can tell only from missing recordings.
"""

import json
from collections.abc import Callable
from contextlib import suppress

from promptreg.disk import write_file
from promptreg.errors import PromptregError
from promptreg.gate.project.scope import Scope, other_bases
from promptreg.snapshot import states
from promptreg.snapshot.repository import Repository
from promptreg.snapshot.snapshot import Snapshot
from promptreg.snapshot.states import Commit

_MOST_CHANGES = 200
_MOST_COMMITS = 100


class DeferredChanges:
    """The changes that this clone has let through unchecked, and has not checked since."""

    def __init__(self, repository: Repository) -> None:
        self._file = repository.common_dir / "promptreg-deferred"
        # Each is a project's configuration, and the blob id of each file that changed.
        self._changes: list[tuple[str, dict[str, str]]] = []
        with suppress(OSError, ValueError, TypeError):
            rows = json.loads(self._file.read_bytes())
            self._changes = [(config, dict(files)) for config, files in rows]

    def are_in(self, state: Snapshot) -> bool:
        return any(_blobs(state, [*files]) == files for _, files in self._changes)

    def add(self, config: str, scope: Scope) -> None:
        changed = scope.target.changed_from(scope.base, scope.target.footprint)
        change = config, _blobs(scope.target, changed)
        if changed and change not in self._changes:
            try:
                self._save([*self._changes, change][-_MOST_CHANGES:])
            except OSError as error:
                why = f"Cannot write {self._file}: {error.strerror}. So nothing can be deferred."
                raise PromptregError(why) from None

    def settle(self, config: str, checked: Snapshot) -> None:
        left = [each for each in self._changes if each != (config, _blobs(checked, [*each[1]]))]
        if left != self._changes:
            with suppress(OSError):  # they will be checked once more
                self._save(left)

    def _save(self, changes: list[tuple[str, dict[str, str]]]) -> None:
        write_file(self._file, json.dumps(changes).encode())


def _blobs(state: Snapshot, paths: list[str]) -> dict[str, str]:
    return {path: state.entries.get(path, ("", ""))[1] for path in paths}


def _rewritten_tip(repository: Repository) -> list[str]:
    """Returns a remote's tip of this branch, if the branch once had it and now does not."""
    if not (branch := repository.branch()):
        return []
    pushed = f"refs/remotes/*/{branch.removeprefix('refs/heads/')}"
    tips = repository.ask("for-each-ref", "--format=%(objectname)", "--no-merged=HEAD", pushed)
    earlier = (repository.ask("rev-list", "-g", "-100", branch, "--") or "").split()
    return [
        tip
        for tip in (tips or "").split()
        if not repository.run("rev-list", "-1", tip, "--not", *earlier)
    ][:1]


def without_unchecked(scope: Scope, is_unchecked: Callable[[Snapshot], bool]) -> Scope:
    """Puts the newest checked ancestors in the place of each unchecked base.

    What a remote's default branch has is accepted, however it got there.
    """
    if scope.names_base or not (scope.only_changed and isinstance(scope.base, Commit)):
        return scope
    repository, base = scope.target.repository, scope.base.id
    others = {e.snapshot.id: e.replaced for e in scope.others if isinstance(e.snapshot, Commit)}
    merged, replaced = ([each for each in others if others[each] is kind] for kind in (False, True))
    trunk = [*repository.history.trunk_tips(), *([base] if scope.onto_trunk else [])]
    # After a rebase, what the branch had pushed is accepted here, as it will be at the push.
    pushed = [] if scope.occasion == "push" else _rewritten_tip(repository)
    parents = repository.history.parents([base, *merged, *replaced, *pushed], trunk, _MOST_COMMITS)
    checked: dict[str, bool] = {}

    def newest_checked(commit: str) -> list[str]:
        if commit in checked:
            return []
        checked[commit] = not (
            commit in parents and is_unchecked(states.commit(repository, commit))
        )
        if checked[commit]:
            return [commit]
        return [each for parent in parents[commit] for each in newest_checked(parent)]

    accepted = [each for commit in (base, *merged) for each in newest_checked(commit)]
    replaced = [each for each in replaced if newest_checked(each) == [each]]
    if all(checked.values()):
        return scope
    replaced = replaced or [each for each in pushed if newest_checked(each) == [each]]
    if not accepted:
        return scope._replace(base=None, others=(), why_no_base="no earlier commit was checked")
    newest = repository.history.newest(accepted)
    first = base if scope.onto_trunk else newest[0]
    return scope._replace(
        base=scope.base if first == base else states.commit(repository, first),
        others=other_bases(repository, first, [*newest, *replaced], *replaced),
    )
