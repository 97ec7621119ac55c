"""The runs behind a case's result, for a report that shows more than the JSON report holds."""

from typing import NamedTuple

from promptreg.checks.case import Case
from promptreg.gate.plan.pairs import VersionPair
from promptreg.gate.verdict.compared import ComparedCase
from promptreg.replies.messages import ReplySchema
from promptreg.run.case_run import CaseRun


class Side(NamedTuple):
    """A run, and what it was graded by."""

    run: CaseRun
    case: Case
    schema: ReplySchema | None


class Evidence:
    """The runs behind a result.

    It only points at them, so a report that ignores it loses no time.
    """

    __slots__ = ("_base_schema", "_compared", "_schema")

    def __init__(self, versions: VersionPair, compared: ComparedCase) -> None:
        base = versions.base_of(compared.pair)
        self._compared = compared
        self._schema = versions.version.schema
        self._base_schema = base.version.schema if base else None

    @property
    def target(self) -> Side:
        return Side(self._compared.run, self._compared.case, self._schema)

    @property
    def base_case(self) -> Case | None:
        return self._compared.pair.base_case

    @property
    def base_run(self) -> CaseRun | None:
        return self._compared.base_run

    @property
    def base(self) -> Side | None:
        """The base's side, or None if it did not run or nothing that bears on the case changed."""
        run, pair = self._compared.base_run, self._compared.pair
        if run is None or pair.base_case is None or not pair.affected:
            return None
        return Side(run, pair.base_case, self._base_schema)

    def __deepcopy__(self, memo: object) -> "Evidence":
        """Returns itself, as it never changes, so `dataclasses.asdict` need not copy every call."""
        return self
