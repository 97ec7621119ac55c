"""Keeps how an appeal ended, so that it can be replayed with another base or none."""

import hashlib
from collections.abc import Iterator, Sequence

from promptreg.checks.case import Need
from promptreg.checks.transcript import Transcript
from promptreg.replies.live.scheduler import Scheduler
from promptreg.replies.reply import Reply
from promptreg.replies.request import key_bytes
from promptreg.replies.stored.addresses import stored_address
from promptreg.replies.stored.recordings import APPEAL, BASE, Counts, Line, Row, parse_row
from promptreg.run.appeal_rule import lifts_block
from promptreg.run.case_run import Appeal, Sample
from promptreg.run.job import Job
from promptreg.run.subject import fingerprint


def appeal_key(job: Job) -> str:
    """Ties an appeal to the target's request and to all that grades it. Its bytes are permanent."""
    case, version, config = job.case, job.version, job.config
    graders = {Need.JUDGE: config.judge, Need.EMBEDDINGS: config.embeddings}
    facts = {
        "request": _subject_key(job),
        "checks": [check.as_data() for check in case.checks],
        "schema": version.schema.body if version.schema else None,
        "allow_truncated": case.allow_truncated,
        "graders": [each.values for need, each in graders.items() if each and case.needs(need)],
    }
    if case.later_inputs:
        facts["sequel"] = case.later_inputs
        facts["later_checks"] = [[each.as_data() for each in turn.checks] for turn in case.then]
    return hashlib.sha256(key_bytes("appeal", facts, 0)).hexdigest()


def _subject_key(job: Job) -> object:
    """Identifies what the case was run on, for the appeal's key.

    An edit to an application's code that changes nothing in this case keeps its appeal.
    """
    first = job.drawn.get(0) if job.version.runs_code else None
    if first and first.transcript:
        keys = sorted(request.key for request, _ in first.transcript.calls)
        return [keys, first.transcript.output.text]
    return fingerprint(job.version, job.case)


def _kept(transcript: Transcript) -> Reply:
    """Returns the reply to store. An application may have no output, and a line must have some."""
    return Reply("[no reply]") if transcript.output.is_empty else transcript.output


def finished(target: Job, base: Job, samples: Sequence[Sample], counts: Counts) -> Appeal:
    """Returns the appeal that ended with `counts`, after these samples of the base."""
    case, key = target.case.id, appeal_key(target)
    against = fingerprint(base.version, base.case) or ""
    lines = [
        Line(case, number, BASE, key, _kept(sample.transcript), sample.passed, against)
        for number, sample in enumerate(samples)
        if sample.transcript
    ]
    ending = Line(case, 0, APPEAL, key, Reply(), against=against, counts=counts)
    return Appeal(counts, against, (*lines, ending))


def read(lines: Sequence[Line], stored: Sequence[Sample]) -> Appeal | None:
    """Returns the appeal that `lines` record, if the target's `stored` samples bear it out."""
    if lines[-1].role != APPEAL:
        return Appeal(_without_ending(lines, stored), lines[0].against, tuple(lines))
    counts = lines[-1].counts
    counted = stored[: counts.samples]
    if not counted or (sum(each.passed for each in counted), len(counted)) != counts[:2]:
        return None
    if counts.ending not in ("flaky", "unreliable") or not lifts_block(counts):
        counts = counts._replace(ending="regressed")
    return Appeal(counts, lines[-1].against, tuple(lines))


def had_excused(lines: Sequence[Line]) -> bool:
    """Whether an appeal in format 2 found its case unreliable, by these samples of the base."""
    return len({line.sample for line in lines if not line.passed}) >= 8


def _without_ending(lines: Sequence[Line], stored: Sequence[Sample]) -> Counts:
    """Reads the ending of an appeal in format 2, which has only the base's samples.

    It ended at the base's eighth failure, at the target's fourth pass, or at its third if the base
    had a single sample. Otherwise the case had regressed. The sides took turns, unless the base
    could not be asked, and then it has under seven samples.
    """
    base_passes = sum(line.passed for line in lines)
    is_unreliable = had_excused(lines)
    passed = [each.passed for each in stored][: len(lines) - is_unreliable if lines[6:] else None]
    needed = 4 if lines[1:] else 3
    ending = "unreliable" if is_unreliable else "flaky" if sum(passed) >= needed else "regressed"
    while ending == "flaky" and sum(passed[:-1]) >= needed:
        passed.pop()
    return Counts(sum(passed), len(passed), base_passes, len(lines), ending=ending)


def _name(scheduler: Scheduler, job: Job, key: str) -> str:
    address = scheduler.cache.address(job.version.endpoint)
    return f"appeal {key} {stored_address(address)}"


def save(scheduler: Scheduler, job: Job, lines: Sequence[Line]) -> None:
    if lines and scheduler.options.store:
        entry = {"lines": [line.encode().decode() for line in lines]}
        scheduler.cache.store.set_entry(_name(scheduler, job, lines[0].key), entry)


def find(scheduler: Scheduler, job: Job) -> tuple[Line, ...]:
    """Returns the stored appeal's lines, or none if this request and these checks have had none."""
    return next(filter(None, map(_in_order, _candidates(scheduler, job))), ())


def _candidates(scheduler: Scheduler, job: Job) -> Iterator[Sequence[Line]]:
    key = appeal_key(job)
    for recordings in job.stores.recordings:
        file = recordings()
        lines = file.findings.get(key, ())
        if lines and job.stores.mode.reads_cache and file.witness and file.witness.questions(file):
            own, called = _cached(scheduler, job, key)
            harsh = {_place(line): line for line in own if _excuses_least(line)}
            pairs = [
                (line, harsher._replace(case=line.case))
                for line in lines
                if not _excuses_least(line) and (harsher := harsh.get(_place(line)))
            ]
            if file.witness.doubts(file, pairs, called):
                yield own
        yield lines
    if job.stores.mode.reads_cache:
        yield _cached(scheduler, job, key)[0]


def _cached(scheduler: Scheduler, job: Job, key: str) -> tuple[list[Line], float]:
    """Reads an appeal from the cache, with the time it was stored. A damaged entry is no appeal."""
    entry = scheduler.cache.store.entry(_name(scheduler, job, key))
    try:
        parsed = [parse_row(each.encode()) for each in entry["lines"]]
        return [row.line for row in parsed if isinstance(row, Row)], float(entry["stored"])
    except (ValueError, LookupError, TypeError, AttributeError):
        return [], 0


def _place(line: Line) -> tuple[str, str, int]:
    return line.role, line.against, line.sample


def _excuses_least(line: Line) -> bool:
    return line.passed or line.counts.ending == "regressed"


def _in_order(lines: Sequence[Line]) -> tuple[Line, ...]:
    """Puts the ending last. Where a merge left two of a line, the one that excuses less counts."""
    ranked = sorted(lines, key=lambda line: (_excuses_least(line), line))
    ending = [line for line in ranked if line.role == APPEAL][-1:]
    by_number = {line.sample: line for line in ranked if line.role == BASE}
    if by_number.keys() != set(range(len(by_number))):
        return ()
    samples = [by_number[number] for number in sorted(by_number)]
    return (*samples[: ending[0].counts.base_samples if ending else None], *ending)
