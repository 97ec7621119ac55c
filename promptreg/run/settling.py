"""Takes a case from its first sample to its outcome. Every command does it this way."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from promptreg.checks.transcript import Transcript
from promptreg.replies.stored.recordings import Line
from promptreg.run import stored_appeals
from promptreg.run.appeal_rule import AppealRule, points_to_regress
from promptreg.run.case_run import Appeal, CaseRun, Ending, Sample
from promptreg.run.job import Job
from promptreg.run.runner import Runner
from promptreg.run.sampling import rule_for


def can_appeal(job: Job, run: CaseRun) -> bool:
    """A case with `samples` has a rule of its own, and a final failure has no second chance."""
    return run.outcome == "fail" and not (
        job.case.samples or any(sample.is_final for sample in run.samples)
    )


def _as_sample(line: Line) -> Sample:
    return Sample(Transcript((), (), line.reply), [], "pass" if line.passed else "fail")


async def settle(runner: Runner, job: Job, *, confirm: bool = False) -> CaseRun:
    """Under the case's own rule, and with any appeal that is stored for it.

    With `confirm`, a failure is confirmed as a must-pass case's would be.
    """
    if job.case.skip:
        return CaseRun("skip")
    run = await runner.case(rule_for(job.case, job.config, confirm=confirm), job)
    if not can_appeal(job, run):
        return run
    stored = stored_appeals.find(runner.scheduler, job)
    if stored:
        return await _replay(runner, job, run, stored)
    if run.breaks_schema:  # which blocks at any severity, so one sample is too few
        return await runner.case(rule_for(job.case, job.config, confirm=True), job)
    return run


async def _replay(runner: Runner, job: Job, run: CaseRun, stored: tuple[Line, ...]) -> CaseRun:
    base = replace(job, drawn={line.sample: _as_sample(line) for line in stored})
    rule = AppealRule(points_to_regress(job.must_pass_count), len(stored), len(stored))
    return await _appeal(runner, rule, job, base, run, lambda samples: stored)


async def appeal(runner: Runner, job: Job, base: Job, run: CaseRun) -> CaseRun:
    """For a failed `run`. A base that cannot be asked has only its stored samples."""
    limit = None if base.stores.mode.may_call else await _count_stored(runner, base)
    rule = AppealRule(points_to_regress(job.must_pass_count), limit)
    run = await _appeal(runner, rule, job, base, run, partial(stored_appeals.as_lines, job, base))
    if run.appeal:
        stored_appeals.save(runner.scheduler, job, run.appeal.base)
    return run


async def _appeal(
    runner: Runner,
    rule: AppealRule,
    job: Job,
    base: Job,
    run: CaseRun,
    as_lines: Callable[[Sequence[Sample]], tuple[Line, ...]],
) -> CaseRun:
    confirmed = await runner.case(rule_for(job.case, job.config, confirm=True), job)
    if confirmed.outcome == "error":
        return run.standing_despite(confirmed.first_error)
    if confirmed.outcome == "pass":
        # The appeal is noted all the same, or a replay would stop at the first sample.
        return confirmed._replace(appeal=Appeal("flaky", as_lines([await runner.sample(base, 0)])))
    decided, now, before = await runner.draw(rule, job, base)
    if decided.outcome == "error":
        return confirmed.standing_despite(CaseRun("error", (*before, *now)).first_error)
    ending: Ending = "regressed"
    if decided.flaky:
        ending = "flaky"
    elif decided.unreliable:
        ending = "unreliable"
    samples = max(tuple(now), confirmed.samples, key=len)
    return CaseRun(decided.outcome, samples, decided.flaky, Appeal(ending, as_lines(before)))


async def _count_stored(runner: Runner, job: Job) -> int:
    number = 0
    while (await runner.sample(job, number)).status != "error":
        number += 1
    return number


async def measure(runner: Runner, job: Job, run: CaseRun, count: int) -> CaseRun:
    """`run`, with `count` samples to show a pass rate."""
    if run.outcome in ("skip", "error") and not runner.limits.dry_run:
        return run
    samples = tuple(await runner.first_samples(job, count))
    if any(sample.status == "error" for sample in samples) and run.outcome != "fail":
        return CaseRun("error", samples)
    return run._replace(measured=tuple(each for each in samples if each.status != "error"))
