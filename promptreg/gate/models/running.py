"""Runs every case on the present model and on each candidate."""

from collections.abc import Awaitable, Sequence
from typing import NamedTuple

from promptreg.gate.compare import Extent, compare
from promptreg.gate.compare_case import run_base
from promptreg.gate.compared import ComparedCase, ComparedVersion, compare_runs
from promptreg.gate.models.planning import Trial, base_of
from promptreg.gate.models.reach import Reach
from promptreg.gate.pairs import CasePair, VersionPair
from promptreg.replies.budget import Estimate
from promptreg.replies.tasks import together
from promptreg.run.runner import Runner
from promptreg.run.settling import settle


class Ran(NamedTuple):
    # Each version on its present model, beside itself.
    present: list[ComparedVersion]
    # In the order of the trials.
    candidates: list[list[ComparedVersion]]


def run_trials(runner: Runner, trials: Sequence[Trial], reach: Reach, extent: Extent) -> Ran:
    # Every model's first calls are one group, so a budget that is too small spends nothing. And
    # no appeal can then use up what another model needs for its outcomes.
    first = trials[0].pairs
    work: list[Awaitable[object]] = [_on_present(runner, reach.limited(pair)) for pair in first]
    work += (_on_candidate(runner, pair) for trial in trials for pair in trial.pairs)
    runner.run(work)
    reach.stop_base_at_first_failure()
    candidates = [_compared(runner, trial, reach, extent) for trial in trials]
    return Ran(runner.run(_on_present(runner, reach.limited(pair)) for pair in first), candidates)


def _compared(runner: Runner, trial: Trial, reach: Reach, extent: Extent) -> list[ComparedVersion]:
    """An appeal may be the first to find the base gone, and is then heard again without it."""
    while True:
        gone = reach.gone
        versions = compare(runner, [reach.limited(pair) for pair in trial.pairs], extent)
        if reach.gone == gone:
            return versions


async def _on_candidate(runner: Runner, pair: VersionPair) -> None:
    await together(settle(runner, pair.target.job(each.case)) for each in pair.cases)


async def _on_present(runner: Runner, pair: VersionPair) -> ComparedVersion:
    base = base_of(pair)
    itself = VersionPair(base, base, pair.cases, compared=True, only_changed=True)

    async def one(each: CasePair) -> ComparedCase:
        run = await run_base(runner, itself, each)
        assert run
        return compare_runs(itself, each, run, run)

    return ComparedVersion(itself, await together(map(one, pair.cases)))


def estimate_trials(
    runner: Runner, trials: Sequence[Trial], reach: Reach, extent: Extent
) -> list[Estimate]:
    """For a dry run: the calls that the present model needs, and then each candidate's."""
    scheduler = runner.scheduler
    runner.run(_on_present(runner, reach.limited(pair)) for pair in trials[0].pairs)
    estimates = [scheduler.budget.estimate(scheduler.planned.values())]
    for trial in trials:
        earlier = len(scheduler.planned)
        _compared(runner, trial, reach, extent)
        estimates.append(scheduler.budget.estimate([*scheduler.planned.values()][earlier:]))
    return estimates
