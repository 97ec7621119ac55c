"""Finds a source that was pointed away from what the application still has."""

import re
from collections.abc import Iterator
from typing import Any

from promptreg.extensions.sources.declaration import Declaration, Reference, parse_reference
from promptreg.gate.project.project import Project
from promptreg.parsing.reader import join
from promptreg.prompts.version import Version
from promptreg.snapshot.files import UnreadableFile
from promptreg.suite.config import Config


def weakenings(
    version: Version, before: Version, target: Project, base: Project
) -> Iterator[tuple[str, str]]:
    """Yields each key that has dropped a reference. One that went with its text is a move."""
    now = {(file, names) for _, file, names in references_of(version.prompt, target.suite.config)}
    for key, file, names in references_of(before.prompt, base.suite.config):
        if (file, names) not in now and _still_has(target, file, names):
            yield key, f"no longer reads {file}{names and ':' + names}, which is still there"


def references_of(name: str, config: Config) -> Iterator[tuple[str, str, str]]:
    """Yields the key, the file and the dotted names of each reference that a source has."""
    declaration: Declaration = config.declared["sources"][name]

    def within(value: Any) -> Iterator[Reference]:
        if isinstance(value, dict) and value.keys() == {"from"}:
            yield parse_reference(str(value["from"]), declaration.place)
        elif isinstance(value, dict):
            yield from (each for item in value.values() for each in within(item))

    for key, own in {**declaration.references, "settings": within(declaration.settings)}.items():
        yield from ((key, join(config.folder, each.file), each.names) for each in own)


def _still_has(project: Project, file: str, names: str) -> bool:
    try:
        text = project.snapshot.read(file).decode(errors="replace")
    except UnreadableFile:
        return project.snapshot.exists(file)
    return set(re.findall(r"[^\W\d]\w*", names)) <= set(re.findall(r"\w+", text))
