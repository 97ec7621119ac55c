"""`check --model`: the suite on other models, each judged as the edit to model.yaml would be."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from promptreg.errors import UsageError
from promptreg.extensions.diagnosis.models import remarks
from promptreg.extensions.diagnosis.models.availability import Availability
from promptreg.extensions.diagnosis.models.planning import Trial, plan_trials, settings_of
from promptreg.extensions.diagnosis.models.running import Ran, estimate_trials, run_trials
from promptreg.extensions.diagnosis.models.table import model_table
from promptreg.extensions.diagnosis.models.usage import usage_of
from promptreg.gate.compare.compare import Extent
from promptreg.gate.decide import decide
from promptreg.gate.prepare import prepare
from promptreg.gate.project.options import Options
from promptreg.gate.project.scope import Scope
from promptreg.gate.verdict import accuracy
from promptreg.gate.verdict.assess import Assessment, assess
from promptreg.gate.verdict.compared import ComparedVersion
from promptreg.gate.verdict.field_result import FieldResult
from promptreg.gate.verdict.model_result import ModelResult
from promptreg.gate.verdict.remarks import Kind, Remark, remarks_of
from promptreg.gate.verdict.result import Result, Tally
from promptreg.replies.live.scheduler import Scheduler
from promptreg.snapshot.snapshot import Snapshot


def compare_models(
    snapshot: Snapshot, models: Sequence[Mapping[str, Any]], options: Options, *, has_base: bool
) -> Result:
    """Runs the suite on each model, and compares it with the present one.

    Each of `models` is like a model.yaml. `has_base` is true with --base or --changed.
    """
    if has_base:
        raise UsageError("With --model the present model is the base. Drop --base and --changed.")
    if options.mode.no_weakening:
        raise UsageError("With --model no change is checked. Drop --no-weakening.")
    prepared = prepare(Scope(snapshot, None), options, "compare")
    if prepared.stopped:
        return decide(prepared)
    planned: list[Remark] = []
    trials = plan_trials(prepared.target, models, options, planned)
    planned = list(dict.fromkeys(planned + remarks_of("note", remarks.about_judge(trials))))
    columns = _blank_columns(trials)
    # Each prompt has a score of its own, so naming prompts leaves the score rules in force.
    extent = Extent(not options.filters.on_cases, whole_base=True, samples=options.mode.samples)
    availability = Availability(prepared.target.access, options.limits, trials)
    with prepared.runner(availability.outages) as runner:
        if options.limits.dry_run:
            plans = zip(columns, estimate_trials(runner, trials, availability, extent), strict=True)
            assessed = Assessment(models=[replace(column, plan=plan) for column, plan in plans])
            last = planned + remarks_of("warning", availability.problems)
        else:
            ran = run_trials(runner, trials, availability, extent)
            assessed = _assess_trials(trials, ran, runner.scheduler, score_rules=extent.score_rules)
            notes = remarks_of("note", remarks.about_present(ran.present, availability))
            said = _once([*planned, *assessed.remarks, *notes], "note")
            assessed, last = replace(assessed, remarks=said), []
    table = model_table(assessed, is_plan=options.limits.dry_run)
    assessed = replace(assessed, base=columns[0].name, model_table=table)
    return decide(prepared, assessed, runner.account(), last=last)


def _blank_columns(trials: Sequence[Trial]) -> list[ModelResult]:
    """Makes a column for each model. The present one is first, and is several if prompts differ."""
    present = [own for _, own in map(settings_of, trials[0].pairs)]
    name = _listed(each.model for each in present)
    if any(trial.name == name for trial in trials):
        name += " as it is"
    base = ModelResult(name=name, endpoint=_listed(each.endpoint for each in present), is_base=True)
    return [base] + [
        ModelResult(name=name, endpoint=_listed(pair.version.endpoint for pair in pairs))
        for name, pairs in trials
    ]


def _once(said: Sequence[Remark], kind: Kind) -> list[Remark]:
    """Drops each remark of that kind that an earlier model has already led to."""
    return [e for n, e in enumerate(said) if e.kind != kind or e not in said[:n]]


def _listed(names: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(names))


def _assess_trials(
    trials: Sequence[Trial], ran: Ran, scheduler: Scheduler, *, score_rules: bool
) -> Assessment:
    base, *columns = _blank_columns(trials)
    base = replace(base, fields=tuple(_present_fields(base.name, ran.present)))
    models = [_with_outcomes(base, ran.present, scheduler)]
    said = remarks_of("warning", remarks.about_missing_base(base.name, ran.present))
    parts: list[Assessment] = []
    moves: list[str] = []
    for trial, column, versions in zip(trials, columns, ran.candidates, strict=True):
        own = _on_model(assess(versions, score_rules=score_rules), trial.name)
        column = _with_changes(_with_outcomes(column, versions, scheduler), own)
        said += own.remarks
        if column.result == "passed" and not score_rules:
            column = replace(column, result="undecided")
            said.append(Remark("advice", remarks.after_filter(column)))
        said += remarks_of("advice", remarks.after_trouble(trial.name, versions))
        moves += remarks.how_to_move(trial) if column.result == "passed" else ()
        models.append(column)
        parts.append(own)
    if moves and scheduler.options.store:
        moves.append("Then run `promptreg record`, which finds these replies in the cache.")
    return Assessment(
        [case for part in parts for case in part.cases],
        [version for part in parts for version in part.versions],
        [field for part in parts for field in part.fields],
        _once(said, "advice") + remarks_of("advice", moves),
        models=models,
    )


def _present_fields(name: str, versions: Sequence[ComparedVersion]) -> Iterator[FieldResult]:
    for compared in versions:
        by_case = [accuracy.case_fields(each) for each in compared.cases]
        for field in accuracy.field_results(compared, by_case, floors=False):
            yield replace(field, model=name)


def _on_model(own: Assessment, name: str) -> Assessment:
    """Marks all that it holds as that model's."""
    return Assessment(
        [replace(case, model=name) for case in own.cases],
        [replace(version, model=name) for version in own.versions],
        [replace(field, model=name) for field in own.fields],
        [e if e.kind == "note" else e._replace(text=f"on {name}, {e.text}") for e in own.remarks],
    )


def _with_outcomes(
    column: ModelResult, versions: Sequence[ComparedVersion], scheduler: Scheduler
) -> ModelResult:
    runs = [each.run for compared in versions for each in compared.cases]
    tally = Tally.of_outcomes([run.outcome for run in runs])
    checked = tally.passed + tally.failed
    return replace(
        column,
        passed=tally.passed,
        failed=tally.failed,
        errors=tally.errors,
        accuracy=tally.passed / checked if checked else None,
        usage=usage_of(runs, scheduler),
    )


def _with_changes(column: ModelResult, own: Assessment) -> ModelResult:
    changes = [case.change for case in own.cases if case.change]
    return replace(
        column,
        result="blocked" if own.blocks else "error" if own.errors else "passed",
        fields=tuple(own.fields),
        regressed=changes.count("regressed") if changes else None,
        fixed=changes.count("fixed") if changes else None,
    )
