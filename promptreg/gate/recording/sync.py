"""Recordings as a lock file: what a commit or a push must have in them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from promptreg.gate.compare.compare import Extent, compare
from promptreg.gate.plan.plan import pair_versions
from promptreg.gate.prepare import Prepared
from promptreg.gate.project.options import Filters
from promptreg.gate.project.project import Project, load_project
from promptreg.gate.recording.counting import with_kept_counts
from promptreg.gate.recording.replaying import replays
from promptreg.gate.recording.rewriting import rewrite, unstaged_lines
from promptreg.gate.recording.staging import can_stage
from promptreg.gate.verdict.assess import Assessment
from promptreg.gate.verdict.compared import ComparedVersion
from promptreg.gate.verdict.remarks import Remark, remarks_of
from promptreg.prompts.version import Version
from promptreg.replies.stored.ownership import merged_lines
from promptreg.replies.stored.recordings import PAIRS, STEADINESS, Line
from promptreg.run.pairs_rule import FIRST_FRESH_SAMPLE
from promptreg.run.runner import Runner
from promptreg.snapshot import states
from promptreg.snapshot.snapshot import Snapshot
from promptreg.wording import some

# The versions whose files must be written, each with its lines.
_Due = list[tuple[Version, list[Line]]]


class Synced(NamedTuple):
    remarks: Sequence[Remark] = ()
    # The files that were added to the commit.
    staged: Sequence[str] = ()


def sync_recordings(
    runner: Runner, prepared: Prepared, versions: list[ComparedVersion], assessed: Assessment
) -> Synced:
    """Writes a commit's replies to the recordings, and tells any other run what those lack.

    This is the only step of the gate that writes to the work tree or the index.
    """
    options = prepared.options
    if options.mode.refresh or options.limits.dry_run or assessed.blocks:
        return Synced()
    if not prepared.target.keeps_recordings:
        return _without_recordings(runner, prepared, versions, assessed)
    if prepared.scope.occasion != "commit":
        return Synced(_about_missing(runner, prepared, versions, assessed))
    if assessed.errors:
        return Synced()
    return _bring_into_commit(prepared, _all_due(prepared.target, versions), assessed)


def _without_recordings(
    runner: Runner, prepared: Prepared, versions: list[ComparedVersion], assessed: Assessment
) -> Synced:
    """Starts them under `stage_recordings`, unless they were only moved out of sight."""
    project, base, occasion = prepared.target, prepared.projects.base, prepared.scope.occasion
    if base and (moved := _moved_away(project, base)):
        text = (
            f"the recordings were moved to {some(moved)}, where they are not read; set "
            f"`recordings` in {project.suite.config.place.file} to their folder"
        )
        return Synced([Remark("warning" if occasion == "other" else "block", text)])
    if occasion == "other" or not project.suite.config.stage_recordings:
        return Synced()
    is_partial = prepared.options.filters or assessed.errors or assessed.unrepeatable
    can_start = occasion == "commit" and not is_partial
    if can_start and (due := _first_lines(runner, project, versions)) is not None:
        return _bring_into_commit(prepared, due, assessed)
    record = prepared.next_steps.command("record")
    text = f"`stage_recordings` is set, but nothing is recorded yet; run `{record}`"
    return Synced([Remark("warning", text)])


def _about_missing(
    runner: Runner, prepared: Prepared, versions: list[ComparedVersion], assessed: Assessment
) -> list[Remark]:
    """Blocks a push whose recordings lack replies, and warns any other run but a trial."""
    project, pushing = prepared.target, prepared.scope.occasion == "push"
    lacking = [
        each.pair.version
        for each in versions
        if _lacks_replies(each) or (pushing and not replays(runner, project, [each.pair.version]))
    ]
    lacking += _renamed(project, but=lacking)
    if not lacking or (assessed.errors and not pushing):
        return []
    text = f"replies are missing from {some(list(map(project.suite.recordings_path, lacking)))}"
    if pushing:
        lines = (line for each in versions for line in _lines(each))
        has_pairs = any(line.role == PAIRS or line.sample >= FIRST_FRESH_SAMPLE for line in lines)
        advice = prepared.next_steps.to_record(lacking, appealing=has_pairs)
        return [Remark("block", text), *remarks_of("advice", advice)]
    if _is_trial(project.snapshot):
        return []
    return [Remark("warning", f"{text}; run `{prepared.next_steps.command('record')}`")]


def _is_trial(target: Snapshot) -> bool:
    """Whether these are uncommitted edits, whose replies are not needed until the commit."""
    if target.kind != "work tree" or target.repository.hook.is_in_ci:
        return False
    return bool(target.changed_from(states.head(target.repository)))


def _moved_away(target: Project, base: Project) -> list[str]:
    """Finds where the base's recordings are now, if they were moved and not deleted."""
    ids = set(map(base.recordings_id, base.suite.versions)) - {""}
    if not (ids and target.suite.prompts):
        return []
    changed = target.snapshot.changed_from(base.snapshot)
    return [p for p in changed if p.endswith(".jsonl") and target.snapshot.content_id(p) in ids]


def _renamed(project: Project, *, but: list[Version]) -> list[Version]:
    """Lists the versions whose files still have the old name.

    One that is not active has not run.
    """
    paths = project.recordings_index.moves.keys() - set(map(project.suite.recordings_path, but))
    return [each for each in project.suite.versions if project.suite.recordings_path(each) in paths]


def _lines(compared: ComparedVersion) -> list[Line]:
    return [
        line for each in compared.all_runs for line in each.run.lines(each.case.id, measured=False)
    ]


def _lacks_replies(compared: ComparedVersion) -> bool:
    project, version, _ = compared.pair.target
    # A line under a case's old id would go when that case's lines are dropped.
    retired = compared.pair.retired_ids
    known = {line.key for line in project.recordings(version).lines if line.case not in retired}
    return any(line.key not in known for line in _lines(compared))


def _first_lines(runner: Runner, project: Project, versions: list[ComparedVersion]) -> _Due | None:
    """Gathers every case's lines, as a clone needs them, or None if a reply cannot be had."""
    # The hook may have read only the cases that the commit affects.
    whole = load_project(project.snapshot, project.suite.config.place.file)
    active = [version for version in whole.suite.versions if version.active]
    pairs = [
        replace(pair_versions(version, None, whole, None, Filters()), recording=True)
        for version in active
    ]
    # These runs have the appeals' samples too.
    judged = {(v.pair.version.path, each.case.id): each for v in versions for each in v.cases}
    due: _Due = []
    for compared in compare(runner, pairs, Extent(score_rules=False)):
        version = compared.pair.version
        cases = [judged.get((version.path, each.case.id), each) for each in compared.cases]
        if any(each.run.outcome == "error" for each in cases):
            return None
        if lines := _lines(compared._replace(cases=cases)):
            due.append((version, lines))
    return due


def _from_current_file(compared: ComparedVersion) -> ComparedVersion:
    """Has a renamed version read the file under its old name as its own."""
    project, version, stores = target = compared.pair.target
    current = partial(project.recordings_index.current, version)
    target = target._replace(stores=stores._replace(recordings=[current, *stores.recordings]))
    return compared._replace(pair=replace(compared.pair, target=target))


def _all_due(project: Project, versions: list[ComparedVersion]) -> _Due:
    noted = map(with_kept_counts, map(_from_current_file, versions))
    due = [(each.pair.version, lines) for each in noted if (lines := _due(each)) is not None]
    renamed = _renamed(project, but=[version for version, _ in due])
    return due + [(version, project.recordings_index.current(version).lines) for version in renamed]


def _bring_into_commit(prepared: Prepared, due: _Due, assessed: Assessment) -> Synced:
    project, recordings_index = prepared.target, prepared.target.recordings_index
    left = recordings_index.spent
    if not (due or left):
        return Synced()
    recordings_index.checkout.require_same_head()
    paths = [project.suite.recordings_path(version) for version, _ in due]
    may_stage = project.suite.config.stage_recordings is not False and not assessed.unrepeatable
    staging = may_stage and can_stage(project.snapshot, paths + left)
    unstaged = [unstaged_lines(project, version) for version, _ in due]
    has_new = any(
        line.key not in recordings_index.current(version).by_key
        for version, lines in due
        for line in lines
    )
    what = f"{'new replies' if has_new else 'updated recordings'} in {some(paths)}"
    what = what if due else f"removal of {some(left)}"
    for (version, lines), on_disk in zip(due, unstaged, strict=True):
        project.recordings(version).require_readable()
        rewrite(project, version, lines, on_disk)
    for path in left:
        recordings_index.checkout.remove(path)
    # On the next try, lint names the line.
    found = (each for path in paths for each in project.secrets_in(recordings_index.on_disk(path)))
    if staging and not any(each.level == "error" for each in found):
        project.snapshot.repository.history.stage(paths + left)
        return Synced(
            [Remark("note", f"The {what} {'were' if due else 'was'} added to the commit.")],
            paths + left,
        )
    has_losses = any(case.change == "regressed" for case in assessed.cases)
    lead = "the losses are allowed" if has_losses else "nothing regressed"
    block = Remark("block", f"{lead}, but the {what} must be committed too")
    advice = prepared.next_steps.after_rewrite([version for version, _ in due])
    return Synced([block, *remarks_of("advice", advice)])


def _due(compared: ComparedVersion) -> list[Line] | None:
    """Returns the lines that the version's file must have, or None if the staged ones will do."""
    project, version, stores = compared.pair.target
    staged = project.recordings_index.stored(project.suite.recordings_path(version))
    old, fresh = project.recordings_index.current(version), _lines(compared)
    # Each case gets lines of its own, so that dropping one case's never robs another.
    lacking = {(e.case, e.key) for e in fresh} - {(e.case, e.key) for e in staged.lines}
    recounted = {line for line in fresh if line.role == STEADINESS} - {*staged.lines}
    if old is staged and not (lacking or recounted or staged.replaced):
        return None
    fresh += (line for each in compared.cases for line in each.run.spare)
    dropped = compared.pair.retired_ids | {each.case.id for each in compared.cases}
    lines = merged_lines(old.lines, fresh, dropped, (each().lines for each in stores.recordings))
    return None if {*lines} == {*staged.lines} and not staged.replaced else lines
