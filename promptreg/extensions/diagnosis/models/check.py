"""`check --model`: the suite on other models, each judged as the edit to model.yaml would be."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from promptreg.errors import UsageError
from promptreg.extensions.diagnosis.models import remarks
from promptreg.extensions.diagnosis.models.availability import Availability
from promptreg.extensions.diagnosis.models.planning import Trial, base_of, plan_trials
from promptreg.extensions.diagnosis.models.result import ModelResult
from promptreg.extensions.diagnosis.models.running import Ran, estimate_trials, run_trials
from promptreg.extensions.diagnosis.models.usage import usage_of
from promptreg.gate.compare.compare import Extent
from promptreg.gate.preconditions import passes_lint, require_cases
from promptreg.gate.project.options import Options
from promptreg.gate.project.project import config_path, load_project
from promptreg.gate.verdict import accuracy
from promptreg.gate.verdict.compared import ComparedVersion
from promptreg.gate.verdict.field_result import FieldResult
from promptreg.gate.verdict.result import Result, Tally
from promptreg.gate.verdict.verdict import conclude
from promptreg.replies.live.scheduler import Scheduler
from promptreg.snapshot.snapshot import Snapshot


def compare_models(
    snapshot: Snapshot, models: Sequence[Mapping[str, Any]], options: Options, *, has_base: bool
) -> Result:
    """Each of `models` is like a model.yaml. `has_base` is true with --base or --changed."""
    if has_base:
        raise UsageError("With --model the present model is the base. Drop --base and --changed.")
    project = load_project(snapshot, config_path(snapshot, options.config))
    result = Result(target=snapshot.label, shows_rates=bool(options.mode.samples))
    if not passes_lint(project.findings(), result, strict=options.mode.strict):
        return result
    project.require_prompts()
    require_cases(project, options.filters)
    trials = plan_trials(project, models, options, result)
    result.models = _blank_columns(trials)
    result.base = result.models[0].name
    result.notes += remarks.about_judge(trials)
    # Each prompt has a score of its own, so naming prompts leaves the score rules in force.
    extent = Extent(not options.filters.on_cases, whole_base=True, samples=options.mode.samples)
    with project.runner(options.limits, store=not options.mode.refresh) as runner:
        availability = Availability(runner.scheduler, trials)
        if options.limits.dry_run:
            plans = estimate_trials(runner, trials, availability, extent)
            columns = zip(result.models, plans, strict=True)
            result.models = [replace(column, plan=plan) for column, plan in columns]
            warnings = result.warnings + availability.problems
            result.take_account(runner)
            result.warnings = warnings
        else:
            ran = run_trials(runner, trials, availability, extent)
            _fill_in(result, trials, ran, runner.scheduler, score_rules=extent.score_rules)
            result.notes += remarks.about_present(ran.present, availability)
            result.take_account(runner)
    result.notes = list(dict.fromkeys(result.notes))
    return result


def _blank_columns(trials: Sequence[Trial]) -> list[ModelResult]:
    """The present model first. It may be several, where prompts differ."""
    present = [base_of(pair).version.settings for pair in trials[0].pairs]
    name = _listed(each.model for each in present)
    if any(trial.name == name for trial in trials):
        name += " as it is"
    base = ModelResult(name=name, endpoint=_listed(each.endpoint for each in present), is_base=True)
    return [base] + [
        ModelResult(name=name, endpoint=_listed(pair.version.settings.endpoint for pair in pairs))
        for name, pairs in trials
    ]


def _listed(names: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(names))


def _fill_in(
    result: Result, trials: Sequence[Trial], ran: Ran, scheduler: Scheduler, *, score_rules: bool
) -> None:
    base, *columns = result.models
    base = replace(base, fields=tuple(_present_fields(base.name, ran.present)))
    result.models = [_with_outcomes(base, ran.present, scheduler)]
    result.warnings += remarks.about_missing_base(base.name, ran.present)
    moves: list[str] = []
    for trial, column, versions in zip(trials, columns, ran.candidates, strict=True):
        own = Result(target=result.target)
        conclude(versions, own, score_rules=score_rules)
        own.errors += remarks.undecided(versions, score_rules=score_rules)
        own.fields = [replace(field, model=trial.name) for field in own.fields]
        _merge(result, own, trial.name)
        column = _with_changes(_with_outcomes(column, versions, scheduler), own)
        if column.result == "passed" and not score_rules:
            column = replace(column, result="undecided")
            result.advice.append(remarks.after_filter(column))
        result.models.append(column)
        result.advice += remarks.after_trouble(trial.name, versions)
        moves += remarks.how_to_move(trial) if column.result == "passed" else ()
    if moves and scheduler.options.store:
        moves.append("Then run `promptreg record`, which finds these replies in the cache.")
    result.advice = [*dict.fromkeys(result.advice), *moves]


def _present_fields(name: str, versions: Sequence[ComparedVersion]) -> Iterator[FieldResult]:
    for compared in versions:
        by_case = [accuracy.case_fields(each) for each in compared.cases]
        for field in accuracy.field_results(compared, by_case, floors=False):
            yield replace(field, model=name)


def _merge(result: Result, own: Result, name: str) -> None:
    result.cases += (replace(case, model=name) for case in own.cases)
    result.versions += (replace(version, model=name) for version in own.versions)
    result.fields += own.fields
    result.blocks += (f"on {name}, {block}" for block in own.blocks)
    result.errors += (f"on {name}, {error}" for error in own.errors)
    result.warnings += (f"on {name}, {warning}" for warning in own.warnings)
    result.notes += own.notes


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


def _with_changes(column: ModelResult, own: Result) -> ModelResult:
    changes = [case.change for case in own.cases if case.change]
    return replace(
        column,
        result=own.result,
        fields=tuple(own.fields),
        regressed=changes.count("regressed") if changes else None,
        fixed=changes.count("fixed") if changes else None,
    )
