"""A case that is made from a logged request, and what it demands of the reply."""

from dataclasses import dataclass
from typing import NamedTuple

from promptreg.extensions.importers.logs.answers import NO_LABEL, LoggedAnswer
from promptreg.extensions.importers.logs.matching import Match
from promptreg.parsing.field_types import Json

NOT_EMPTY = {"length": {"min": 1}}


class LogOptions(NamedTuple):
    """What the command line asks for."""

    # It starts each case's id.
    name: str
    # Such as `severity` and `tags`.
    labels: Json
    checks: list[Json]
    expect: bool = False
    limit: int | None = None
    prompt: str | None = None
    any_system: bool = False


@dataclass
class CaseDraft:
    id: str
    match: Match
    answer: LoggedAnswer
    # The log has another label or object for the same request, so neither is expected.
    is_disputed: bool = False

    @property
    def why_not_expected(self) -> str:
        if self.is_disputed:
            return "the logged replies disagree"
        return self.answer.fault or (NO_LABEL if self.answer.expected is None else "")

    def written(self, options: LogOptions) -> Json:
        _, variables, history = self.match
        case = {"id": self.id, "severity": "medium", **options.labels}
        if history:
            case["history"] = history
        case |= variables if variables.keys() <= {"input"} else {"vars": variables}
        if options.expect and not self.why_not_expected:
            case["expected"] = self.answer.expected
        if checks := self._checks(options, expects="expected" in case):
            case["checks"] = checks
        return case

    def _checks(self, options: LogOptions, *, expects: bool) -> list[Json]:
        """Returns the user's checks, or else only such as the logged reply would pass."""
        if expects:
            return options.checks + [{"json": True, "fences": True}] * self.answer.is_fenced
        if options.checks:
            return options.checks
        if self.answer.tool:
            return [{"tool_call": self.answer.tool}]
        return [] if self.match.version.schema else [NOT_EMPTY]
