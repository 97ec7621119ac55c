"""Brings recordings up to date."""

import posixpath
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, partial

from promptreg.gate.compare import Extent, compare
from promptreg.gate.options import Options
from promptreg.gate.pairs import VersionPair
from promptreg.gate.plan import counterpart, is_edited, pair_versions
from promptreg.gate.preconditions import passes_lint, require_cases
from promptreg.gate.project import Project, config_path, load_project
from promptreg.gate.result import Report
from promptreg.gate.scope import Scope
from promptreg.prompts.version import Version
from promptreg.reasons import Code
from promptreg.replies import recordings
from promptreg.replies.recordings import CALIBRATION_FILE, Recordings, merged_lines
from promptreg.replies.replies import Stores
from promptreg.run.case_run import CaseRun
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


def record(scope: Scope, options: Options, *, asks_base: bool = False) -> Recorded:
    """The base serves only the appeals, whose samples a replay needs too."""
    snapshot, repository = scope.target, scope.target.repository
    path = config_path(snapshot, options.config)
    project = load_project(snapshot, path)
    report = Recorded(target=snapshot.label)
    if not passes_lint(project.findings(with_recordings=False), report):
        return report
    project.require_prompts()
    require_cases(project, options.filters)
    head = states.head(repository)
    disk = Folder(repository.root)
    versions = _to_record(project, head, path, options)
    for version in versions:
        project.recordings(version).require_readable()
        Recordings.read(disk, project.suite.recordings_path(version)).require_readable()

    base = _loaded_base(scope, project)
    others = _other_recordings(project, disk, head)
    pairs = [
        replace(_pair(version, project, base, others, options), asks_base=asks_base)
        for version in versions
    ]
    extent = Extent(not options.filters, samples=options.mode.samples)
    with project.runner(options.limits) as runner:
        results = [
            {each.case.id: each.run for each in compared.cases}
            for compared in compare(runner, pairs, extent)
        ]
        runs = [each for by_id in results for each in by_id.items()]
        errors = (reason for _, run in runs if run.outcome == "error" for reason in run.reasons)
        unfinished = (run.cut_short for _, run in runs if run.cut_short)
        report.errors += dict.fromkeys(errors)
        report.warnings += dict.fromkeys(
            f"an appeal could not be finished, so its failure stands: {each.text}"
            for each in unfinished
            if each.code not in (Code.ALREADY_BLOCKED, Code.NOT_STORED)
        )
        if failing := [case_id for case_id, run in runs if run.outcome == "fail"]:
            report.notes.append(
                f"Recorded as failing: {some(failing)}. `promptreg check` says why."
            )
        report.take_account(runner)
    if not options.limits.dry_run:
        for version, by_id in zip(versions, results, strict=True):
            report.files.append(_write(project, version, by_id, options, report))
        if not options.filters and not report.errors:
            report.files += _drop_orphans(project, disk)
    return report


def _loaded_base(scope: Scope, target: Project) -> Project | None:
    if scope.base is None or not scope.target.changed_from(scope.base, scope.target.consulted):
        return None
    base = load_project(scope.base, target.suite.config.place.file)
    return base if base.suite.loads else None


def _pair(
    version: Version,
    target: Project,
    base: Project | None,
    others: list[Callable[[], Recordings]],
    options: Options,
) -> VersionPair:
    # The base's replies are from the model as it was, so they say nothing of a refreshed one.
    base = None if options.mode.refresh else base
    base_version = counterpart(version, target, base) if base else None
    pair = pair_versions(version, base_version, target, base, options.filters)
    stores = Stores([*pair.target.stores.recordings, *others], refresh=options.mode.refresh)
    return replace(pair, target=pair.target._replace(stores=stores), recording=True)


def _to_record(
    project: Project, head: Snapshot | None, path: str, options: Options
) -> list[Version]:
    """A version that is not active keeps its file as it is, until it is edited or named."""
    before = Project(head, load_prompts(head, path)) if head else None
    return [
        version
        for version in filter(options.filters.takes_version, project.suite.versions)
        if options.filters.runs(version)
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
    project: Project, version: Version, runs: dict[str, CaseRun], options: Options, report: Recorded
) -> RecordedFile:
    old = project.recordings(version)
    on_disk = Recordings.read(Folder(project.snapshot.repository.root), old.path)
    if old.faults and not old.lines:
        old = on_disk  # the index holds no one version of a file in conflict
    if old.faults and old.faults[0].rule == "parse-error":
        report.warnings.append(f"{old.faults[0].place} could not be read, and is dropped")
    fresh = [line for case_id, run in runs.items() for line in run.lines(case_id)]
    unanswered = {case_id for case_id, run in runs.items() if run.outcome == "error"}
    if options.filters.on_cases:
        dropped = runs.keys() - unanswered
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
