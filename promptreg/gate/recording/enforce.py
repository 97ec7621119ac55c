"""Recordings as a lock file: what a commit or a push must have in them."""

from pathlib import Path

from promptreg.gate.compared import ComparedVersion
from promptreg.gate.next_steps import NextSteps
from promptreg.gate.pairs import ProjectVersion
from promptreg.gate.recording.staging import can_stage
from promptreg.gate.result import Result
from promptreg.gate.scope import Scope
from promptreg.reasons import Code
from promptreg.replies import recordings
from promptreg.replies.recordings import Line, Recordings, merged_lines
from promptreg.run.runner import Runner
from promptreg.run.settling import settle
from promptreg.snapshot.files import Folder
from promptreg.wording import some


def enforce(
    runner: Runner,
    versions: list[ComparedVersion],
    scope: Scope,
    next_steps: NextSteps,
    result: Result,
) -> None:
    """For a run that nothing else blocks, in a project that keeps recordings."""
    if scope.occasion == "commit":
        if not result.errors:
            _bring_into_commit(versions, next_steps, result)
        return
    pushing = scope.occasion == "push"
    lacking = [
        each.pair.target
        for each in versions
        if _lacks_replies(each) or (pushing and not _replays(runner, each.pair.target))
    ]
    if lacking and pushing:
        result.blocks.append(f"replies are missing from {_files(lacking)}")
        result.advice = next_steps.to_record([each.version for each in lacking])
    elif lacking and not result.errors:
        result.warnings.append(
            f"replies are missing from {_files(lacking)}; run `{next_steps.command('record')}`"
        )


def _files(versions: list[ProjectVersion]) -> str:
    return some([each.project.suite.recordings_path(each.version) for each in versions])


def _lines(compared: ComparedVersion) -> list[Line]:
    return [
        line for each in compared.cases for line in each.run.lines(each.case.id, measured=False)
    ]


def _lacks_replies(compared: ComparedVersion) -> bool:
    project, version, _ = compared.pair.target
    return any(line.key not in project.recordings(version).by_key for line in _lines(compared))


def _replays(runner: Runner, target: ProjectVersion) -> bool:
    """Whether every case of an active version can run from its own recordings alone."""
    project, version, _ = target
    alone = target._replace(stores=project.stores(version, cache=False, live=False))
    cases = project.suite.prompts[version.prompt].cases if version.active else ()
    runs = runner.run(settle(runner, alone.job(case)) for case in cases)
    return not any(Code.NOT_STORED in run.error_codes for run in runs)


def _of_unstaged_cases(staged: Recordings, root: Path) -> list[Line]:
    known = {line.case for line in staged.lines}
    on_disk = Recordings.read(Folder(root), staged.path)
    return [line for line in on_disk.lines if line.case not in known]


def _bring_into_commit(
    versions: list[ComparedVersion], next_steps: NextSteps, result: Result
) -> None:
    stale = [each for each in versions if _lacks_lines(each)]
    if not stale:
        return
    targets = [each.pair.target for each in stale]
    project = targets[0].project
    paths = [project.suite.recordings_path(each.version) for each in targets]
    staging = project.suite.config.stage_recordings and can_stage(project.snapshot, paths)
    for each in stale:
        _rewrite(each)
    if staging:
        project.snapshot.repository.run("--literal-pathspecs", "add", "--", *paths)
        result.staged = paths
        result.notes.append(f"The new replies in {some(paths)} were added to the commit.")
    else:
        result.blocks.append(
            f"nothing regressed, but the new replies in {some(paths)} must be committed too"
        )
        result.advice = next_steps.after_rewrite([each.version for each in targets])


def _lacks_lines(compared: ComparedVersion) -> bool:
    """Each case gets lines of its own, so that dropping one case's never robs another."""
    project, version, _ = compared.pair.target
    fresh = {(line.case, line.key) for line in _lines(compared)}
    return bool(
        fresh and fresh - {(line.case, line.key) for line in project.recordings(version).lines}
    )


def _rewrite(compared: ComparedVersion) -> None:
    project, version, _ = compared.pair.target
    old, root = project.recordings(version), project.snapshot.repository.root
    old.require_readable()
    dropped = {case.id for case in (*compared.pair.removed, *(c.case for c in compared.cases))}
    kept = [*old.lines, *_of_unstaged_cases(old, root)]
    recordings.write(
        root, old.path, recordings.encode(merged_lines(kept, _lines(compared), dropped))
    )
