"""Keeps the base's samples of an appeal, so that it can be replayed with another base or none."""

import hashlib
from collections.abc import Iterator, Sequence

from promptreg.checks.case import Need
from promptreg.checks.transcript import Transcript
from promptreg.replies.live.scheduler import Scheduler
from promptreg.replies.reply import Reply
from promptreg.replies.request import key_bytes
from promptreg.replies.stored.addresses import stored_address
from promptreg.replies.stored.recordings import BASE, Line, Row, parse_row
from promptreg.run.case_run import Sample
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
    if case.sequel:
        facts["sequel"] = case.sequel
        facts["later_checks"] = [[each.as_data() for each in turn.checks] for turn in case.then]
    return hashlib.sha256(key_bytes("appeal", facts, 0)).hexdigest()


def _subject_key(job: Job) -> object:
    """An edit to an application's code that changes nothing in this case keeps its appeal."""
    first = job.drawn.get(0) if job.version.runs_code else None
    if first and first.transcript:
        keys = sorted(request.key for request, _ in first.transcript.calls)
        return [keys, first.transcript.output.text]
    return fingerprint(job.version, job.case)


def _kept(transcript: Transcript) -> Reply:
    """An application may have no output, and a recorded line must have some."""
    return Reply("[no reply]") if transcript.output.is_empty else transcript.output


def as_lines(target: Job, base: Job, samples: Sequence[Sample]) -> tuple[Line, ...]:
    key, against = appeal_key(target), fingerprint(base.version, base.case) or ""
    return tuple(
        Line(target.case.id, number, BASE, key, _kept(sample.transcript), sample.passed, against)
        for number, sample in enumerate(samples)
        if sample.transcript
    )


def _name(scheduler: Scheduler, job: Job, key: str) -> str:
    address = scheduler.cache.address(job.version.endpoint)
    return f"appeal {key} {stored_address(address)}"


def save(scheduler: Scheduler, job: Job, lines: Sequence[Line]) -> None:
    if lines and scheduler.options.store:
        entry = {"lines": [line.encode().decode() for line in lines]}
        scheduler.cache.store.set_entry(_name(scheduler, job, lines[0].key), entry)


def find(scheduler: Scheduler, job: Job) -> tuple[Line, ...]:
    """Empty if the case has had no appeal with this request and these checks."""
    return next(filter(None, map(_in_order, _candidates(scheduler, job))), ())


def _candidates(scheduler: Scheduler, job: Job) -> Iterator[Sequence[Line]]:
    key = appeal_key(job)
    for recordings in job.stores.recordings:
        file = recordings()
        lines = file.base_samples.get(key, ())
        if lines and job.stores.mode.reads_cache and file.witness and file.witness.questions(file):
            own, called = _cached(scheduler, job, key)
            passes = {(line.against, line.sample): line for line in own if line.passed}
            pairs = [
                (line, passed._replace(case=line.case))
                for line in lines
                if not line.passed and (passed := passes.get((line.against, line.sample)))
            ]
            if file.witness.doubts(file, pairs, called):
                yield own
        yield lines
    if job.stores.mode.reads_cache:
        yield _cached(scheduler, job, key)[0]


def _cached(scheduler: Scheduler, job: Job, key: str) -> tuple[list[Line], float]:
    """With the time at which it was stored. A damaged entry is no appeal."""
    entry = scheduler.cache.store.entry(_name(scheduler, job, key))
    try:
        parsed = [parse_row(each.encode()) for each in entry["lines"]]
        return [row.line for row in parsed if isinstance(row, Row)], float(entry["stored"])
    except (ValueError, LookupError, TypeError, AttributeError):
        return [], 0


def _in_order(lines: Sequence[Line]) -> tuple[Line, ...]:
    """Where a merge left two of a sample, the one that excuses less counts."""
    by_number = {line.sample: line for line in sorted(lines, key=lambda e: (e.passed, e))}
    whole = by_number.keys() == set(range(len(by_number)))
    return tuple(by_number[number] for number in sorted(by_number)) if whole else ()
