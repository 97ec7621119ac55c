"""A case: what is asked, and what must hold of the reply."""

from dataclasses import dataclass, field

from promptreg.checks.check import AnyCheck, Need
from promptreg.parsing.field_types import Json
from promptreg.parsing.findings import Place
from promptreg.replies.messages import Message

SEVERITIES = ("critical", "high", "medium", "low")


@dataclass(frozen=True, slots=True)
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
    # The checks before any variable was filled in.
    written_checks: tuple[AnyCheck, ...] = field(default=(), compare=False)
    # The variables that were filled into its checks, and those under `unused_vars`.
    check_variables: frozenset[str] = frozenset()
    # Part of it did not load, so faults that would follow from that are not reported.
    damaged: bool = False

    def guards(self, must_pass: tuple[str, ...]) -> bool:
        """Whether its failure would block a commit."""
        return self.severity in must_pass and not self.skip and not self.known_failure

    def needs(self, need: Need) -> bool:
        return any(need in check.kind.needs for check in self.checks)
