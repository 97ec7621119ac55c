"""What a case says beyond its first request: the tools' results, and the user's later turns."""

from dataclasses import field
from typing import Any

from promptreg.checks.check import AnyCheck
from promptreg.parsing.field_types import Json
from promptreg.parsing.findings import Place
from promptreg.records import read_only

DEFAULT_MAX_STEPS = 8


@read_only
class ToolResult:
    place: Place = field(repr=False, compare=False)
    name: str
    result: Any
    # It answers only a call that includes these.
    arguments: Json = field(default_factory=dict)

    def as_data(self) -> list[Any]:
        return [self.name, self.arguments, self.result]


@read_only
class Turn:
    """An entry of `then`."""

    place: Place = field(repr=False, compare=False)
    input: Any
    checks: tuple[AnyCheck, ...] = ()
    # They are tried before the case's own.
    tool_results: tuple[ToolResult, ...] = ()
    # The checks before any variable was filled in.
    written_checks: tuple[AnyCheck, ...] = field(default=(), compare=False)
