"""One model's column in a comparison of models. The field names are those of the JSON report."""

from dataclasses import KW_ONLY, field
from typing import Literal

from promptreg.frozen import frozen
from promptreg.gate.verdict.field_result import FieldResult
from promptreg.replies.live.budget import Estimate


@frozen
class CaseUsage:
    """What a case's first sample takes of the model under test. None stands for unknown."""

    # The cases whose calls were timed on this machine. Recordings keep no time.
    measured: int = 0
    mean_input_tokens: float | None = None
    mean_output_tokens: float | None = None
    mean_cost_usd: float | None = None
    median_seconds: float | None = None
    p95_seconds: float | None = None


@frozen
class ModelResult:
    _: KW_ONLY
    # Unique in a run. Cases and versions give it as their `model`.
    name: str
    # The provider or the base URL.
    endpoint: str
    # It is the present model, with which the others are compared.
    is_base: bool = False
    # None for the base, and in a dry run. A filtered run that nothing blocks is undecided.
    result: Literal["passed", "undecided", "blocked", "error"] | None = None
    passed: int = 0
    failed: int = 0
    errors: int = 0
    # The share that passes, of the cases that could be checked. None if none could.
    accuracy: float | None = None
    # None unless some case has an outcome on both this model and the base.
    regressed: int | None = None
    fixed: int | None = None
    fields: tuple[FieldResult, ...] = ()
    usage: CaseUsage = field(default_factory=CaseUsage)
    # Set by a dry run, with the judge's calls.
    plan: Estimate | None = None
