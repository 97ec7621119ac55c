"""Writes a version's file for `record` and the hook, keeping what is on the disk alone."""

from collections.abc import Collection

from promptreg.gate.project.project import Project
from promptreg.prompts.version import Version
from promptreg.replies.stored.ownership import with_unstaged
from promptreg.replies.stored.recordings import Line
from promptreg.snapshot.states import WorkTree


def unstaged_lines(project: Project, version: Version) -> set[Line]:
    """Returns the lines that are on the disk but not staged. Call it before any file is written."""
    if project.snapshot.kind != "index":
        return set()
    recordings_index = project.recordings_index
    path = project.suite.recordings_path(version)
    lines: set[Line] = set()
    for each in {path, recordings_index.moves.get(path, path)}:
        on_disk, staged = recordings_index.on_disk(each), recordings_index.stored(each)
        on_disk.require_readable()
        if staged.lines or not staged.faults:  # the index holds no one version of a conflict
            lines |= {*on_disk.lines} - {
                *staged.lines,
                *recordings_index.own_calls.doubted.get(each, ()),
            }
    return lines


def rewrite(
    project: Project, version: Version, lines: Collection[Line], unstaged: Collection[Line]
) -> tuple[set[Line], bool]:
    """Writes the version's file, and returns the lines that it now has and whether it changed."""
    path = project.suite.recordings_path(version)
    if unstaged:
        lines = with_unstaged(lines, unstaged, other_requests=_has_unstaged_sources(project))
    # A renamed file keeps its layout, so that git carries other branches' edits over to it.
    recordings_index = project.recordings_index
    layout = recordings_index.current(version).content if path in recordings_index.moves else b""
    if path in recordings_index.own_calls.doubted and not layout:
        layout = recordings_index.own_calls.restored(recordings_index.on_disk(path))
    return set(lines), recordings_index.checkout.save(path, lines, layout)


def _has_unstaged_sources(project: Project) -> bool:
    index, suite = project.snapshot, project.suite
    changed = WorkTree(index.repository).changed_from(index, index.consulted)
    return bool(
        {*changed} - {*project.recordings_index.files, *map(suite.recordings_path, suite.versions)}
    )
