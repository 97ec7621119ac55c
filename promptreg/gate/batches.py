"""The gate a few cases at a time, for a test runner that decides which run when."""

from collections.abc import Collection
from dataclasses import replace

from promptreg.gate.check import plan_run, require_planned_case
from promptreg.gate.compare.compare import Extent, compare
from promptreg.gate.decide import decide
from promptreg.gate.prepare import prepare
from promptreg.gate.project.options import Options
from promptreg.gate.project.scope import Scope
from promptreg.gate.verdict.assess import assess
from promptreg.gate.verdict.result import Result
from promptreg.run.case_outcome import run_case


class Batches:
    def __init__(self, scope: Scope, options: Options) -> None:
        self.prepared = prepare(scope, options)
        self.linted = decide(self.prepared)
        self.pairs = [] if self.prepared.stopped else plan_run(self.prepared)
        if not self.prepared.stopped:
            require_planned_case(self.pairs)
        self.runner = self.prepared.runner()
        self._never_starts: dict[str, bool] = {}
        self._whole: tuple[Result, list[str]] | None = None
        self.all_cases = {
            (pair.version.address, each.case.id) for pair in self.pairs for each in pair.cases
        }

    def run(self, wanted: Collection[tuple[str, str]]) -> Result:
        """Runs the `wanted` cases, which are pairs of a version's address and a case's id."""
        if wanted == self.all_cases:
            return self.run_whole()[0]
        pairs = [
            replace(
                pair,
                cases=[
                    each for each in pair.cases if (pair.version.address, each.case.id) in wanted
                ],
                removed=(),
            )
            for pair in self.pairs
        ]
        compared = compare(self.runner, pairs, Extent(score_rules=False))
        return decide(self.prepared, assess(compared, score_rules=False))

    def run_whole(self) -> tuple[Result, list[str]]:
        """Runs every case as `check` does, and also returns what the score rules block."""
        if self._whole is None:
            score_rules = not self.prepared.options.filters
            compared = compare(self.runner, self.pairs, Extent(score_rules))
            assessed = assess(compared, score_rules=score_rules)
            blocks = [each.text for each in assessed.remarks if each.kind == "block" and each.code]
            self._whole = decide(self.prepared, assessed), blocks
        return self._whole

    def never_starts(self, address: str) -> bool:
        """Whether an application fails before its first request in every case, which blocks.

        A batch cannot tell, so this runs the cases in turn until one gets as far as a request.
        """
        if address not in self._never_starts:
            (pair,) = (each for each in self.pairs if each.version.address == address)
            jobs = (pair.target.job(each.case) for each in pair.cases if not each.case.skip)
            runs = (self.runner.run([run_case(self.runner, job)])[0] for job in jobs)
            self._never_starts[address] = pair.complete and all(run.never_asked for run in runs)
        return self._never_starts[address]
