"""What a comparison of models warns of, and the next step after it."""

import json
import re
from collections.abc import Iterator, Sequence

from promptreg.checks.case import Need
from promptreg.extensions.diagnosis.models.availability import Availability
from promptreg.extensions.diagnosis.models.planning import Trial, settings_of
from promptreg.gate.verdict.compared import ComparedVersion
from promptreg.gate.verdict.model_result import ModelResult
from promptreg.reasons import Code
from promptreg.replies.providers import PROVIDERS, provider_of
from promptreg.replies.settings import TOKEN_LIMITS, Settings
from promptreg.wording import plural, some


def about_present(present: Sequence[ComparedVersion], availability: Availability) -> Iterator[str]:
    for compared in present:
        _, settings = settings_of(compared.pair)
        if why := availability.why_gone(settings):
            yield f"{settings.model} could not be asked, so its stored replies are the base: {why}."


def about_missing_base(name: str, present: Sequence[ComparedVersion]) -> Iterator[str]:
    cases = (each for compared in present for each in compared.cases)
    if unknown := [each for each in cases if each.run.outcome == "error"]:
        ids, why = some([each.case.id for each in unknown]), unknown[0].run.first_error.text
        yield f"{name} has no outcome for {plural(len(unknown), 'case')} ({ids}): {why}"


def about_judge(trials: Sequence[Trial]) -> Iterator[str]:
    for pair in (pair for trial in trials for pair in trial.pairs):
        judge, (tried, present) = pair.target.config.judge, settings_of(pair)
        if judge and any(each.case.needs(Need.JUDGE) for each in pair.cases):
            yield f"The judge is {judge.model} for every model."
            if judge.model == tried.model:
                yield f"{judge.model} judges its own replies, and may favour them."
            elif judge.model == present.model:
                yield "To change the judge too, edit `judge` and run `promptreg calibrate`."


def after_filter(model: ModelResult) -> str:
    lost = (
        f"{plural(model.regressed, 'case')} regressed on {model.name}. " if model.regressed else ""
    )
    return f"{lost}For a verdict, run every case."


def after_trouble(name: str, versions: Sequence[ComparedVersion]) -> Iterator[str]:
    for compared in versions:
        settings, before = settings_of(compared.pair)
        runs = [each.run for each in compared.cases]
        errors = {run.first_error for run in runs if run.outcome == "error"}
        codes = {error.code for error in errors}
        if Code.OFFLINE in codes:
            yield "A new model's replies are in no recording. Run once where it can be reached."
        if Code.REJECTED in codes:
            complaints = " ".join(error.text for error in errors if error.code is Code.REJECTED)
            yield _about_refusal(name, settings, complaints)
        if codes - {Code.OFFLINE, Code.OVER_BUDGET} and all(run.reply is None for run in runs):
            yield from _about_place(settings, before)
        failed = (run.reply for run in runs if run.outcome == "fail")
        limit = next(filter(settings.values.get, TOKEN_LIMITS), None)
        if limit and any(reply and reply.cut_off for reply in failed):
            yield f"Replies of {name} were cut off. Allow more with `--setting {limit}=N`."


def _about_refusal(name: str, settings: Settings, complaints: str) -> str:
    words = set(re.findall(r"\w+", complaints))
    named = [each for each in settings.parameters if each in words]
    if not named:
        return f"If {name} refuses a setting, leave it out with `--setting NAME=null`."
    flags = (f"--setting {each if each in settings.values else 'extra'}=null" for each in named)
    return f"{name} refuses a setting. Try it with `{' '.join(dict.fromkeys(flags))}`."


def _about_place(settings: Settings, before: Settings) -> Iterator[str]:
    maker = provider_of(settings.model)
    if settings.endpoint != before.endpoint:
        if settings.api != "chat":
            yield f"If {settings.endpoint} lacks the {settings.api} API, pass `--setting api=chat`."
    elif maker and maker != settings.endpoint and PROVIDERS[maker].model_family:
        yield f"{settings.model} was asked at {settings.endpoint}. Try `--provider {maker}`."


def how_to_move(trial: Trial) -> list[str]:
    """Says how to set the very settings that were tried, so recording finds the cached replies."""
    by_edit: dict[str, list[str]] = {}
    for pair in trial.pairs:
        now, before = (each.values for each in settings_of(pair))
        changed = [name for name in now if now[name] != before.get(name)]
        steps = [f"set `{name}: {json.dumps(now[name], ensure_ascii=False)}`" for name in changed]
        steps += (f"remove `{name}`" for name in before if name not in now)
        if steps:
            by_edit.setdefault(", ".join(steps), []).append(pair.version.path)
    return [f"To move {some(paths)} to {trial.name}: {edit}." for edit, paths in by_edit.items()]
