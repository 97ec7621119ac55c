"""Brings recordings up to date."""

import glob
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

from promptreg.gate.compare.compare import Extent, compare
from promptreg.gate.plan.pairs import VersionPair
from promptreg.gate.plan.plan import pair_with, versions_to_run
from promptreg.gate.prepare import prepare
from promptreg.gate.project.moves import former_config, load_former
from promptreg.gate.project.options import Options
from promptreg.gate.project.project import Project
from promptreg.gate.project.recordings_index import RecordingsIndex
from promptreg.gate.project.scope import Scope
from promptreg.gate.recording.counting import with_kept_counts, with_steadiness
from promptreg.gate.recording.disk_space import DiskSpace
from promptreg.gate.recording.refresh import RefreshNotes, drop_later_samples
from promptreg.gate.recording.updating import RecordedFile, Update, starting_point, write_all
from promptreg.gate.verdict.compared import ComparedCase
from promptreg.gate.verdict.next_steps import NextSteps
from promptreg.gate.verdict.result import Report
from promptreg.prompts.version import Version
from promptreg.reasons import Code
from promptreg.replies.replies import Stores
from promptreg.replies.reply import Reply
from promptreg.replies.request import Request
from promptreg.replies.stored.recordings import STEADINESS, Recordings
from promptreg.replies.stored.recordings_file import Checkout
from promptreg.run.case_run import CaseRun
from promptreg.snapshot import states
from promptreg.snapshot.snapshot import Snapshot
from promptreg.suite.loading import load_prompts
from promptreg.wording import plural, some


@dataclass(kw_only=True)
class Recorded(Report):
    files: list[RecordedFile] = field(default_factory=list)


def record(scope: Scope, options: Options, *, asks_base: bool = False) -> Recorded:
    """Runs the cases and writes their recordings.

    The base serves only the appeals, whose samples a replay needs too.
    """
    snapshot, repository = scope.target, scope.target.repository
    checkout = Checkout(snapshot)
    prepared = prepare(Scope(snapshot, None), options, "record")
    report = Recorded(target=snapshot.label, lint=list(prepared.findings))
    report.add(prepared.remarks)
    if prepared.stopped:
        return report
    project, path = prepared.target, prepared.target.suite.config.place.file
    head = states.head(repository)
    before = (
        Project(head, load_prompts(head, former_config(snapshot, path, head))) if head else None
    )
    base = _loaded_base(scope, project)
    if earlier := base or before:
        project.recordings_index.follow(earlier.suite)
    project.recordings_index.prepare_to_write(checkout)
    own_calls = project.recordings_index.own_calls
    own_calls.restores = True
    if asks_base:
        own_calls.accept_base_of(scope)
    versions = [each for each, _ in versions_to_run(project, before, options.filters)]
    starts = [starting_point(project, version) for version in versions]
    others, notes = _other_recordings(project, head), RefreshNotes(project)
    refresh, next_steps = options.mode.refresh, NextSteps(scope, project, options)
    disk_space = DiskSpace(project, versions, options.limits)
    stores = Stores(others, options.mode.replies, disk_space.before_call, notes.has, rekeys=True)

    def on_reply(request: Request, reply: Reply) -> None:
        if refresh:
            notes.add(request, reply)
        disk_space.after_reply(runner.scheduler)

    with project.runner(options.limits, on_reply=on_reply) as runner:
        pairs = [
            replace(_pair(version, start, project, base, stores, options), asks_base=asks_base)
            for version, start in zip(versions, starts, strict=True)
        ]
        extent = Extent(not options.filters, samples=options.mode.samples)
        compared = compare(runner, pairs, extent)
        used = set(notes.used)
        counted = with_steadiness(runner, compared)
        only_counted = notes.used - used
        kept = (with_kept_counts(each, start=True) for each in counted)
        updates = [
            Update(each.pair.target, start, _by_id(each.cases), _by_id(each.shared))
            for each, start in zip(kept, starts, strict=True)
        ]
        runs = [run for each in counted for run in _by_id(each.cases).items()]
        _remark_on_runs(runs, next_steps, report, dry_run=options.limits.dry_run)
        if refresh and not options.limits.dry_run:
            for each in counted:
                drop_later_samples(runner.scheduler, each)
        report.take_account(runner.account())
    if options.limits.dry_run:
        return report
    checkout.require_same_head()
    report.files = write_all(project, updates, options, report)
    report.warnings += (f"{each}, so it is not kept" for each in own_calls.complaints)
    if refresh:
        written = {file.path for file in report.files}
        for update in (each for each in updates if each.path in written):
            notes.forget({line.key for line in update.fresh} | only_counted)
        if not (options.filters or report.errors):
            notes.clear()
    _remark_on_refresh(runs, notes, refresh, next_steps, report)
    if missing := [case_id for case_id, run in runs if Code.OFFLINE in run.error_codes]:
        report.advice.append(
            f"No reply is stored for {some(list(dict.fromkeys(missing)))}. Run "
            f"`{next_steps.command('record')}` with a key, where the model can be reached."
        )
    return report


def _by_id(cases: Sequence[ComparedCase]) -> dict[str, CaseRun]:
    return {each.case.id: each.run for each in cases}


def _remark_on_runs(
    runs: list[tuple[str, CaseRun]], next_steps: NextSteps, report: Recorded, *, dry_run: bool
) -> None:
    errors = (reason for _, run in runs if run.outcome == "error" for reason in run.reasons)
    unfinished = (run.cut_short for _, run in runs if run.cut_short)
    report.errors += dict.fromkeys(errors)
    report.errors += dict.fromkeys(
        ". And ".join((f"nothing could be recorded, since {run.reasons[0]}", *run.error_output))
        for _, run in runs
        if run.never_asked
    )
    report.warnings += dict.fromkeys(
        f"an appeal could not be finished, so its failure stands: {each.text}"
        for each in unfinished
        if each.code not in (Code.ALREADY_BLOCKED, Code.NOT_STORED)
    )
    if unsteady := [
        f"{case_id} passed {line.counts.passes} of {line.counts.samples}"
        for case_id, run in runs
        for line in run.counted
        if line.role == STEADINESS and line.counts.passes < line.counts.samples
    ]:
        report.warnings.append(
            f"some cases are unsteady: {some(unsteady)}. Make the prompt or the check steadier"
        )
    if failing := [
        case_id for case_id, run in runs if run.outcome == "fail" and not run.never_asked
    ]:
        done = "Failing" if dry_run else "Recorded as failing"
        report.notes.append(f"{done}: {some(failing)}. `{next_steps.command('check')}` says why.")


def _remark_on_refresh(
    runs: list[tuple[str, CaseRun]],
    notes: RefreshNotes,
    refresh: bool,
    next_steps: NextSteps,
    report: Recorded,
) -> None:
    if notes.inherited:
        waiting = f"An unfinished refresh had {plural(notes.inherited, 'reply', 'replies')}."
        finish = f"`{next_steps.command('record', '--refresh')}` asks only for the rest."
        report.notes.append(f"{waiting} {'This one went on from it.' if refresh else finish}")
    left = list(dict.fromkeys(case_id for case_id, run in runs if run.outcome == "error"))
    if refresh and left:
        cases = (f"--case={glob.escape(each)}" for each in left)
        command = next_steps.command("record", "--refresh", *cases)
        report.advice += [f"Not refreshed: {some(left)}. To ask for those alone:", f"  {command}"]


def _loaded_base(scope: Scope, target: Project) -> Project | None:
    if scope.base is None or not scope.target.changed_from(scope.base, scope.target.consulted):
        return None
    base = load_former(target, scope.base)
    return base if base.suite.loads else None


def _pair(
    version: Version,
    start: Recordings,
    target: Project,
    base: Project | None,
    stores: Stores,
    options: Options,
) -> VersionPair:
    # The base's replies are from the model as it was, so they say nothing of a refreshed one.
    base = None if options.mode.refresh else base
    pair = pair_with(version, target, base, options.filters)
    files = [lambda: start, *pair.target.stores.recordings, *stores.recordings]
    recorded = pair.target._replace(stores=stores._replace(recordings=files))
    return replace(pair, target=recorded, recording=True)


def _other_recordings(project: Project, head: Snapshot | None) -> list[Callable[[], Recordings]]:
    """Lists where else a paid reply may be: other versions, the disk, and both sides of a merge."""
    suite = project.suite
    sides = [*filter(None, [head]), *(merge.theirs for merge in project.recordings_index.merges)]
    paths = {*project.recordings_index.files, *map(suite.recordings_path, suite.versions)}
    for side in sides:
        paths.update(RecordingsIndex(side, suite).files)
    readers: list[Callable[[str], Recordings]] = [project.recordings_index.on_disk]
    readers += (partial(Recordings.read, side) for side in sides)
    return [cache(partial(read, path)) for read in readers for path in sorted(paths)]
