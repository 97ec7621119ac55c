"""Keeps naming an unreliable case on the runs that do not affect it."""

import hashlib
from collections.abc import Iterator

from promptreg.gate.verdict.compared import ComparedVersion
from promptreg.gate.verdict.remarks import Remark
from promptreg.reasons import Code
from promptreg.replies.stored.recordings import BASE, STEADINESS, Recordings
from promptreg.run import steadiness, stored_appeals
from promptreg.run.runner import Runner
from promptreg.wording import some


def unreliable_elsewhere(
    runner: Runner, versions: list[ComparedVersion], *, listed: bool
) -> Iterator[Remark]:
    for compared in versions:
        project, version, _ = compared.pair.target
        known = _recorded(compared) if project.keeps_recordings else _cached(runner, compared)
        if not project.keeps_recordings and any(each.run.unreliable for each in compared.cases):
            yield Remark(
                "warning",
                "only this clone's cache knows that a case is unreliable, so `check` blocks on it "
                "elsewhere. Run `promptreg record`, and commit the recordings",
            )
        known -= {each.case.id for each in compared.cases if each.run.outcome != "pass"}
        if known and listed:
            present = {case.id for case in project.cases(version) if not case.skip}
            if ids := sorted(known & present):
                text = f"{version.path} has unreliable cases, which guard nothing: {some(ids)}"
                base = compared.pair.base
                before = _poor(base.project.recordings(base.version)) if base else set()
                is_new = project.keeps_recordings and not before.issuperset(ids)
                yield Remark("warning", text, None if is_new else Code.NOT_NEW)


def _poor(recordings: Recordings) -> set[str]:
    """Returns the cases that have a poor count of their steadiness, even an outdated one."""
    counts = (line for line in recordings.lines if line.role == STEADINESS)
    return {line.case for line in counts if steadiness.is_unreliable(line.counts)}


def _recorded(compared: ComparedVersion) -> set[str]:
    """Returns the cases that the recordings show to be unreliable.

    One lucky pass does not clear a case. Only a new count of its steadiness does.
    """
    project, version, _ = compared.pair.target
    poor = _poor(project.recordings(version))
    jobs = (compared.pair.target.job(case) for case in project.cases(version) if case.id in poor)
    counts = ((job.case.id, steadiness.recorded(job)) for job in jobs)
    still = {case for case, line in counts if line and steadiness.is_unreliable(line.counts)}
    return still | _without_count(project.recordings(version))


def _without_count(recordings: Recordings) -> set[str]:
    """Returns the cases that an appeal in format 2 excused, which has no count."""
    return {
        line.case
        for lines in recordings.findings.values()
        if all(line.role == BASE for line in lines) and stored_appeals.had_excused(lines)
        for line in lines
    }


def _cached(runner: Runner, compared: ComparedVersion) -> set[str]:
    """Returns the cases that the cache lists as unreliable, after updating it with this run."""
    version, cache = compared.pair.version, runner.scheduler.cache.store
    name = (
        f"unreliable {hashlib.sha256(ascii((version.path, version.content)).encode()).hexdigest()}"
    )
    before = set(map(str, cache.entry(name).get("cases", ())))
    now = before - {each.case.id for each in compared.cases if each.run.outcome != "error"}
    now |= {each.case.id for each in compared.cases if each.run.unreliable}
    if now != before:
        cache.set_entry(name, {"cases": sorted(now)})
    return now
