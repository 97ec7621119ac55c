"""Takes a case from its first sample to its outcome. Every command does it this way."""

from dataclasses import replace

from promptreg.replies.replies import ReplyMode
from promptreg.replies.stored.recordings import APPEAL, Counts
from promptreg.run import steadiness, stored_appeals
from promptreg.run.appeal_rule import AppealRule, weight_to_regress
from promptreg.run.case_run import Appeal, CaseRun, Sample
from promptreg.run.job import Job
from promptreg.run.runner import Runner
from promptreg.run.sampling import first_rule, rule_for


def can_appeal(run: CaseRun) -> bool:
    """Whether it failed in a way that gets a second chance."""
    return run.outcome == "fail" and not any(sample.is_final for sample in run.samples)


async def first_look(runner: Runner, job: Job) -> CaseRun:
    """Draws the case's first samples, and replays any appeal that is stored for their failure."""
    if job.case.skip:
        return CaseRun("skip")
    run = await runner.case(first_rule(job.case, job.config), job)
    is_fresh = job.stores.mode is ReplyMode.REFRESH
    lines = stored_appeals.find(runner.scheduler, job) if can_appeal(run) and not is_fresh else ()
    if not lines:
        return run
    stored = await _stored_samples(runner, job, lines[-1].counts.samples or None)
    found = stored_appeals.read(lines, stored)
    return _appealed(job, stored, found) if found else run


async def run_case(runner: Runner, job: Job, *, confirm: bool = False) -> CaseRun:
    """Decides a case on its own, with no base to ask.

    With `confirm`, a single failure is doubted as a must-pass case's would be.
    """
    run = await first_look(runner, job)
    if run.appeal or not can_appeal(run):
        return run
    # A broken schema blocks at any severity, so one sample is too few.
    rule = rule_for(job.case, job.config, confirm=confirm or run.breaks_schema)
    confirmed = await runner.case(rule, job)
    if confirmed.outcome == "error" and run.breaks_schema:
        return confirmed.standing_despite(confirmed.first_error)
    return confirmed


async def appeal(runner: Runner, job: Job, base: Job, run: CaseRun) -> CaseRun:
    """Weighs a failed `run` against the base. If that cannot be finished, the failure stands."""
    stored: list[Sample] = []
    known = None
    if not base.stores.mode.may_call:
        stored = await _stored_samples(runner, base)
        known = Counts(sum(sample.passed for sample in stored), len(stored))
        if (record := steadiness.recorded(base)) and record.counts.samples > known.samples:
            known = record.counts
    first = first_rule(job.case, job.config)
    floor = first.k / first.n if job.case.samples else 0
    rule = AppealRule(weight_to_regress(job.must_pass_count), first.n, known, floor)
    decided, now, before = await runner.draw(rule, job, base)
    if decided.counts is None:
        return run.standing_despite(CaseRun("error", (*before, *now)).first_error)
    counted = stored or before[: decided.counts.base_samples]
    found = stored_appeals.finished(job, base, counted, decided.counts)
    stored_appeals.save(runner.scheduler, job, found.lines)
    return _appealed(job, now, found)


def _appealed(job: Job, samples: list[Sample], found: Appeal) -> CaseRun:
    counts, is_flaky = found.counts, found.ending == "flaky"
    run = CaseRun("pass" if is_flaky else "fail", tuple(samples[: counts.samples]), is_flaky, found)
    if not (run.unreliable and found.lines[-1].role == APPEAL):
        return run
    passes, total = counts.passes + counts.base_passes, counts.samples + counts.base_samples
    return run._replace(counted=(steadiness.as_line(job, passes, total),))


async def _stored_samples(runner: Runner, job: Job, most: int | None = None) -> list[Sample]:
    """Returns the samples that can be had without a call, up to the first that cannot."""
    mode = ReplyMode.STORED if job.stores.mode is ReplyMode.LIVE else job.stores.mode
    drawn = {number: each for number, each in job.drawn.items() if each.status != "error"}
    job = replace(job, stores=job.stores._replace(mode=mode), drawn=drawn)
    samples: list[Sample] = []
    while len(samples) != most:
        sample = await runner.sample(job, len(samples))
        if sample.status == "error":
            break
        samples.append(sample)
    return samples


async def measure(runner: Runner, job: Job, run: CaseRun, count: int) -> CaseRun:
    """Returns `run` with `count` samples, to show a pass rate."""
    if run.outcome in ("skip", "error") and not runner.limits.dry_run:
        return run
    samples = tuple(await runner.first_samples(job, count))
    if any(sample.status == "error" for sample in samples) and run.outcome != "fail":
        return CaseRun("error", samples)
    return run._replace(measured=tuple(each for each in samples if each.status != "error"))
