"""Recordings as a lock file: what a commit or a push must have in them."""

from pathlib import Path

from promptreg.gate.compared import ComparedVersion
from promptreg.gate.next_steps import NextSteps
from promptreg.gate.pairs import ProjectVersion
from promptreg.gate.result import Result
from promptreg.gate.scope import Scope
from promptreg.reasons import Code
from promptreg.replies import recordings
from promptreg.replies.recordings import Line, Recordings, merged_lines
from promptreg.run.runner import Runner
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
        rewritten = (
            [] if result.errors else [each.pair.target for each in versions if _rewrite(each)]
        )
        if rewritten:
            files = _files(rewritten)
            result.blocks.append(
                f"nothing regressed, but the new replies in {files} must be committed too"
            )
            result.advice = next_steps.after_rewrite([each.version for each in rewritten])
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
    return [line for each in compared.cases for line in each.run.lines(each.case.id)]


def _lacks_replies(compared: ComparedVersion) -> bool:
    project, version, _ = compared.pair.target
    return any(line.key not in project.recordings(version).by_key for line in _lines(compared))


def _replays(runner: Runner, target: ProjectVersion) -> bool:
    """Whether every case of an active version can run from its own recordings alone."""
    project, version, _ = target
    alone = target._replace(stores=project.stores(version, cache=False, live=False))
    cases = project.suite.prompts[version.prompt].cases if version.active else ()
    runs = runner.run(runner.job(alone.job(case)) for case in cases)
    return not any(Code.NOT_STORED in run.error_codes for run in runs)


def _of_unstaged_cases(staged: Recordings, root: Path) -> list[Line]:
    known = {line.case for line in staged.lines}
    on_disk = Recordings.read(Folder(root), staged.path)
    return [line for line in on_disk.lines if line.case not in known]


def _rewrite(compared: ComparedVersion) -> bool:
    """Writes the file if it lacks a line, and says whether it did."""
    project, version, _ = compared.pair.target
    fresh = _lines(compared)
    if not fresh:
        return False
    old, root = project.recordings(version), project.snapshot.repository.root
    # Each case gets lines of its own, so that dropping one case's never robs another.
    if {(each.case, each.key) for each in fresh} <= {(each.case, each.key) for each in old.lines}:
        return False
    old.require_readable()
    dropped = {case.id for case in (*compared.pair.removed, *(c.case for c in compared.cases))}
    kept = [*old.lines, *_of_unstaged_cases(old, root)]
    recordings.write(root, old.path, recordings.encode(merged_lines(kept, fresh, dropped)))
    return True
