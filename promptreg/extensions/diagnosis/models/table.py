"""Models side by side, as rows of text that every format can show."""

from collections.abc import Callable, Sequence
from functools import partial

from promptreg.gate.verdict.assess import Assessment
from promptreg.gate.verdict.model_result import ModelResult
from promptreg.report import phrases
from promptreg.report.field_tables import share
from promptreg.wording import dollars

_UNKNOWN = "unknown"

_Cell = Callable[[ModelResult], str]


def _known(value: float | None, form: str) -> str:
    return _UNKNOWN if value is None else format(value, form)


def _accuracy(model: ModelResult) -> str:
    return share(model.passed, model.passed + model.failed)


def _field_accuracy(position: int, model: ModelResult) -> str:
    return share(model.fields[position].correct, model.fields[position].checked)


def _field_rows(models: Sequence[ModelResult]) -> dict[str, _Cell]:
    """Makes a row for each field. All models ran the same cases, so their fields line up."""
    fields = models[0].fields
    several = len({(each.prompt, each.version) for each in fields}) > 1
    rows: dict[str, _Cell] = {}
    for position, each in enumerate(fields):
        owner = f" in {each.prompt}/{each.version}".rstrip("/") if several else ""
        rows[f"field {each.field}{owner}"] = partial(_field_accuracy, position)
    return rows


def _latency(seconds: float | None) -> str:
    if seconds is None:
        return _UNKNOWN
    return f"{seconds:.2f} s" if seconds >= 0.1 else f"{seconds * 1000:.1f} ms"


def _cost(model: ModelResult) -> str:
    cost = model.usage.mean_cost_usd
    return dollars(None if cost is None else cost * 1000)


def _outcome_rows(models: Sequence[ModelResult]) -> dict[str, _Cell]:
    rows: dict[str, _Cell] = {
        "verdict": lambda each: "could not check" if each.result == "error" else each.result or "",
        "accuracy": _accuracy,
        **_field_rows(models),
        "not checked": lambda each: str(each.errors),
        "regressed": lambda each: "" if each.is_base else _known(each.regressed, "d"),
        "fixed": lambda each: "" if each.is_base else _known(each.fixed, "d"),
    }
    if not any(each.errors for each in models):
        del rows["not checked"]
    return rows


def _usage_rows(models: Sequence[ModelResult]) -> dict[str, _Cell]:
    rows: dict[str, _Cell] = {
        "tokens in, a case": lambda each: _known(each.usage.mean_input_tokens, ",.0f"),
        "tokens out, a case": lambda each: _known(each.usage.mean_output_tokens, ",.0f"),
        "cost, 1,000 cases": _cost,
        "latency, median": lambda each: _latency(each.usage.median_seconds),
        "latency, p95": lambda each: _latency(each.usage.p95_seconds),
    }
    total = models[0].passed + models[0].failed + models[0].errors
    if any(each.usage.measured < total for each in models):
        rows["cases measured"] = lambda each: f"{each.usage.measured} of {total}"
    return rows


_PLAN_ROWS: dict[str, _Cell] = {
    "calls, at least": lambda each: f"{each.plan.calls:,}" if each.plan else "",
    "tokens in, about": lambda each: f"{each.plan.input_tokens:,}" if each.plan else "",
    "estimated cost": lambda each: phrases.estimated_cost(each.plan) if each.plan else "",
}


def _scope(assessed: Assessment) -> str:
    """Says how many cases ran, or nothing if all did. Every model has run the same ones."""
    versions = [each for each in assessed.versions if each.model == assessed.models[-1].name]
    ran = sum(each.tally.ran for each in versions)
    total = sum(each.tally.total + each.left_out for each in versions)
    return f"{ran} of {total}" if ran < total else ""


def model_table(assessed: Assessment, *, is_plan: bool) -> list[list[str]]:
    """Returns the rows, the header first."""
    models = assessed.models
    rows: dict[str, _Cell] = {"model": lambda each: each.name + " (present)" * each.is_base}
    if not is_plan and (scope := _scope(assessed)):
        rows["cases run"] = lambda _: scope
    if len({each.endpoint for each in models}) > 1:
        rows["at"] = lambda each: each.endpoint
    rows |= _PLAN_ROWS if is_plan else _outcome_rows(models) | _usage_rows(models)
    return [[label, *map(cell, models)] for label, cell in rows.items()]
