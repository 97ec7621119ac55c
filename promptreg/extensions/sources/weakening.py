"""Finds a source that was pointed away from what the application still has."""

import re
from collections.abc import Iterator

from promptreg.extensions.sources.declaration import references_of
from promptreg.gate.project.project import Project
from promptreg.prompts.version import Version
from promptreg.snapshot.files import UnreadableFile


def weakenings(
    version: Version, before: Version, target: Project, base: Project
) -> Iterator[tuple[str, str]]:
    """Yields each key that has dropped a reference. One that went with its text is a move."""
    now = {(file, names) for _, file, names in references_of(version.prompt, target.suite.config)}
    for key, file, names in references_of(before.prompt, base.suite.config):
        if (file, names) not in now and _still_has(target, file, names):
            yield key, f"no longer reads {file}{names and ':' + names}, which is still there"


def _still_has(project: Project, file: str, names: str) -> bool:
    try:
        text = project.snapshot.read(file).decode(errors="replace")
    except UnreadableFile:
        return project.snapshot.exists(file)
    return set(re.findall(r"[^\W\d]\w*", names)) <= set(re.findall(r"\w+", text))
