"""Runs every case on the present model and on each candidate."""

from collections.abc import Awaitable, Sequence
from typing import NamedTuple

from promptreg.extensions.diagnosis.models.availability import Availability
from promptreg.extensions.diagnosis.models.planning import Trial, base_of
from promptreg.gate.compare.compare import Extent, compare
from promptreg.gate.compare.compare_case import run_base
from promptreg.gate.plan.pairs import CasePair, VersionPair
from promptreg.gate.verdict.compared import ComparedCase, ComparedVersion, compare_runs
from promptreg.replies.live.budget import Estimate
from promptreg.replies.tasks import together
from promptreg.run.case_outcome import run_case
from promptreg.run.runner import Runner


class Ran(NamedTuple):
    # Each version on its present model, beside itself.
    present: list[ComparedVersion]
    # In the order of the trials.
    candidates: list[list[ComparedVersion]]


def run_trials(
    runner: Runner, trials: Sequence[Trial], availability: Availability, extent: Extent
) -> Ran:
    # Every model's first calls are one group, so a budget that is too small spends nothing. And
    # no appeal can then use up what another model needs for its outcomes.
    jobs = (pair.target.job(e.case) for trial in trials for pair in trial.pairs for e in pair.cases)
    work: list[Awaitable[object]] = [*_on_each_present(runner, trials, availability)]
    runner.run([*work, *(run_case(runner, job) for job in jobs)])
    availability.stop_base_at_first_failure()
    candidates = [_compared(runner, trial, availability, extent) for trial in trials]
    return Ran(runner.run(_on_each_present(runner, trials, availability)), candidates)


def _on_each_present(
    runner: Runner, trials: Sequence[Trial], availability: Availability
) -> list[Awaitable[ComparedVersion]]:
    return [_on_present(runner, availability.limited(pair)) for pair in trials[0].pairs]


def _compared(
    runner: Runner, trial: Trial, availability: Availability, extent: Extent
) -> list[ComparedVersion]:
    """Compares a trial, and does so again without the base if an appeal finds that it is gone."""
    while True:
        gone = availability.gone
        versions = compare(runner, [availability.limited(pair) for pair in trial.pairs], extent)
        if availability.gone == gone:
            return versions


async def _on_present(runner: Runner, pair: VersionPair) -> ComparedVersion:
    base = base_of(pair)
    itself = VersionPair(base, base, pair.cases, compared=True, only_changed=True)

    async def one(each: CasePair) -> ComparedCase:
        run = await run_base(runner, itself, each)
        assert run
        return compare_runs(itself, each, run, run)

    return ComparedVersion(itself, await together(map(one, pair.cases)))


def estimate_trials(
    runner: Runner, trials: Sequence[Trial], availability: Availability, extent: Extent
) -> list[Estimate]:
    """Estimates, for a dry run, the calls of the present model and then of each candidate."""
    scheduler = runner.scheduler
    runner.run(_on_each_present(runner, trials, availability))
    estimates = [scheduler.budget.estimate(scheduler.planned.values())]
    for trial in trials:
        earlier = len(scheduler.planned)
        _compared(runner, trial, availability, extent)
        estimates.append(scheduler.budget.estimate([*scheduler.planned.values()][earlier:]))
    return estimates
