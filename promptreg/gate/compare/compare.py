"""Runs the planned cases, and then what the score rule needs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from promptreg.gate.compare.across import look_across
from promptreg.gate.compare.actions import look_at_actions
from promptreg.gate.compare.compare_case import appeal_loss, compare_case, with_base_runs
from promptreg.gate.compare.costs import look_at_costs
from promptreg.gate.compare.early_stop import ALREADY_BLOCKED, EarlyStop
from promptreg.gate.compare.merges import choose_bases
from promptreg.gate.plan.pairs import CasePair, VersionPair
from promptreg.gate.plan.shared_checks import sampled_as, with_shared_checks
from promptreg.gate.verdict.compared import ComparedCase, ComparedVersion, compare_runs
from promptreg.reasons import Code
from promptreg.replies.tasks import together
from promptreg.run.case_outcome import measure
from promptreg.run.runner import Runner


class Extent(NamedTuple):
    """How far a comparison goes."""

    score_rules: bool
    # The base is asked for every case.
    whole_base: bool = False
    # Each case gets this many samples, to show its pass rate.
    samples: int | None = None
    # The base is asked for every case with `expected`, to show its accuracy.
    base_accuracy: bool = False
    # Costs and calls of tools are held to the base's, if the score rules apply.
    conduct: bool = True


def compare(runner: Runner, pairs: Sequence[VersionPair], extent: Extent) -> list[ComparedVersion]:
    versions = runner.run(_compare_version(runner, pair, extent) for pair in pairs)
    # Only now, so that the base finds the replies that the target has just paid for.
    versions = runner.run(_with_stored_base(runner, version) for version in versions)
    if extent.score_rules and not any(version.has_blocking_case for version in versions):
        versions = runner.run(_run_for_score(runner, version) for version in versions)
        versions = runner.run(look_across(runner, version) for version in versions)
        for look in (look_at_costs, look_at_actions) if extent.conduct else ():
            versions = runner.run(look(runner, version) for version in versions)
    # Last, so that it takes no call that the verdict needs.
    if extent.base_accuracy:
        versions = runner.run(with_base_runs(runner, each, _expecting(each)) for each in versions)
    if extent.samples:
        versions = runner.run(_measured(runner, each, extent.samples) for each in versions)
    return versions


async def _compare_version(runner: Runner, pair: VersionPair, extent: Extent) -> ComparedVersion:
    pair, stop = await choose_bases(runner, pair), EarlyStop()

    async def one(each: CasePair) -> ComparedCase:
        compared = await compare_case(
            runner,
            pair,
            each,
            whole_base=extent.whole_base,
            permit=partial(stop.take_turn, each.case.id),
        )
        stop.finish(each.case.id, blocks=compared.is_certain_regression)
        return compared

    cases = await together(map(one, pair.cases))
    if any(each.is_certain_regression for each in cases):
        cases = [_passed_over(pair, each) for each in cases]
    return ComparedVersion(pair, cases)


def _passed_over(pair: VersionPair, compared: ComparedCase) -> ComparedCase:
    """Lets a failure stand unconfirmed if its further samples were withheld.

    A replay lacks the same samples, and says the same.
    """
    run = compared.run
    failed = any(sample.status == "fail" for sample in run.samples) and not compared.case.samples
    codes = {run.cut_short.code} if run.cut_short else run.error_codes
    if not (failed and codes and codes <= {Code.ALREADY_BLOCKED, Code.OFFLINE}):
        return compared
    return compare_runs(
        pair, compared.pair, run.standing_despite(ALREADY_BLOCKED), compared.base_run
    )


async def _with_stored_base(runner: Runner, version: ComparedVersion) -> ComparedVersion:
    if not version.pair.compared:
        return version
    return await with_base_runs(runner, version, version.cases, asks=False)


def _expecting(version: ComparedVersion) -> Iterator[ComparedCase]:
    return (e for e in version.cases if e.pair.base_case and e.pair.base_case.expected is not None)


async def _run_for_score(runner: Runner, version: ComparedVersion) -> ComparedVersion:
    """Runs what `max_score_drop` still needs: shared checks, the base, and appeals."""
    shared = await together(compare_case(runner, version.pair, e) for e in _shared_pairs(version))
    pair = replace(version.pair, unchanged_count=version.pair.unchanged_count + len(shared))
    own = len(version.cases)
    version = ComparedVersion(pair, [*version.cases, *shared])
    if shared:
        version = await _with_stored_base(runner, version)
    # Failures first: only if they do cost too much can unknown fixes matter.
    for outcome in ("fail", "pass"):
        if version.score_may_block:
            wanted = (e for e in version.cases if e.pair.unchanged and e.run.outcome == outcome)
            version = await with_base_runs(runner, version, wanted)
    cases = (await _appeal_losses(runner, version)).cases
    return ComparedVersion(pair, cases[:own], cases[own:])


def _shared_pairs(version: ComparedVersion) -> Iterator[CasePair]:
    """Yields each edited case as an unchanged one, without the edits that could fail it."""
    for each in version.cases:
        case, base_case = each.case, each.pair.base_case
        if not (each.pair.comparable and base_case and each.run.was_checked):
            continue
        case = sampled_as(case, base_case) if each.run.outcome == "fail" else case
        if cases := with_shared_checks(case, base_case):
            yield CasePair(*cases, unchanged=True, base=each.pair.base)


async def _appeal_losses(runner: Runner, version: ComparedVersion) -> ComparedVersion:
    """Takes the lost cases in order, until the limit is certainly passed or certainly not."""
    cases = list(version.cases)
    version = version._replace(cases=cases)
    doubtful = [
        number
        for number, each in enumerate(cases)
        if each.pair.unchanged and each.change == "regressed"
    ]
    while doubtful and version.loss_blocks:
        allowed = version.allowed_loss
        to_clear = version.loss - allowed
        to_be_certain = allowed + 1 - (version.loss - len(doubtful))
        if to_be_certain <= 0:
            break
        # No fewer could settle it either way, so these can be asked at once.
        size = min(to_clear, to_be_certain)
        numbers, doubtful = doubtful[:size], doubtful[size:]
        appealed = await together(appeal_loss(runner, version.pair, cases[n]) for n in numbers)
        for number, compared in zip(numbers, appealed, strict=True):
            cases[number] = compared
    return version


async def _measured(runner: Runner, version: ComparedVersion, count: int) -> ComparedVersion:
    async def one(each: ComparedCase) -> ComparedCase:
        run = await measure(runner, version.pair.target.job(each.case), each.run, count)
        return compare_runs(version.pair, each.pair, run, each.base_run)

    return version._replace(cases=await together(map(one, version.cases)))
