"""Looks across a version's cases, for a fall that no single case shows."""

import hashlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from promptreg.gate.verdict.compared import ComparedCase, ComparedVersion, Fall, Measure
from promptreg.reasons import Reason
from promptreg.replies.replies import ReplyMode
from promptreg.replies.reply import NoReply, Reply
from promptreg.replies.stored.recordings import PAIRS, Counts, Line
from promptreg.replies.tasks import together
from promptreg.run import pairs_rule, steadiness
from promptreg.run.case_run import CaseRun, Sample
from promptreg.run.job import Job
from promptreg.run.pairs_rule import FIRST_FRESH_SAMPLE, ROUNDS, Pair, PairsRule
from promptreg.run.runner import Runner
from promptreg.run.stored_appeals import appeal_key
from promptreg.run.subject import fingerprint

_FELL = "less reliable"


class _Sides(NamedTuple):
    """A case that base and target both have, and that the change affects."""

    compared: ComparedCase
    target: Job
    base: Job

    @property
    def failed_first(self) -> bool:
        return not self.compared.run.samples[0].passed

    @property
    def base_failed_first(self) -> bool:
        run = self.compared.base_run
        return bool(run and run.was_checked and not run.samples[0].passed)


class _Trial(NamedTuple):
    """The pairs that are to be drawn."""

    cases: list[_Sides]
    rule: PairsRule
    passes: Callable[[Sample], bool] = lambda sample: sample.passed
    # The cases' first samples are the first pairs.
    from_first: bool = False


async def look_across(runner: Runner, version: ComparedVersion) -> ComparedVersion:
    """Adds what the pairs of samples show, from the recordings or by drawing them."""
    if version.pair.target.stores.mode is ReplyMode.REFRESH:
        return await _look_for_drift(runner, version)
    for measure in _TRIALS:
        recorded = _recorded(version, measure)
        trial = _TRIALS[measure](version)
        try:
            lines = await _lines(runner, version, trial, measure, recorded) if trial else recorded
        except NoReply as error:
            lines = recorded
            if not recorded:
                version = _with_fall(version, Fall(measure, problem=Reason(error.code, str(error))))
        if lines:
            version = _with_lines(version, measure, lines)
    return version


def with_recorded_pairs(version: ComparedVersion) -> ComparedVersion:
    """Gives each case its recorded pairs, so that a run which did not look across keeps them."""
    has_pairs = any(line.role == PAIRS for each in version.cases for line in each.run.counted)
    if has_pairs or version.pair.target.stores.mode is ReplyMode.REFRESH:
        return version
    for measure in _TRIALS:
        if lines := _recorded(version, measure):
            version = _with_lines(version, measure, lines)
    return version


def _edited(version: ComparedVersion, cases: Sequence[ComparedCase]) -> list[_Sides]:
    """Returns those of `cases` that the two sides ask differently, with their shared checks."""
    versions, shared = version.pair, {each.case.id: each for each in version.shared}
    found = []
    for own in cases:
        each = shared.get(own.case.id, own)
        base, pair = versions.base_of(each.pair), each.pair
        is_usable = pair.unchanged and each.run.was_checked and not each.case.known_failure
        if base and pair.base_case and pair.affected and is_usable:
            sides = _Sides(each, versions.target.job(each.case), base.job(pair.base_case))
            if fingerprint(versions.version, each.case) != _against(sides):
                found.append(sides)
    return found


def _against(sides: _Sides) -> str:
    return fingerprint(sides.base.version, sides.base.case) or ""


def _failing_too_often(version: ComparedVersion, *, must_pass: bool) -> list[_Sides]:
    """Returns the cases with a clean record, if too many of them failed their first sample."""
    severities = version.pair.target.config.must_pass
    cases = [each for each in version.cases if (each.case.severity in severities) == must_pass]
    if sum(not sample.passed for each in cases for sample in each.run.samples[:1]) < 2:
        return []
    records = [(sides, _record(sides)) for sides in _edited(version, cases)]
    clean = [(sides, samples) for sides, samples in records if samples is not None]
    failures = sum(sides.failed_first for sides, _ in clean)
    is_odd = pairs_rule.fail_too_often([samples for _, samples in clean], failures)
    return [sides for sides, _ in clean] if is_odd else []


def _record(sides: _Sides) -> int | None:
    """Returns how many samples the base is known to have passed. None if it has failed any."""
    if line := steadiness.recorded(sides.base):
        return line.counts.samples if steadiness.is_clean(line.counts) else None
    run = sides.compared.base_run
    if run is None or not run.was_checked:
        return 0
    return len(run.samples) if run.passes == len(run.samples) else None


def _must_pass_trial(version: ComparedVersion) -> _Trial | None:
    cases = _failing_too_often(version, must_pass=True)
    return _Trial(cases, partial(pairs_rule.any_fall, 0.05)) if cases else None


def _score_trial(version: ComparedVersion) -> _Trial | None:
    """As in the score rule, fixes offset losses, and the limit is a share of all the cases."""
    if version.loss_blocks or not _failing_too_often(version, must_pass=False):
        return None
    target = version.pair.target
    others = [each for each in version.cases if each.case.severity not in target.config.must_pass]
    cases = _edited(version, others)
    if sum(each.failed_first - each.base_failed_first for each in cases) <= version.allowed_loss:
        return None
    share = target.policy.max_score_drop * version.pair.unchanged_count / len(cases)
    return _Trial(cases, partial(pairs_rule.fall_over, share))


def _schema_trial(version: ComparedVersion) -> _Trial | None:
    def slipped(compared: ComparedCase) -> bool:
        return any(sample.breaks_schema for sample in compared.run.samples[:1])

    if not any(map(slipped, version.cases)):
        return None
    cases = [each for each in _edited(version, version.cases) if each.base.version.schema]
    if not any(slipped(each.compared) for each in cases):
        return None
    rule = partial(pairs_rule.any_fall, 0.03)
    return _Trial(cases, rule, lambda sample: not sample.breaks_schema, from_first=True)


# Each says which pairs the first samples call for, if any.
_TRIALS: dict[Measure, Callable[[ComparedVersion], _Trial | None]] = {
    "must-pass": _must_pass_trial,
    "score": _score_trial,
    "schema": _schema_trial,
}


async def _lines(
    runner: Runner,
    version: ComparedVersion,
    trial: _Trial,
    measure: Measure,
    recorded: dict[str, Line],
) -> dict[str, Line]:
    """Returns each case's pairs by its id. Recorded ones stay, unless this base shows otherwise."""
    if recorded and all(
        recorded[sides.target.case.id].against == _against(sides)
        for sides in trial.cases
        if sides.target.case.id in recorded
    ):
        return recorded
    pairs, fell = await _draw(runner, trial)
    if recorded and fell == _has_fallen(recorded):
        return recorded
    lines, whole = {}, {each.case.id: each for each in version.cases}
    for number, sides in enumerate(trial.cases[: len(pairs)]):
        counts = pairs_rule.counts_of(pairs[number :: len(trial.cases)])
        counts = counts._replace(ending=_FELL if fell else "")
        case = sides.target.case.id
        key = _key(version.pair.target.job(whole[case].case), whole[case].run, measure)
        lines[case] = Line(case, 0, PAIRS, key, Reply(), against=_against(sides), counts=counts)
    return lines


async def _draw(runner: Runner, trial: _Trial) -> tuple[list[Pair], bool]:
    """Draws in rounds and counts in order, with the cases taking turns. Raises NoReply."""
    size = len(trial.cases)

    async def pair(sides: _Sides, number: int) -> Pair:
        before, now = await _checked(runner, [(sides.base, number), (sides.target, number)])
        return trial.passes(before), trial.passes(now)

    pairs = await together(pair(sides, 0) for sides in trial.cases if trial.from_first)
    fell, drawn = trial.rule(pairs) if pairs else None, 0
    for total in ROUNDS:
        turns = range(drawn, total) if fell is None else ()
        fresh = (pair(trial.cases[n % size], FIRST_FRESH_SAMPLE + n // size) for n in turns)
        for each in await together(fresh):
            if fell is None:
                pairs.append(each)
                fell = trial.rule(pairs)
        drawn = total
    return pairs, bool(fell)


async def _checked(runner: Runner, wanted: Sequence[tuple[Job, int]]) -> list[Sample]:
    """Returns those samples, or raises NoReply."""
    samples = await together(runner.sample(job, number) for job, number in wanted)
    if any(sample.status == "error" for sample in samples):
        problem = CaseRun("error", tuple(samples)).first_error
        raise NoReply(problem.text, problem.code)
    return samples


def _key(job: Job, run: CaseRun, measure: Measure) -> str:
    """Ties a case's pairs to the target's request and to all that grades it. It is permanent."""
    job.drawn.setdefault(0, run.samples[0])
    return hashlib.sha256(f"{PAIRS} {measure} {appeal_key(job)}".encode()).hexdigest()


def _recorded(version: ComparedVersion, measure: Measure) -> dict[str, Line]:
    """Returns the pairs that the version's own file holds of the cases as they are now."""
    target = version.pair.target
    findings = target.stores.recordings[0]().findings if target.stores.recordings else {}
    paired = any(lines[0].role == PAIRS for lines in findings.values())
    found = {}
    for each in version.cases if paired else ():
        counts = each.run.was_checked and not each.case.known_failure
        if counts and (lines := findings.get(_key(target.job(each.case), each.run, measure))):
            found[each.case.id] = max(lines, key=lambda line: (line.counts.ending, line))
    return found


def _has_fallen(lines: dict[str, Line]) -> bool:
    """Whether a stored fall holds. It ends once its cases are edited, excused or gone."""
    counts = [line.counts for line in lines.values()]
    is_lower = sum(each.base_passes - each.passes for each in counts) > 0
    return is_lower and any(each.ending == _FELL for each in counts)


def _total(counts: Sequence[Counts]) -> Counts:
    passes, samples, base_passes, base_samples = map(
        sum, zip(*(e[:4] for e in counts), strict=True)
    )
    return Counts(passes, samples, base_passes, base_samples)


def _with_fall(version: ComparedVersion, fall: Fall) -> ComparedVersion:
    return version._replace(falls=(*version.falls, fall))


def _with_lines(
    version: ComparedVersion, measure: Measure, lines: dict[str, Line]
) -> ComparedVersion:
    def with_line(each: ComparedCase) -> ComparedCase:
        counted = (*each.run.counted, lines[each.case.id])
        return each._replace(run=each.run._replace(counted=counted))

    cases = [with_line(each) if each.case.id in lines else each for each in version.cases]
    is_inherited = all(sides.target.case.id not in lines for sides in _edited(version, cases))
    version = version._replace(cases=cases)
    # A hook does not hold against a change the fall that an earlier one brought.
    if not _has_fallen(lines) or (is_inherited and version.pair.only_changed):
        return version
    total = _total([line.counts for line in lines.values()])
    return _with_fall(version, Fall(measure, total, is_inherited=is_inherited))


async def _look_for_drift(runner: Runner, version: ComparedVersion) -> ComparedVersion:
    """Holds fresh samples to each case's recorded steadiness, once a steady case has failed."""
    pair = version.pair
    jobs = ((each, pair.target.job(each.case)) for each in version.cases if each.run.was_checked)
    counted = [
        (each, job, line.counts)
        for each, job in jobs
        if each.case.guards(job.config.must_pass) and (line := steadiness.recorded(job))
    ]
    if pair.recording or not any(
        record.passes == record.samples and not each.run.samples[0].passed
        for each, _, record in counted
    ):
        return version
    numbers = range(FIRST_FRESH_SAMPLE, FIRST_FRESH_SAMPLE + steadiness.SAMPLES)
    try:
        fresh = await together(
            _checked(runner, [(job, number) for number in numbers]) for _, job, _ in counted
        )
    except NoReply as error:
        return _with_fall(version, Fall("must-pass", problem=Reason(error.code, str(error))))
    cases = [
        Counts(sum(sample.passed for sample in samples), len(samples), *record[:2])
        for samples, (_, _, record) in zip(fresh, counted, strict=True)
    ]
    drifted = pairs_rule.has_drifted(cases)
    return _with_fall(version, Fall("must-pass", _total(cases))) if drifted else version
