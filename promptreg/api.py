"""The Python interface to the gate. loaded_prompt.py has the part that runs in production."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from promptreg import extension_table, limits
from promptreg.errors import UsageError
from promptreg.gate.check import run_gate
from promptreg.gate.project.options import Filters, Mode, Options
from promptreg.gate.project.scope import requested, target_of
from promptreg.gate.verdict.model_result import ModelResult
from promptreg.gate.verdict.result import CaseResult, Result, Summary
from promptreg.lint.linter import Finding
from promptreg.prompts.folder_layout import is_version_folder
from promptreg.run.runner import CallLimits
from promptreg.snapshot.repository import Repository

__all__ = [
    "CaseResult",
    "Finding",
    "ModelResult",
    "Result",
    "Summary",
    "check",
]
Names = str | Sequence[str]
# A name, or settings as in model.yaml.
Model = str | Mapping[str, Any]


def check(
    path: str | os.PathLike[str] = ".",
    *,
    config: str | None = None,
    staged: bool = False,
    rev: str | None = None,
    base: str | None = None,
    changed: bool = False,
    prompt: Names = (),
    case: Names = (),
    category: Names = (),
    severity: Names = (),
    tag: Names = (),
    shard: tuple[int, int] | None = None,
    offline: bool = False,
    refresh: bool = False,
    dry_run: bool = False,
    strict: bool = False,
    no_weakening: bool = False,
    allow_code: bool = False,
    max_calls: int | None = None,
    max_cost: float | None = None,
    concurrency: int | None = None,
    samples: int | None = None,
    model: Model | Sequence[Model] = (),
    provider: str | None = None,
    base_url: str | None = None,
) -> Result:
    """Runs `promptreg check` in the folder `path`. Each argument is the flag of the same name."""
    if (concurrency is not None and concurrency < 1) or (shard and not 1 <= shard[0] <= shard[1]):
        raise UsageError("`concurrency` must be 1 or more, and `shard` (i, n) with 1 <= i <= n.")
    if samples is not None and not 1 <= samples <= limits.SAMPLES:
        raise UsageError(f"`samples` must be from 1 to {limits.SAMPLES}.")
    options = Options(
        config,
        Filters(_many(prompt), _many(case), _many(category), _many(severity), _many(tag), shard),
        CallLimits(offline, dry_run, allow_code, max_calls, max_cost, concurrency),
        Mode(refresh, strict, samples=samples, no_weakening=no_weakening),
    )
    if is_version_folder(str(Path(path))):
        raise UsageError(
            f"`path` is where to run. To check one version, pass prompt={str(path)!r}."
        )
    repository = Repository(Path(path))
    if models := _models(model, provider, base_url):
        compare_models: Callable[..., Result] = extension_table.load(extension_table.COMPARE_MODELS)
        target = target_of(repository, staged=staged, rev=rev)
        return compare_models(target, models, options, has_base=bool(base or changed))
    return run_gate(
        requested(repository, staged=staged, rev=rev, base=base, changed=changed), options
    )


def _many(names: Names) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _models(
    model: Model | Sequence[Model], provider: str | None, base_url: str | None
) -> list[dict[str, Any]]:
    """Returns each model's settings, adding `provider` and `base_url` where it names neither."""
    named = [model] if isinstance(model, str | Mapping) else model
    place = {name: at for name, at in (("provider", provider), ("base_url", base_url)) if at}
    if place and not named:
        raise UsageError("`provider` and `base_url` need a `model` to apply to.")
    models = [dict(each) if isinstance(each, Mapping) else {"model": each} for each in named]
    return [each if each.keys() & {"provider", "base_url"} else place | each for each in models]
