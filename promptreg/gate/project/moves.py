"""A project that has moved: where it was before, and whether a hook still looks at it."""

import posixpath
import re
from collections.abc import Collection
from typing import NamedTuple

from promptreg import shell
from promptreg.gate.project.project import Project
from promptreg.snapshot.snapshot import Snapshot
from promptreg.suite.config import CONFIG_NAMES
from promptreg.suite.loading import Suite, find_config, load_prompts
from promptreg.suite.shared_cases import load_base

_PROMPT_FILE = re.compile(r"(.*)/v[0-9][0-9.]*/(?:system|user)\.(?:md|txt)", re.IGNORECASE)


class Move(NamedTuple):
    why: str
    remedy: str


def has_prompts(snapshot: Snapshot, path: str) -> bool:
    return bool(load_prompts(snapshot, path).prompts)


def _configs(snapshot: Snapshot, like: str) -> set[str]:
    """Lists the configurations that a project may have. The one at the top needs no file."""
    names = (*CONFIG_NAMES, posixpath.basename(like))
    likely = (path for path in snapshot.entries if path.endswith(names))
    found = {path for path in likely if posixpath.basename(path) in names}
    return found | {find_config(snapshot, "")}


def former_config(target: Snapshot, path: str, base: Snapshot) -> str:
    """Finds where `base` has the project that `target` has at `path`."""
    folder, name = posixpath.split(path)
    if name in CONFIG_NAMES and not base.exists(path):
        # Without this, the other spelling of its name would leave the base with the defaults.
        path = next(filter(base.exists, (posixpath.join(folder, e) for e in CONFIG_NAMES)), path)
    elsewhere = _configs(base, path) - {path}
    if not elsewhere or has_prompts(base, path) or not has_prompts(target, path):
        return path
    gone = [
        each
        for each in sorted(elsewhere)
        if has_prompts(base, each)
        and ((base.exists(each) and not target.exists(each)) or not has_prompts(target, each))
    ]
    if len(gone) < 2:
        return gone[0] if gone else path
    own = _identifying_marks(target, load_prompts(target, path))
    shared = {each: len(own & _identifying_marks(base, load_prompts(base, each))) for each in gone}
    first, second, *_ = sorted(gone, key=shared.__getitem__, reverse=True)
    return first if shared[first] > shared[second] else path


def load_former(project: Project, base: Snapshot) -> Project:
    path = former_config(project.snapshot, project.suite.config.place.file, base)
    return Project(base, load_base(base, path, project.snapshot, project.suite))


def _identifying_marks(snapshot: Snapshot, suite: Suite) -> set[str]:
    """Returns the folder's name and the files' ids, to tell apart projects that moved at once."""
    files = (*suite.reader.sources, *(file.path for file in suite.case_files))
    return {posixpath.basename(suite.config.folder), *map(snapshot.content_id, files)} - {""}


def is_left_to_others(
    target: Snapshot, base: Snapshot | None, path: str, guarded: Collection[str]
) -> bool:
    """Whether the hook's entry for `path` is for another branch's layout, and can keep quiet."""
    if not guarded or target.exists(path):
        return False
    suite = load_prompts(target, path)
    if suite.prompts or suite.faults:
        return False
    present = [each for each in guarded if has_prompts(target, each)]
    if base and has_prompts(base, path):
        return any(former_config(target, each, base) == path for each in present)
    # A project that no entry guards may be this one, moved.
    unguarded = _configs(target, path) - {*guarded}
    return bool(present) and not any(has_prompts(target, each) for each in unguarded)


def stopped_move(target: Project, base: Project) -> Move | None:
    """Finds a move of every prompt out of the hook's sight. Deleting them is allowed, and warns."""
    if target.suite.prompts or not base.suite.prompts:
        return None
    files = {
        each.source.path for version in base.suite.prompt_versions for each in version.templates
    }
    texts = set(map(base.snapshot.content_id, files))
    added = (
        path
        for path in target.snapshot.changed_from(base.snapshot)
        if not base.snapshot.exists(path)
    )
    for path in added:
        if target.snapshot.content_id(path) in texts or _PROMPT_FILE.fullmatch(path):
            return Move(
                f"the prompts have moved to {path}, where this hook does not look",
                _remedy(target, path),
            )
    return None


def unguarded_project(target: Project) -> str:
    """Returns a warning if the hook finds no prompt, but the repository has one somewhere else."""
    if target.suite.prompts:
        return ""
    own = target.suite.config.place.file
    for path in target.snapshot.paths:
        is_config = posixpath.basename(path) in CONFIG_NAMES
        if (is_config and path != own) or (
            path.endswith((".md", ".txt")) and _PROMPT_FILE.fullmatch(path)
        ):
            remedy = _remedy(target, path)
            return f"there is no prompt where this hook looks, but there is {path}. {remedy}"
    return ""


def _remedy(target: Project, path: str) -> str:
    own = target.suite.config.place.file
    for config in target.snapshot.paths:
        folder, name = posixpath.split(config)
        if name in CONFIG_NAMES and config != own and path.startswith(folder + "/"):
            flag = shell.join("--config", shell.path(config))
            return f"Run `promptreg install` in {folder}/, or give the hook `{flag}`."
    return f"Set `prompts` in {own} to the folder that now holds the versions."
