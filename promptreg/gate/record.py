"""Brings recordings up to date."""

import posixpath
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial

from promptreg.gate.lock import merged_lines
from promptreg.gate.options import Options
from promptreg.gate.plan import Pairing, counterpart, is_edited, pair
from promptreg.gate.project import Project, config_path, load_project, open_desk
from promptreg.gate.result import Report
from promptreg.gate.run import passes_lint, require_cases
from promptreg.gate.trial import Bench, Sampler, python_runner
from promptreg.prompts.version import Version
from promptreg.replies import recordings
from promptreg.replies.desk import Lookup
from promptreg.replies.recordings import CALIBRATION_FILE, Recordings
from promptreg.snapshot import states
from promptreg.snapshot.files import Files, Folder
from promptreg.snapshot.snapshot import Snapshot
from promptreg.suite.loading import load_prompts
from promptreg.wording import some

_OTHER_PARENTS = ("MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD")


@dataclass(frozen=True)
class RecordedFile:
    path: str
    replies: int
    added: int
    dropped: int
    changed: bool


@dataclass(kw_only=True)
class Recorded(Report):
    files: list[RecordedFile] = field(default_factory=list)


def record(snapshot: Snapshot, options: Options) -> Recorded:
    repository = snapshot.repository
    path = config_path(snapshot, options.config)
    project = load_project(snapshot, path)
    report = Recorded(target=snapshot.label)
    if not passes_lint(project.findings(with_recordings=False), report):
        return report
    project.require_prompts()
    require_cases(project, options.filters)
    head = states.head(repository)
    disk = Folder(repository.root)
    pairings = [
        pair(version, None, project, None, options.filters)
        for version in _to_record(project, head, path, options)
    ]
    for pairing in pairings:
        project.recordings(pairing.version).require_readable()
        Recordings.read(disk, project.suite.recordings_path(pairing.version)).require_readable()

    others = [] if options.refresh else _other_recordings(project, disk, head)
    with open_desk(project, options) as desk:
        run_python = python_runner(allowed=options.allow_code)
        tasks = []
        for pairing in pairings:
            own = [] if options.refresh else [partial(project.recordings, pairing.version)]
            lookup = Lookup(desk, own + others, cache=not options.refresh)
            bench = Bench(project.suite.config, lookup, run_python)
            tasks += [Sampler(bench, pairing.version, entry.case) for entry in pairing.entries]
        entries = [entry for pairing in pairings for entry in pairing.entries]
        for entry, trial in zip(entries, desk.resolve(tasks), strict=True):
            entry.trial = trial
        errors = (entry.trial.reasons for entry in entries if entry.trial.outcome == "error")
        report.errors += dict.fromkeys(reason for reasons in errors for reason in reasons)
        if failing := [entry.case.id for entry in entries if entry.trial.outcome == "fail"]:
            report.notes.append(
                f"Recorded as failing: {some(failing)}. `promptreg check` says why."
            )
        report.take_account(desk)
    if not options.dry_run:
        report.files += (_write(project, pairing, disk, options, report) for pairing in pairings)
        if not options.filters and not report.errors:
            report.files += _drop_orphans(project, disk)
    return report


def _to_record(
    project: Project, head: Snapshot | None, path: str, options: Options
) -> list[Version]:
    """A version that is not active keeps its file as it is, until it is edited or named."""
    before = Project(head, load_prompts(head, path)) if head else None
    return [
        version
        for version in filter(options.filters.takes_version, project.suite.versions)
        if version.active
        or options.filters.names(version)
        or (before and is_edited(version, counterpart(version, project, before)))
    ]


def _other_recordings(
    project: Project, disk: Files, head: Snapshot | None
) -> list[Callable[[], Recordings]]:
    """Wherever else a paid reply may be: other versions, the disk, and both sides of a merge."""
    repository = project.snapshot.repository
    parents = filter(None, map(repository.commit_id, _OTHER_PARENTS))
    sources = [disk, *filter(None, [head]), *(states.commit(repository, each) for each in parents)]
    paths = {*project.recordings_files, *map(project.suite.recordings_path, project.suite.versions)}
    return [
        cache(partial(Recordings.read, files, path)) for files in sources for path in sorted(paths)
    ]


def _write(
    project: Project, pairing: Pairing, disk: Files, options: Options, report: Recorded
) -> RecordedFile:
    old = project.recordings(pairing.version)
    on_disk = Recordings.read(disk, old.path)
    if old.faults and not old.lines:
        old = on_disk  # the index holds no one version of a file in conflict
    if old.faults and old.faults[0].rule == "parse-error":
        report.warnings.append(f"{old.faults[0].place} could not be read, and is dropped")
    fresh = [line for entry in pairing.entries for line in entry.trial.lines(entry.case.id)]
    unanswered = {entry.case.id for entry in pairing.entries if entry.trial.outcome == "error"}
    if options.filters.on_cases:
        dropped = {entry.case.id for entry in pairing.entries} - unanswered
    else:
        dropped = {line.case for line in old.lines} - unanswered
    lines = set(merged_lines(old.lines, fresh, dropped))
    content = recordings.encode(lines)
    changed = content != on_disk.content.replace(b"\r\n", b"\n") and bool(lines or on_disk.content)
    if changed:
        recordings.write(project.snapshot.repository.root, old.path, content)
    return RecordedFile(
        old.path, len(lines), len(lines - {*old.lines}), len({*old.lines} - lines), changed
    )


def _drop_orphans(project: Project, disk: Files) -> list[RecordedFile]:
    """The files of versions that are gone. Another program's files there are left alone."""
    current = {project.suite.recordings_path(version) for version in project.suite.versions}
    current.add(posixpath.join(project.suite.config.recordings, CALIBRATION_FILE))
    root = project.snapshot.repository.root
    dropped = []
    for path in sorted({*project.recordings_files} - current):
        orphan = Recordings.read(disk, path)
        if orphan.lines and not orphan.faults and _is_ours(project, path):
            (root / path).unlink()
            dropped.append(RecordedFile(path, 0, 0, len(orphan.lines), True))
    return dropped


def _is_ours(project: Project, path: str) -> bool:
    """Not in a subfolder, where another configuration may keep its recordings."""
    owner = posixpath.dirname(path[len(project.suite.config.recordings) :].lstrip("/"))
    return not owner or owner in project.suite.prompts
