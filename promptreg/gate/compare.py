"""Runs the planned cases on the target, and on the base as far as the verdict needs."""

from collections.abc import Callable, Sequence
from functools import partial

from promptreg.checks.check import Need
from promptreg.gate.changes import inputs
from promptreg.gate.compared import ComparedCase, ComparedVersion, compare_runs
from promptreg.gate.pairs import CasePair, ProjectVersion, VersionPair
from promptreg.replies.tasks import together
from promptreg.run.case_run import CaseRun
from promptreg.run.runner import Runner


def compare(
    runner: Runner, pairs: Sequence[VersionPair], *, score_rules: bool, whole_base: bool = False
) -> list[ComparedVersion]:
    """With `whole_base`, the base is asked for every case."""
    versions = runner.run(_compare_version(runner, pair, whole_base) for pair in pairs)
    # Only now, so that the base finds the replies that the target has just paid for.
    versions = runner.run(_with_stored_base(runner, version) for version in versions)
    if score_rules and not any(version.has_blocking_case for version in versions):
        versions = runner.run(_with_base_for_score(runner, version) for version in versions)
    return versions


async def _compare_version(runner: Runner, pair: VersionPair, whole_base: bool) -> ComparedVersion:
    work = (_compare_case(runner, pair, each, whole_base) for each in pair.cases)
    return ComparedVersion(pair, await together(work))


async def _compare_case(
    runner: Runner, versions: VersionPair, pair: CasePair, whole_base: bool
) -> ComparedCase:
    job = versions.target.job(pair.case)
    run = await runner.job(job)
    base_run = None if pair.affected else await runner.held_to(run.transcript, job, run)
    held_to_base = _is_held_to_base(pair)
    if base_run is None and (whole_base or held_to_base) and run.outcome in ("pass", "fail"):
        base_run = await _run_base(runner, versions.base, pair)
    reference = base_run if held_to_base else run
    run = await runner.held_to(reference.transcript if reference else None, job, run)
    compared = compare_runs(versions, pair, run, base_run)
    if compared.lacks_base:
        compared = await _with_base_run(runner, versions, versions.base, compared)
    return compared


def _is_held_to_base(pair: CasePair) -> bool:
    case, base_case = pair.case, pair.base_case
    if base_case is None or base_case.skip or not case.needs(Need.BASE):
        return False
    return inputs(base_case) == inputs(case)


async def _run_base(runner: Runner, base: ProjectVersion | None, pair: CasePair) -> CaseRun | None:
    if base is None or pair.base_case is None:
        return None
    job = base.job(pair.base_case)
    run = await runner.job(job)
    return await runner.held_to(run.transcript, job, run)


async def _with_base_run(
    runner: Runner, versions: VersionPair, base: ProjectVersion | None, compared: ComparedCase
) -> ComparedCase:
    known = compared.base_run is not None and compared.base_run.outcome != "error"
    if known or compared.run.outcome not in ("pass", "fail"):
        return compared
    base_run = await _run_base(runner, base, compared.pair)
    return compare_runs(versions, compared.pair, compared.run, base_run)


async def _with_base(
    runner: Runner,
    version: ComparedVersion,
    base: ProjectVersion | None,
    wanted: Callable[[ComparedCase], bool],
) -> ComparedVersion:
    async def one(each: ComparedCase) -> ComparedCase:
        return await _with_base_run(runner, version.pair, base, each) if wanted(each) else each

    return version._replace(cases=await together(map(one, version.cases)))


async def _with_stored_base(runner: Runner, version: ComparedVersion) -> ComparedVersion:
    base = version.pair.base
    return await _with_base(runner, version, base.stored_only(), bool) if base else version


async def _with_base_for_score(runner: Runner, version: ComparedVersion) -> ComparedVersion:
    # Failures first: only if they do cost too much can unknown fixes matter.
    for outcome in ("fail", "pass"):
        if version.score_may_block:
            wanted = partial(_is_unchanged_with, outcome)
            version = await _with_base(runner, version, version.pair.base, wanted)
    return version


def _is_unchanged_with(outcome: str, compared: ComparedCase) -> bool:
    return compared.pair.unchanged and compared.run.outcome == outcome
