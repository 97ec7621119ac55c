"""A project that has moved away from where its hook looks."""

import posixpath
import re
from typing import NamedTuple

from promptreg.gate.project import Project
from promptreg.suite.config import CONFIG_NAMES

_PROMPT_FILE = re.compile(r"(.*)/v[0-9][0-9.]*/(?:system|user)\.(?:md|txt)", re.IGNORECASE)


class Move(NamedTuple):
    why: str
    remedy: str


def stopped_move(target: Project, base: Project) -> Move | None:
    """For a change that moves every prompt away. Deleting them is allowed, and warns."""
    if target.suite.prompts or not base.suite.prompts:
        return None
    files = {each.source.path for version in base.suite.versions for each in version.templates}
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
    """For a hook that finds no prompt: a warning, if the repository has one somewhere else."""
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
            return f"Run `promptreg install` in {folder}/, or give the hook `--config {config}`."
    return f"Set `prompts` in {own} to the folder that now holds the versions."
