"""Recordings as a lock file: what a commit or a push must have in them."""

from dataclasses import replace

from promptreg.gate.compare.compare import Extent, compare
from promptreg.gate.plan.pairs import ProjectVersion
from promptreg.gate.plan.plan import pair_versions
from promptreg.gate.project.loading import Projects
from promptreg.gate.project.options import Filters
from promptreg.gate.project.project import Project, load_project
from promptreg.gate.project.scope import Scope
from promptreg.gate.recording.rewriting import rewrite, unstaged_lines
from promptreg.gate.recording.staging import can_stage
from promptreg.gate.verdict.compared import ComparedVersion
from promptreg.gate.verdict.next_steps import NextSteps
from promptreg.gate.verdict.result import Result
from promptreg.prompts.version import Version
from promptreg.reasons import Code
from promptreg.replies.stored.ownership import merged_lines
from promptreg.replies.stored.recordings import Line
from promptreg.run.runner import Runner
from promptreg.run.settling import settle
from promptreg.wording import some

# The versions whose files must be written, each with its lines.
_Due = list[tuple[Version, list[Line]]]


def enforce(
    runner: Runner,
    projects: Projects,
    versions: list[ComparedVersion],
    scope: Scope,
    next_steps: NextSteps,
    result: Result,
    *,
    filtered: bool,
) -> None:
    """For a run that nothing else blocks."""
    project = projects.target
    if not project.keeps_recordings:
        if projects.base and (moved := _moved_away(project, projects.base)):
            (result.warnings if scope.occasion == "other" else result.blocks).append(
                f"the recordings were moved to {some(moved)}, where they are not read; set "
                f"`recordings` in {project.suite.config.place.file} to their folder"
            )
        elif project.suite.config.stage_recordings and scope.occasion != "other":
            can_start = scope.occasion == "commit" and not (filtered or result.errors)
            if can_start and (due := _first_lines(runner, project, versions)) is not None:
                _bring_into_commit(project, due, next_steps, result)
            else:
                result.warnings.append(
                    "`stage_recordings` is set, but nothing is recorded yet; run "
                    f"`{next_steps.command('record')}`"
                )
        return
    if scope.occasion == "commit":
        if not result.errors:
            _bring_into_commit(project, _all_due(project, versions), next_steps, result)
        return
    pushing = scope.occasion == "push"
    lacking = [
        each.pair.version
        for each in versions
        if _lacks_replies(each) or (pushing and not _replays(runner, each.pair.target))
    ]
    lacking += _renamed(project, but=lacking)
    files = some([project.suite.recordings_path(version) for version in lacking]) if lacking else ""
    if lacking and pushing:
        result.blocks.append(f"replies are missing from {files}")
        result.advice = next_steps.to_record(lacking)
    elif lacking and not result.errors:
        result.warnings.append(
            f"replies are missing from {files}; run `{next_steps.command('record')}`"
        )


def _moved_away(target: Project, base: Project) -> list[str]:
    """Where the base's files are now, if they were moved and not deleted."""
    ids = set(map(base.recordings_id, base.suite.versions)) - {""}
    if not (ids and target.suite.prompts):
        return []
    changed = target.snapshot.changed_from(base.snapshot)
    return [p for p in changed if p.endswith(".jsonl") and target.snapshot.content_id(p) in ids]


def _renamed(project: Project, *, but: list[Version]) -> list[Version]:
    """Their files are still under the old name. One that is not active has not run."""
    paths = project.library.moves.keys() - set(map(project.suite.recordings_path, but))
    return [each for each in project.suite.versions if project.suite.recordings_path(each) in paths]


def _lines(compared: ComparedVersion) -> list[Line]:
    return [
        line for each in compared.all_runs for line in each.run.lines(each.case.id, measured=False)
    ]


def _lacks_replies(compared: ComparedVersion) -> bool:
    project, version, _ = compared.pair.target
    # A line under a case's old id would go when that case's lines are dropped.
    retired = compared.pair.retired_ids
    held = {line.key for line in project.recordings(version).lines if line.case not in retired}
    return any(line.key not in held for line in _lines(compared))


def _replays(runner: Runner, target: ProjectVersion) -> bool:
    """Whether every case of an active version can run from its own recordings alone."""
    project, version, _ = target
    alone = ProjectVersion.of(project, version, cache=False, live=False)
    cases = project.cases(version) if version.active else ()
    runs = runner.run(settle(runner, alone.job(case)) for case in cases)
    return not any(Code.NOT_STORED in run.error_codes for run in runs)


def _first_lines(runner: Runner, project: Project, versions: list[ComparedVersion]) -> _Due | None:
    """Of every case, as a clone needs them. None if a reply cannot be had."""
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


def _all_due(project: Project, versions: list[ComparedVersion]) -> _Due:
    due = [(each.pair.version, lines) for each in versions if (lines := _due(each)) is not None]
    renamed = _renamed(project, but=[version for version, _ in due])
    return due + [(version, project.library.current(version).lines) for version in renamed]


def _bring_into_commit(project: Project, due: _Due, next_steps: NextSteps, result: Result) -> None:
    library = project.library
    if not due:
        return
    library.checkout.require_same_head()
    paths = [project.suite.recordings_path(version) for version, _ in due]
    left = [path for path in library.orphans if path in library.moves.values()]
    staging = project.suite.config.stage_recordings and can_stage(project.snapshot, paths + left)
    unstaged = [unstaged_lines(project, version) for version, _ in due]
    has_new = any(
        line.key not in library.current(version).by_key for version, lines in due for line in lines
    )
    what = f"{'new replies' if has_new else 'updated recordings'} in {some(paths)}"
    for (version, lines), on_disk in zip(due, unstaged, strict=True):
        project.recordings(version).require_readable()
        rewrite(project, version, lines, on_disk)
    for path in left:
        library.checkout.remove(path)
    # On the next try, lint names the line.
    if staging and not any(any(project.secrets_in(library.on_disk(path))) for path in paths):
        result.staged = paths + left
        project.snapshot.repository.run("--literal-pathspecs", "add", "--", *result.staged)
        result.notes.append(f"The {what} were added to the commit.")
    else:
        result.blocks.append(f"nothing regressed, but the {what} must be committed too")
        result.advice = next_steps.after_rewrite([version for version, _ in due])


def _due(compared: ComparedVersion) -> list[Line] | None:
    """The lines that the version's file must have, or None if the staged ones will do."""
    project, version, stores = compared.pair.target
    staged = project.library.stored(project.suite.recordings_path(version))
    old, fresh = project.library.current(version), _lines(compared)
    # Each case gets lines of its own, so that dropping one case's never robs another.
    lacking = {(e.case, e.key) for e in fresh} - {(e.case, e.key) for e in staged.lines}
    if old is staged and not (lacking or staged.replaced):
        return None
    dropped = compared.pair.retired_ids | {each.case.id for each in compared.cases}
    lines = merged_lines(old.lines, fresh, dropped, (each().lines for each in stores.recordings))
    return None if {*lines} == {*staged.lines} and not staged.replaced else lines
