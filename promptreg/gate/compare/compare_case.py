"""Runs one case on the target, and on the base as far as its ruling needs."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace

from promptreg.checks.case import Need
from promptreg.gate.plan.changes import inputs
from promptreg.gate.plan.pairs import CasePair, VersionPair
from promptreg.gate.verdict.compared import ComparedCase, ComparedVersion, compare_runs
from promptreg.reasons import Code
from promptreg.replies.replies import ReplyMode
from promptreg.replies.tasks import together
from promptreg.run import steadiness
from promptreg.run.case_outcome import appeal, can_appeal, first_look, run_case
from promptreg.run.case_run import CaseRun
from promptreg.run.job import Job
from promptreg.run.runner import Runner
from promptreg.run.subject import fingerprint

Permit = Callable[[], Awaitable[None]]


def _permitted(job: Job, permit: Permit | None) -> Job:
    """Returns the job, with the same samples, and a permit that each further call must await."""
    return replace(job, stores=job.stores._replace(permit=permit)) if permit else job


def _target_job(versions: VersionPair, pair: CasePair) -> Job:
    job, base = versions.target.job(pair.case), versions.base_of(pair)
    if not (job.version.runs_code and base and pair.base_case and pair.unchanged and pair.affected):
        return job
    # A replay with no base needs every sample, and `samples` allows for some that fail.
    if versions.recording or pair.case.samples or pair.case.known_failure:
        return job
    return replace(job, reference=base.stored_only().job(pair.base_case))


async def compare_case(
    runner: Runner,
    versions: VersionPair,
    pair: CasePair,
    *,
    whole_base: bool = False,
    permit: Permit | None = None,
) -> ComparedCase:
    """Runs a case on the target, and on the base as far as its ruling needs.

    `permit` is awaited before each call that looks further into a failure.
    """
    job = _target_job(versions, pair)
    run = await first_look(runner, job)
    if run.outcome == "fail" and not versions.recording:
        job = _permitted(job, permit)
    if appealed := await _appeal_at_once(runner, versions, pair, job, run, permit):
        return appealed
    run = await run_case(runner, job) if run.outcome == "fail" else run
    base_run = None if pair.affected else await runner.grade_against_base(run.transcript, job, run)
    if base_run is None and (whole_base or _needs_base_reply(versions, pair)) and run.was_checked:
        base_run = await run_base(runner, versions, pair)
    compared = await _compared(runner, versions, pair, job, run, base_run)
    may_appeal = compared.ruling.blocking and _may_appeal(pair, run)
    if compared.lacks_base or may_appeal:
        compared = await with_base_run(runner, versions, compared, permit=permit)
    if may_appeal and compared.ruling.blocking:
        return await appeal_case(runner, versions, compared, _permitted(job, permit), run)
    if run.unreliable and pair.case.guards(job.config.must_pass) and _may_appeal(pair, run):
        return await _review_excuse(runner, versions, compared, _permitted(job, permit))
    return compared


async def _appeal_at_once(
    runner: Runner,
    versions: VersionPair,
    pair: CasePair,
    job: Job,
    run: CaseRun,
    permit: Permit | None,
) -> ComparedCase | None:
    """Weighs a first failure that would block. None if the base fails too, or cannot be had."""
    if run.appeal or not _may_appeal(pair, run):
        return None
    if not compare_runs(versions, pair, run, CaseRun("pass")).ruling.blocking:
        return None
    base_run = await run_base(runner, versions, pair, permit)
    compared = compare_runs(versions, pair, run, base_run)
    compared = await appeal_case(runner, versions, compared, _permitted(job, permit), run)
    unfinished = compared.run.cut_short
    is_over_budget = unfinished is not None and unfinished.code is Code.OVER_BUDGET
    return compared if compared.run.appeal or is_over_budget else None


async def _review_excuse(
    runner: Runner, versions: VersionPair, excused: ComparedCase, job: Job
) -> ComparedCase:
    """Asks this base whether a stored excuse still holds.

    The excuse may be from an older base, or from one that only this branch made unsteady. Where
    this base cannot be asked, as offline, the excuse holds unless the base was recorded as steady.
    """
    compared = await with_base_run(runner, versions, excused, job.stores.permit)
    reviewed = await appeal_case(runner, versions, compared, job, excused.run)
    base, base_case = versions.base_of(excused.pair), excused.pair.base_case
    record = steadiness.recorded(base.job(base_case)) if base and base_case else None
    is_doubted = record is not None and steadiness.is_clean(record.counts)
    # `record` keeps what this base shows, so that a replay against it needs no call.
    counts = is_doubted and (reviewed.run.cut_short or versions.recording)
    return reviewed if counts or reviewed.is_certain_regression else compared


def _may_appeal(pair: CasePair, run: CaseRun) -> bool:
    """Whether the failure may be appealed. A new or edited case may not: it has to pass."""
    return pair.unchanged and pair.affected and can_appeal(run)


def _needs_base_reply(versions: VersionPair, pair: CasePair) -> bool:
    case, base_case = pair.case, pair.base_case
    if versions.recording or base_case is None or base_case.skip or not case.needs(Need.BASE):
        return False
    return inputs(base_case) == inputs(case)


async def _compared(
    runner: Runner,
    versions: VersionPair,
    pair: CasePair,
    job: Job,
    run: CaseRun,
    base_run: CaseRun | None,
) -> ComparedCase:
    if pair.case.needs(Need.BASE):
        reference = base_run if _needs_base_reply(versions, pair) else run
        run = await runner.grade_against_base(reference.transcript if reference else None, job, run)
    return compare_runs(versions, pair, run, base_run)


async def run_base(
    runner: Runner, versions: VersionPair, pair: CasePair, permit: Permit | None = None
) -> CaseRun | None:
    base = versions.base_of(pair)
    if base is None or pair.base_case is None:
        return None
    base = base if versions.asks_base else base.stored_only()
    job = _permitted(base.job(pair.base_case), permit)
    run = await run_case(runner, job)
    return await runner.grade_against_base(run.transcript, job, run)


async def with_base_run(
    runner: Runner, versions: VersionPair, compared: ComparedCase, permit: Permit | None = None
) -> ComparedCase:
    known = compared.base_run is not None and compared.base_run.outcome != "error"
    if known or not compared.run.was_checked:
        return compared
    base_run = await run_base(runner, versions, compared.pair, permit)
    return compare_runs(versions, compared.pair, compared.run, base_run)


async def with_base_runs(
    runner: Runner, version: ComparedVersion, wanted: Iterable[ComparedCase], *, asks: bool = True
) -> ComparedVersion:
    """Gives the `wanted` cases their base's runs. Without `asks`, only stored replies count."""
    versions = version.pair if asks else replace(version.pair, asks_base=False)
    wanted = list(wanted)
    asked = await together(with_base_run(runner, versions, each) for each in wanted)
    found = dict(zip(map(id, wanted), asked, strict=True))
    return version._replace(cases=[found.get(id(each), each) for each in version.cases])


async def appeal_loss(runner: Runner, versions: VersionPair, lost: ComparedCase) -> ComparedCase:
    """Appeals a lost case that does not block by itself, and so has had a single sample."""
    job = _target_job(versions, lost.pair)
    run = await run_case(runner, job)
    if not _may_appeal(lost.pair, run):
        return lost
    return await appeal_case(runner, versions, lost, job, run)


async def appeal_case(
    runner: Runner, versions: VersionPair, compared: ComparedCase, job: Job, run: CaseRun
) -> ComparedCase:
    """Appeals a failure against the base. `run` is the target's, before checks against the base."""
    pair, base_run = compared.pair, compared.base_run
    base_version = versions.base_of(pair)
    if base_version is None or pair.base_case is None or base_run is None:
        return compared
    base = _permitted(base_version.job(pair.base_case), job.stores.permit)
    if run.appeal and run.appeal.against == fingerprint(base.version, base.case):
        return compared  # the stored appeal was against this very base
    if base_run.outcome == "error":
        run = run if run.appeal else run.standing_despite(base_run.first_error)
    elif base_run.outcome == "pass" or base_run.unreliable:
        if base.stores.mode.may_call and _replaces_replies(run, base_run):
            # The base's requests are the target's, so asking would give the target's replies.
            own = base_version.project.stores(base.version, ReplyMode.RECORDED)
            base = replace(base, stores=own)
        run = await appeal(runner, job, base, run)
    return await _compared(runner, versions, pair, job, run, base_run)


def _replaces_replies(run: CaseRun, base_run: CaseRun) -> bool:
    now, before = ({request.key: reply for request, reply in e.calls} for e in (run, base_run))
    return any(now[key] != before[key] for key in now.keys() & before.keys())
