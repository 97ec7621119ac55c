"""How steadily a must-pass case passes. It is counted once, and the recordings keep the count."""

import hashlib
from dataclasses import replace

from promptreg.checks.case import Need
from promptreg.replies.reply import Reply
from promptreg.replies.request import key_bytes
from promptreg.replies.stored.recordings import STEADINESS, Counts, Line
from promptreg.run.job import Job
from promptreg.run.subject import fingerprint

SAMPLES = 5
# The ending of a case that has a count, and that failed when it was last recorded.
FAILED = "failed"


def _key(job: Job) -> str:
    """Ties a count to what the case asks and demands, and not to the prompt. It is permanent."""
    case = job.case
    facts = {
        "inputs": [case.vars, list(case.history), case.later_inputs],
        "attachments": [each.sha256 for each in case.attachments],
        "checks": [[check.as_data() for check in turn.checks] for turn in case.turns],
    }
    return hashlib.sha256(key_bytes(STEADINESS, facts, 0)).hexdigest()


def is_unreliable(counts: Counts) -> bool:
    return counts.passes * 2 < counts.samples


def is_clean(counts: Counts) -> bool:
    return counts.passes == counts.samples and counts.ending != FAILED


def as_line(job: Job, passes: int, samples: int) -> Line:
    """Makes the recorded line for a count.

    A poor count names its prompt, so that it can be taken again once that is repaired.
    """
    counts = Counts(passes, samples)
    against = (fingerprint(job.version, job.case) or "") if is_unreliable(counts) else ""
    return Line(job.case.id, 0, STEADINESS, _key(job), Reply(), against=against, counts=counts)


def recorded(job: Job) -> Line | None:
    """Returns the case's count. Where a merge left two, it is the one that excuses less."""
    key = _key(job)
    for recordings in job.stores.recordings:
        if lines := [line for line in recordings().findings.get(key, ()) if line.counts.samples]:
            return max(lines, key=lambda line: (line.counts.passes / line.counts.samples, line))
    return None


def runs_code(job: Job) -> bool:
    """Whether the same files and the same replies may come to another outcome on another day."""
    return job.version.runs_code or job.case.needs(Need.CODE)


def own_count(job: Job) -> Line | None:
    """Returns the count in the version's own file."""
    return recorded(replace(job, stores=job.stores._replace(recordings=job.stores.recordings[:1])))


def passed_when_recorded(job: Job) -> bool:
    """Whether a case that runs code passed every sample when it was last recorded."""
    line = own_count(job) if runs_code(job) else None
    return line is not None and is_clean(line.counts)
