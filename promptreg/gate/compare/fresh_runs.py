"""Runs a case again on both sides, ungraded, to tell what an edit did from what chance did."""

from collections.abc import Iterable
from typing import NamedTuple

from promptreg.checks.transcript import Transcript
from promptreg.gate.plan.changes import raw_inputs
from promptreg.gate.plan.plan import is_edited
from promptreg.gate.verdict.compared import ComparedCase, ComparedVersion
from promptreg.identity import same
from promptreg.replies.stored.recordings import Line
from promptreg.replies.tasks import together
from promptreg.run.pairs_rule import FIRST_FRESH_SAMPLE
from promptreg.run.runner import Runner


class Runs(NamedTuple):
    """One run of a case on each side."""

    compared: ComparedCase
    before: Transcript
    now: Transcript


def common_cases(version: ComparedVersion) -> list[ComparedCase]:
    """Returns the cases that ran, and that the base has with the same inputs."""
    return [
        each
        for each in version.cases
        if (base_case := each.pair.base_case) and not base_case.skip and each.run.was_checked
        if each.pair.unchanged
        or each.pair.comparable
        or same(raw_inputs(each.case), raw_inputs(base_case))
    ]


def first_runs(compared: ComparedCase) -> Runs | None:
    before = compared.base_run.first_transcript if compared.base_run else None
    now = compared.run.first_transcript
    return Runs(compared, before, now) if before and now else None


def is_asked_anew(version: ComparedVersion, runs: Runs) -> bool:
    """Whether the change reaches its requests. If not, only chance can set its replies apart."""
    before, now = ([request.key for request, _ in each.calls] for each in (runs.before, runs.now))
    if before == now or before[:1] != now[:1]:
        return before != now
    pair, base = runs.compared.pair, version.pair.base_of(runs.compared.pair)
    assert base and pair.base_case
    steers_alike = same(pair.case.later_inputs, pair.base_case.later_inputs)
    return is_edited(version.pair.version, base.version) or not steers_alike


class FreshRuns:
    def __init__(self, runner: Runner, version: ComparedVersion) -> None:
        self._runner, self._versions = runner, version.pair
        # By case id. The base's replies are among them, since its own file will never have them.
        self._lines: dict[str, list[Line]] = {}

    async def draw(self, compared: ComparedCase, numbers: Iterable[int]) -> list[Runs]:
        """Returns the case's fresh runs of those numbers, or raises NoReply."""
        return await together(self._pair(compared, FIRST_FRESH_SAMPLE + n) for n in numbers)

    async def _pair(self, compared: ComparedCase, sample: int) -> Runs:
        case, base_case = compared.case, compared.pair.base_case
        base = self._versions.base_of(compared.pair)
        assert base and base_case
        before, now = await together(
            self._runner.transcript(job, sample)
            for job in (base.job(base_case), self._versions.target.job(case))
        )
        self._lines.setdefault(case.id, []).extend(
            Line(case.id, sample, request.role, request.key, reply, outline=request.outline)
            for request, reply in (*before.calls, *now.calls)
        )
        return Runs(compared, before, now)

    def kept_in(self, version: ComparedVersion, *, needed: bool) -> ComparedVersion:
        """Gives the cases their lines to record. Only a verdict makes them `needed`."""

        def with_lines(each: ComparedCase) -> ComparedCase:
            run, lines = each.run, self._lines.get(each.case.id)
            if lines and needed:
                return each._replace(run=run._replace(counted=(*run.counted, *lines)))
            return each._replace(run=run._replace(spare=(*run.spare, *lines))) if lines else each

        return version._replace(cases=list(map(with_lines, version.cases)))
