"""Recordings as a lock file: what a commit or a push must have in them."""

from collections.abc import Collection, Iterable
from pathlib import Path

from promptreg.gate.comparison import Comparison
from promptreg.gate.next_steps import NextSteps
from promptreg.gate.plan import Pairing
from promptreg.gate.project import Project
from promptreg.gate.result import Result
from promptreg.gate.scope import Scope
from promptreg.gate.trial import Bench, Sampler
from promptreg.prompts.version import Version
from promptreg.replies import recordings
from promptreg.replies.desk import NOT_AT_HAND, Lookup
from promptreg.replies.recordings import Line, Recordings
from promptreg.snapshot.files import Folder
from promptreg.wording import some


def merged_lines(
    old: Iterable[Line], fresh: list[Line], dropped_cases: Collection[str]
) -> list[Line]:
    """A kept line takes the fresh reply to its key, or the key would have two."""
    replies = {line.key: line.reply for line in fresh}
    kept = (line for line in old if line.case not in dropped_cases)
    return [*(line._replace(reply=replies.get(line.key, line.reply)) for line in kept), *fresh]


def _lines(pairing: Pairing) -> list[Line]:
    return [line for entry in pairing.entries for line in entry.trial.lines(entry.case.id)]


def _lacks_replies(target: Project, pairing: Pairing) -> bool:
    known = target.recordings(pairing.version).by_key
    return any(line.key not in known for line in _lines(pairing))


def _replays(comparison: Comparison, version: Version) -> bool:
    """Whether every case can run from this version's own recordings alone."""
    target = comparison.target
    lookup = Lookup(comparison.desk, [lambda: target.recordings(version)], cache=False, live=False)
    bench = Bench(target.suite.config, lookup, comparison.run_python)
    trials = (
        Sampler(bench, version, case)() for case in target.suite.prompts[version.prompt].cases
    )
    return not any(NOT_AT_HAND in trial.reasons for trial in trials)


def enforce(comparison: Comparison, scope: Scope, next_steps: NextSteps, result: Result) -> None:
    target = comparison.target
    if not target.keeps_recordings or comparison.refresh or result.blocks:
        return
    if scope.occasion == "commit":
        if not result.errors:
            _rewrite(comparison, next_steps, result)
        return
    lacking = [
        pairing.version
        for pairing in comparison.pairings
        if _lacks_replies(target, pairing)
        or (
            scope.occasion == "push"
            and pairing.version.active
            and not _replays(comparison, pairing.version)
        )
    ]
    if not lacking:
        return
    files = some([target.suite.recordings_path(version) for version in lacking])
    if scope.occasion == "push":
        result.blocks.append(f"replies are missing from {files}")
        result.advice = next_steps.to_record(lacking)
    elif not result.errors:
        result.warnings.append(
            f"replies are missing from {files}; run `{next_steps.command('record')}`"
        )


def _of_unstaged_cases(staged: Recordings, root: Path) -> list[Line]:
    known = {line.case for line in staged.lines}
    on_disk = Recordings.read(Folder(root), staged.path)
    return [line for line in on_disk.lines if line.case not in known]


def _rewrite(comparison: Comparison, next_steps: NextSteps, result: Result) -> None:
    target = comparison.target
    root = target.snapshot.repository.root
    rewritten = []
    for pairing in comparison.pairings:
        fresh = _lines(pairing)
        old = target.recordings(pairing.version) if fresh else None
        # Each case gets lines of its own, so that dropping one case's never robs another.
        if old is None or {(each.case, each.key) for each in fresh} <= {
            (each.case, each.key) for each in old.lines
        }:
            continue
        old.require_readable()
        dropped = {
            case.id for case in (*pairing.removed, *(entry.case for entry in pairing.entries))
        }
        kept = [*old.lines, *_of_unstaged_cases(old, root)]
        recordings.write(root, old.path, recordings.encode(merged_lines(kept, fresh, dropped)))
        rewritten.append(pairing.version)
    if rewritten:
        files = some([target.suite.recordings_path(version) for version in rewritten])
        result.blocks.append(
            f"nothing regressed, but the new replies in {files} must be committed too"
        )
        result.advice = next_steps.after_rewrite(rewritten)
