"""The gate a few cases at a time, for a test runner that decides which run when."""

from collections.abc import Collection
from dataclasses import replace

from promptreg.gate.compare.compare import Extent, compare
from promptreg.gate.plan.plan import plan
from promptreg.gate.preconditions import passes_lint, require_cases
from promptreg.gate.project.loading import load_projects
from promptreg.gate.project.options import Options
from promptreg.gate.project.scope import Scope
from promptreg.gate.verdict.result import Result
from promptreg.gate.verdict.verdict import conclude
from promptreg.reasons import Code
from promptreg.run.settling import settle

_ABOUT_SCORE = (Code.SCORE_DROP, Code.UNDER_MIN_SCORE, Code.UNDER_MIN_ACCURACY)


class Batches:
    def __init__(self, scope: Scope, options: Options) -> None:
        projects = load_projects(scope, options)
        target = projects.target
        self.linted = Result(target=scope.target.label)
        if passes_lint(target.findings(), self.linted):
            target.require_prompts()
            require_cases(target, options.filters)
        self.pairs = plan(
            target, projects.base, options.filters, only_changed=False, others=projects.others
        )
        self.runner = target.runner(options.limits)
        self._never_starts: dict[str, bool] = {}
        self._is_filtered = bool(options.filters)
        self._whole: tuple[Result, list[str]] | None = None
        self.all_cases = {
            (pair.version.address, each.case.id) for pair in self.pairs for each in pair.cases
        }

    def run(self, wanted: Collection[tuple[str, str]]) -> Result:
        """`wanted` holds pairs of a version's address and a case's id."""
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
        result = Result(target=self.linted.target)
        conclude(compare(self.runner, pairs, Extent(score_rules=False)), result, score_rules=False)
        return result

    def run_whole(self) -> tuple[Result, list[str]]:
        """Every case as `check` runs it, and what the rules about the score block."""
        if self._whole is None:
            result, score_rules = Result(target=self.linted.target), not self._is_filtered
            versions = compare(self.runner, self.pairs, Extent(score_rules))
            blocks = conclude(versions, result, score_rules=score_rules)
            self._whole = result, [each.text for each in blocks if each.code in _ABOUT_SCORE]
        return self._whole

    def never_starts(self, address: str) -> bool:
        """Whether an application fails before its first request in every case, which blocks.

        A batch cannot tell, so this runs the cases in turn until one gets as far as a request.
        """
        if address not in self._never_starts:
            (pair,) = (each for each in self.pairs if each.version.address == address)
            jobs = (pair.target.job(each.case) for each in pair.cases if not each.case.skip)
            runs = (self.runner.run([settle(self.runner, job)])[0] for job in jobs)
            self._never_starts[address] = pair.complete and all(run.never_asked for run in runs)
        return self._never_starts[address]
