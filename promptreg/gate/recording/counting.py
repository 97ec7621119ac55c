"""Counts how steady each must-pass case is, when `record` first sees it."""

from collections.abc import Sequence

from promptreg.gate.compare.across import with_recorded_pairs
from promptreg.gate.verdict.compared import ComparedCase, ComparedVersion
from promptreg.replies.replies import ReplyMode
from promptreg.replies.request import HTTP
from promptreg.replies.stored.recordings import STEADINESS
from promptreg.replies.tasks import together
from promptreg.run import steadiness
from promptreg.run.case_run import CaseRun
from promptreg.run.job import Job
from promptreg.run.runner import Runner
from promptreg.run.subject import fingerprint


def with_steadiness(runner: Runner, versions: Sequence[ComparedVersion]) -> list[ComparedVersion]:
    """Gives each case that lacks a count one, as far as the budget allows."""
    return [runner.run([_counted(runner, each)])[0] for each in versions]


def with_kept_counts(version: ComparedVersion, *, start: bool = False) -> ComparedVersion:
    """Gives each case the counts that are recorded for it, under whatever id it had then.

    The count of a case that runs code also notes how it ended, since a replay may come to another
    outcome. With `start`, such a case that passes and has no count gets its first sample as one.
    """

    def noted(each: ComparedCase) -> ComparedCase:
        job, run = version.pair.target.job(each.case), each.run
        if not run.was_checked or any(e.role == STEADINESS for e in run.counted):
            return each
        line, runs_code = steadiness.own_count(job), steadiness.runs_code(job)
        if line and runs_code:
            ending = steadiness.FAILED if run.outcome == "fail" else ""
            line = line._replace(counts=line.counts._replace(ending=ending))
        elif start and runs_code and run.outcome == "pass" and not run.flaky:
            line = steadiness.as_line(job, 1, 1)
        return each._replace(run=run._replace(counted=(*run.counted, line))) if line else each

    return with_recorded_pairs(version._replace(cases=list(map(noted, version.cases))))


async def _counted(runner: Runner, version: ComparedVersion) -> ComparedVersion:
    budget = runner.scheduler.budget
    calls_left = budget.max_calls - budget.calls

    async def one(each: ComparedCase) -> ComparedCase:
        nonlocal calls_left
        job, run = version.pair.target.job(each.case), each.run
        if not _is_due(runner, job, run):
            return each
        paid = sum(request.role != HTTP for request, _ in run.samples[0].calls)
        calls_left -= max(steadiness.SAMPLES - len(run.samples), 0) * paid
        if calls_left < 0:
            return each
        job.drawn.update([*enumerate(run.samples), *enumerate(run.measured)])
        samples = await runner.first_samples(job, max(steadiness.SAMPLES, len(run.measured)))
        if any(sample.status == "error" for sample in samples):
            return each
        line = steadiness.as_line(job, sum(sample.passed for sample in samples), len(samples))
        return each._replace(run=run._replace(counted=(*run.counted, line)))

    return version._replace(cases=await together(map(one, version.cases)))


def _is_due(runner: Runner, job: Job, run: CaseRun) -> bool:
    """Whether the case's steadiness must be counted now.

    A count holds until the case is edited or refreshed, and a poor one for its prompt alone.
    """
    passes = run.outcome == "pass" or (runner.limits.dry_run and run.outcome == "error")
    if runner.limits.is_offline or not (passes and job.case.guards(job.config.must_pass)):
        return False
    line = steadiness.own_count(job)
    if (
        line is None
        or line.counts.samples < steadiness.SAMPLES
        or job.stores.mode is ReplyMode.REFRESH
    ):
        return True
    return line.against not in ("", fingerprint(job.version, job.case))
