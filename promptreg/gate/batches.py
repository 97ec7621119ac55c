"""The gate a few cases at a time, for a test runner that decides which run when."""

from collections.abc import Collection
from dataclasses import replace

from promptreg.gate.comparison import Comparison
from promptreg.gate.loading import load_projects
from promptreg.gate.options import Options
from promptreg.gate.plan import plan
from promptreg.gate.project import open_desk
from promptreg.gate.result import Result
from promptreg.gate.run import passes_lint, require_cases
from promptreg.gate.scope import Scope
from promptreg.gate.trial import python_runner
from promptreg.gate.verdict import conclude


class Batches:
    def __init__(self, scope: Scope, options: Options) -> None:
        self._sides = load_projects(scope, options)
        target = self._sides.target
        self.linted = Result(target=scope.target.label)
        if passes_lint(target.findings(), self.linted):
            target.require_prompts()
            require_cases(target, options.filters)
        self.pairings = plan(target, self._sides.base, options.filters, only_changed=False)
        self.desk = open_desk(target, options)
        self._run_python = python_runner(allowed=options.allow_code)

    def run(self, wanted: Collection[tuple[str, str]]) -> Result:
        """`wanted` holds pairs of a version's address and a case's id."""
        pairings = [
            replace(
                pairing,
                entries=[
                    each
                    for each in pairing.entries
                    if (pairing.version.address, each.case.id) in wanted
                ],
                removed=[],
            )
            for pairing in self.pairings
        ]
        target, base = self._sides.target, self._sides.base
        comparison = Comparison(
            target, base, pairings, self.desk, False, self._run_python, score_rules=False
        )
        comparison.run()
        result = Result(target=target.snapshot.label)
        conclude(comparison, result)
        return result
