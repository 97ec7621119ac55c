"""Pairs each version on a candidate model with the same version on its present model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from promptreg.errors import UsageError
from promptreg.extensions.diagnosis.models.adapting import on_model
from promptreg.extensions.diagnosis.models.candidates import Candidate, read_candidates
from promptreg.extensions.diagnosis.starting import prompt_of, without_apps
from promptreg.gate.plan.pairs import ProjectVersion, VersionPair
from promptreg.gate.plan.plan import pair_versions
from promptreg.gate.project.options import Options
from promptreg.gate.project.project import Project
from promptreg.gate.verdict.remarks import Remark, remarks_of
from promptreg.prompts.version import PromptVersion
from promptreg.replies.settings import Settings
from promptreg.wording import some


class Trial(NamedTuple):
    """A candidate, and the versions that it is tried on."""

    name: str
    pairs: list[VersionPair]


def base_of(pair: VersionPair) -> ProjectVersion:
    assert pair.base
    return pair.base


def settings_of(pair: VersionPair) -> tuple[Settings, Settings]:
    """Returns the candidate's settings, and the present ones."""
    return prompt_of(pair.target).settings, prompt_of(base_of(pair)).settings


def plan_trials(
    project: Project, models: Sequence[Mapping[str, Any]], options: Options, remarks: list[Remark]
) -> list[Trial]:
    """Returns one or more trials of the same versions and cases, and adds to `remarks`."""
    versions = _versions(project, options, remarks)
    present = {version.settings.model for version in versions}
    trials = []
    for candidate in read_candidates(models, project.snapshot, present):
        pairs = [_pair(project, version, candidate, options, remarks) for version in versions]
        if any(tried != own for tried, own in map(settings_of, pairs)):
            trials.append(Trial(candidate.name, pairs))
        else:
            note = f"{candidate.name} is the present model, so it is only the base."
            remarks.append(Remark("note", note))
    if not trials:
        raise UsageError(
            f"The present model is {some(sorted(present))} already. Name another, or ask it "
            "again with `promptreg check --refresh`."
        )
    return trials


def _versions(project: Project, options: Options, remarks: list[Remark]) -> list[PromptVersion]:
    filters = options.filters
    chosen = [
        version
        for version in project.suite.versions
        if filters.runs(version)
        and any(not case.skip for case in filters.select(project.cases(version)))
    ]
    return without_apps(
        chosen,
        lambda note: remarks.append(Remark("note", note)),
        cause="An application's own code chooses its model, so --model",
        remedy="Change the model there, and run `promptreg check`.",
    )


def _pair(
    project: Project,
    version: PromptVersion,
    candidate: Candidate,
    options: Options,
    remarks: list[Remark],
) -> VersionPair:
    adapted = on_model(version, candidate.layer)
    remarks += (Remark("note", f"{note}.") for note in adapted.notes)
    remarks += remarks_of("warning", adapted.warnings)
    pair = pair_versions(adapted.version, version, project, project, options.filters)
    if all(each.case.skip for each in pair.cases):
        raise UsageError(f"There is no case whose variables suit {version.address}.")

    def judged(side: ProjectVersion) -> ProjectVersion:
        """Returns the side as active, since a version that was named counts as if it were."""
        stores = side.in_mode(options.mode.replies).stores
        return ProjectVersion(project, replace(side.version, active=True), stores)

    return replace(
        pair,
        target=judged(pair.target),
        base=judged(base_of(pair)),
        against=version.settings.model,
        only_changed=True,
    )
