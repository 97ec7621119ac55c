"""What `record` does to the files once it has the replies."""

from collections.abc import Iterable
from typing import NamedTuple

from promptreg.errors import PromptregError
from promptreg.frozen import frozen
from promptreg.gate.plan.pairs import ProjectVersion
from promptreg.gate.project.options import Options
from promptreg.gate.project.project import Project
from promptreg.gate.project.recordings_merges import resolved_by_history
from promptreg.gate.recording.rewriting import rewrite, unstaged_lines
from promptreg.gate.verdict.result import Report
from promptreg.prompts.version import Version
from promptreg.replies.stored.ownership import merged_lines, without_replaced
from promptreg.replies.stored.recordings import BASE, Line, Recordings
from promptreg.run.case_run import CaseRun
from promptreg.snapshot.files import Folder


@frozen
class RecordedFile:
    path: str
    replies: int
    added: int
    dropped: int
    changed: bool


class Update(NamedTuple):
    target: ProjectVersion
    start: Recordings
    runs: dict[str, CaseRun]
    # Of an edited case's checks that the base has too. An appeal of those needs its replies kept.
    shared_runs: dict[str, CaseRun]

    @property
    def path(self) -> str:
        return self.target.project.suite.recordings_path(self.target.version)

    @property
    def fresh(self) -> list[Line]:
        runs = (*self.runs.items(), *self.shared_runs.items())
        return [line for case_id, run in runs for line in run.lines(case_id)]

    def lines(self, options: Options) -> list[Line]:
        answered = {
            case_id
            for case_id, run in self.runs.items()
            if run.outcome != "error" and not run.never_asked
        }
        dropped = set(answered)
        if not options.filters.on_cases:
            dropped |= {line.case for line in self.start.lines} - self.runs.keys()
        elsewhere = () if options.mode.refresh else self.target.stores.recordings
        return merged_lines(self.start.lines, self.fresh, dropped, (e().lines for e in elsewhere))


def starting_point(project: Project, version: Version) -> Recordings:
    """Returns the version's lines with merges resolved. Raises if its file must not be replaced."""
    snapshot = project.snapshot
    on_disk = project.recordings_index.on_disk(project.suite.recordings_path(version))
    project.recordings(version).require_readable()
    on_disk.require_readable()
    file = project.recordings_index.current(version)
    if file.faults and not file.lines:
        file = on_disk  # the index holds no one version of a file in conflict
    # For now, since a merge that accounts for one also tells whose later samples are whose.
    replaced = {*file.replaced} - {*file.lines}
    file = file.holding([*file.lines, *replaced])
    # Also where the conflict was resolved by taking one side's file, which loses the other's.
    for merge in project.recordings_index.merges:
        sides = merge.sides(snapshot, file)
        lines = sides.merged(file.lines)
        file = file.holding([*lines, *sides.added_samples(lines)])
    file = resolved_by_history(snapshot, file)
    return file.holding(without_replaced(file.lines, replaced))


def write_all(
    project: Project, updates: list[Update], options: Options, report: Report
) -> list[RecordedFile]:
    """Writes each file. One that fails is an error in `report`, and does not hold up the others."""
    recordings_index, path_of = project.recordings_index, project.suite.recordings_path
    due = {each.path: each.lines(options) for each in updates}
    for version in filter(options.filters.takes_version, project.suite.versions):
        if path_of(version) in recordings_index.moves:
            due.setdefault(path_of(version), recordings_index.current(version).lines)
    versions = [version for version in project.suite.versions if path_of(version) in due]
    refreshed = {e.key for each in updates for e in each.fresh if options.mode.refresh}
    unstaged = [unstaged_lines(project, version) for version in versions]
    for fault in (fault for each in updates for fault in each.start.faults):
        if fault.rule == "parse-error":
            report.warnings.append(f"{fault.place} could not be read, and is dropped")
    files = []
    for version, on_disk in zip(versions, unstaged, strict=True):
        path = path_of(version)
        old = _replies_among(recordings_index.stored(path).lines)
        try:
            kept = [line for line in on_disk if line.key not in refreshed]
            lines, changed = rewrite(project, version, due[path], kept)
        except PromptregError as error:
            report.errors.append(str(error))
        else:
            new = _replies_among(lines)
            files.append(RecordedFile(path, len(new), len(new - old), len(old - new), changed))
    return files + _drop_orphans(project, files, whole=not (options.filters or report.errors))


def _replies_among(lines: Iterable[Line]) -> set[Line]:
    return {line for line in lines if line.is_reply or line.role == BASE}


def _drop_orphans(
    project: Project, written: list[RecordedFile], *, whole: bool
) -> list[RecordedFile]:
    """Removes the files of versions that are gone.

    After a part of the work, it removes only those whose lines have moved to every new name.
    """
    recordings_index, done = project.recordings_index, {file.path for file in written}
    waiting = {old for new, old in recordings_index.moves.items() if new not in done}
    dropped = []
    for path in recordings_index.orphans:
        is_spent = whole or (path in recordings_index.moves.values() and path not in waiting)
        if is_spent and Folder(project.snapshot.repository.root).exists(path):
            recordings_index.checkout.remove(path)
            old = _replies_among(recordings_index.stored(path).lines)
            dropped.append(RecordedFile(path, 0, 0, len(old), True))
    return dropped
