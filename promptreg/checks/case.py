"""A case: what is asked, and what must hold of the reply."""

from dataclasses import field, replace
from typing import Any

from promptreg.checks.check import AnyCheck, Need
from promptreg.checks.turns import DEFAULT_MAX_STEPS, ToolResult, Turn
from promptreg.parsing.attachment import Attachment
from promptreg.parsing.field_types import Json
from promptreg.parsing.findings import Place
from promptreg.records import read_only
from promptreg.replies.messages import Message

SEVERITIES = ("critical", "high", "medium", "low")
EXPECTED_KEY = "expected"


@read_only
class Case:
    id: str
    place: Place = field(repr=False, compare=False)
    vars: Json = field(default_factory=dict)
    checks: tuple[AnyCheck, ...] = ()
    history: tuple[Message, ...] = ()
    severity: str = "critical"
    category: str = ""
    tags: tuple[str, ...] = ()
    rationale: str = ""
    known_failure: str = ""
    skip: str = ""
    samples: int | None = None
    min_pass: int | None = None
    allow_truncated: bool = False
    allow_no_call: bool = False
    # The checks before any variable was filled in.
    written_checks: tuple[AnyCheck, ...] = field(default=(), compare=False)
    # The variables that were filled into its checks, and those under `unused_vars`.
    check_variables: frozenset[str] = frozenset()
    # Part of it did not load, so faults that would follow from that are not reported.
    damaged: bool = False
    tool_results: tuple[ToolResult, ...] = ()
    max_steps: int = DEFAULT_MAX_STEPS
    then: tuple[Turn, ...] = ()
    attachments: tuple[Attachment, ...] = ()

    @property
    def turns(self) -> tuple["Case", ...]:
        """Each turn as a case with its own input, checks and tool results."""
        if not self.then:
            return (self,)
        first = replace(self, then=())
        later = (
            replace(
                first,
                vars=self.vars | {"input": turn.input},
                checks=turn.checks,
                written_checks=turn.written_checks,
                tool_results=turn.tool_results + self.tool_results,
            )
            for turn in self.then
        )
        return (first, *later)

    @property
    def all_checks(self) -> tuple[AnyCheck, ...]:
        """Those of every turn."""
        return sum((turn.checks for turn in self.then), self.checks) if self.then else self.checks

    @property
    def sequel(self) -> list[Any]:
        """All that steers a run after its first request, as data. Empty if there is only that."""
        if not (self.tool_results or self.then):
            return []
        results = [[each.as_data() for each in turn.tool_results] for turn in self.turns]
        return [self.max_steps, [turn.input for turn in self.then], results]

    @property
    def expected(self) -> Any:
        """Its label or object, which one of its checks holds. None if it has none."""
        return next((each.value for each in self.checks if each.kind.name == EXPECTED_KEY), None)

    def guards(self, must_pass: tuple[str, ...]) -> bool:
        """Whether its failure would block a commit."""
        return self.severity in must_pass and not self.skip and not self.known_failure

    def needs(self, need: Need) -> bool:
        return any(need in check.kind.needs for check in self.all_checks)
