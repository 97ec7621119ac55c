"""Keeps naming an unreliable case on the runs that do not affect it."""

import hashlib
from collections.abc import Iterator

from promptreg.gate.verdict.compared import ComparedVersion
from promptreg.run.appeal_rule import BASE_FAILURES_TO_EXCUSE
from promptreg.run.runner import Runner
from promptreg.wording import some


def unreliable_elsewhere(
    runner: Runner, versions: list[ComparedVersion], *, listed: bool
) -> Iterator[str]:
    for compared in versions:
        project, version, _ = compared.pair.target
        known = _recorded(compared) if project.keeps_recordings else _cached(runner, compared)
        if not project.keeps_recordings and any(each.run.unreliable for each in compared.cases):
            yield (
                "only this clone's cache knows that a case is unreliable, so `check` blocks on it "
                "elsewhere. Run `promptreg record`, and commit the recordings"
            )
        known -= {each.case.id for each in compared.cases}
        if known and listed:
            prompt = project.suite.prompts[version.prompt]
            present = {case.id for case in prompt.cases if not case.skip}
            if ids := sorted(known & present):
                yield f"{version.path} has unreliable cases, which guard nothing: {some(ids)}"


def _recorded(compared: ComparedVersion) -> set[str]:
    project, version, _ = compared.pair.target
    return {
        line.case
        for lines in project.recordings(version).base_samples.values()
        if len({line.sample for line in lines if not line.passed}) >= BASE_FAILURES_TO_EXCUSE
        for line in lines
    }


def _cached(runner: Runner, compared: ComparedVersion) -> set[str]:
    """Also brings the cache's list up to date with this run."""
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
