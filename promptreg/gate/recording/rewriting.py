"""Writes a version's file for `record` and the hook, keeping what is on the disk alone."""

from collections.abc import Collection

from promptreg.gate.project.project import Project
from promptreg.prompts.version import Version
from promptreg.replies.stored.ownership import with_unstaged
from promptreg.replies.stored.recordings import Line
from promptreg.snapshot.states import WorkTree


def unstaged_lines(project: Project, version: Version) -> set[Line]:
    """To be asked before any file is written."""
    if project.snapshot.kind != "index":
        return set()
    library = project.library
    path = project.suite.recordings_path(version)
    lines: set[Line] = set()
    for each in {path, library.moves.get(path, path)}:
        on_disk, staged = library.on_disk(each), library.stored(each)
        on_disk.require_readable()
        if staged.lines or not staged.faults:  # the index holds no one version of a conflict
            lines |= {*on_disk.lines} - {*staged.lines, *library.own_calls.doubted.get(each, ())}
    return lines


def rewrite(
    project: Project, version: Version, lines: Collection[Line], unstaged: Collection[Line]
) -> tuple[set[Line], bool]:
    """The lines that the file now has, and whether it changed."""
    path = project.suite.recordings_path(version)
    if unstaged:
        lines = with_unstaged(lines, unstaged, other_requests=_has_unstaged_sources(project))
    # A renamed file keeps its layout, so that git carries other branches' edits over to it.
    library = project.library
    layout = library.current(version).content if path in library.moves else b""
    if path in library.own_calls.doubted and not layout:
        layout = library.own_calls.restored(library.on_disk(path))
    return set(lines), library.checkout.save(path, lines, layout)


def _has_unstaged_sources(project: Project) -> bool:
    index, suite = project.snapshot, project.suite
    changed = WorkTree(index.repository).changed_from(index, index.consulted)
    return bool({*changed} - {*project.library.files, *map(suite.recordings_path, suite.versions)})
