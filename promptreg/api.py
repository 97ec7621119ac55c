"""The Python interface: the request that the gate tested, and the gate itself."""

import copy
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from promptreg import extension_table, limits
from promptreg.errors import PromptregError, UsageError
from promptreg.gate.check import run_gate
from promptreg.gate.project.options import Filters, Mode, Options
from promptreg.gate.project.scope import requested, target_of
from promptreg.gate.verdict.model_result import ModelResult
from promptreg.gate.verdict.result import CaseResult, Result, Summary
from promptreg.lint.linter import Finding
from promptreg.parsing.reader import Reader
from promptreg.prompts.folder import read_version
from promptreg.prompts.folder_layout import find_versions, is_version_folder
from promptreg.prompts.templates.errors import TemplateError
from promptreg.prompts.version import PromptVersion
from promptreg.run.runner import CallLimits
from promptreg.snapshot.files import Folder
from promptreg.snapshot.repository import Repository
from promptreg.suite.config import CONFIG_NAMES, read_config

__all__ = [
    "CaseResult",
    "Finding",
    "LoadedPrompt",
    "ModelResult",
    "PromptregError",
    "Result",
    "Summary",
    "UsageError",
    "check",
    "load",
]
Names = str | Sequence[str]
# A name, or settings as in model.yaml.
Model = str | Mapping[str, Any]


@dataclass(frozen=True)
class LoadedPrompt:
    _version: PromptVersion = field(repr=False)
    path: str

    @property
    def endpoint(self) -> str:
        """Returns the provider's name, or the `base_url`."""
        return self._version.settings.endpoint

    @property
    def api(self) -> str:
        """Returns the API that requests are written for: `chat` or `responses`."""
        return self._version.settings.api

    @property
    def schema(self) -> Any:
        """Returns a copy of the reply's JSON Schema, or None if there is none."""
        return copy.deepcopy(self._version.schema.body) if self._version.schema else None

    def request(
        self,
        variables: Mapping[str, Any] | None = None,
        /,
        *,
        history: Sequence[dict[str, Any]] = (),
        **named: Any,
    ) -> dict[str, Any]:
        """Returns the body that the gate sends for a case with these variables and this history."""
        version = self._version
        if not isinstance(variables, Mapping | None):
            raise UsageError("Name each variable, as in request(input=text).")
        try:
            messages = version.render({**(variables or {}), **named}, history)
        except TemplateError as error:
            raise UsageError(f"{self.path}: {error}.") from None
        return copy.deepcopy(version.body(messages))


def load(path: str | os.PathLike[str]) -> LoadedPrompt:
    """Reads a version, such as `prompt/v1`, from the disk. git is not needed."""
    wanted = Path(os.path.abspath(path))
    prompts = _prompts_folder(wanted)
    reader = Reader(Folder(prompts.parent))
    for files in find_versions(prompts.name, reader):
        if prompts.parent / files.path == wanted:
            version = read_version(files, {}, reader)
            own_files = {*files.by_role.values(), *files.inherited_settings}
            for fault in reader.faults:
                file = fault.place.file
                is_own = file in own_files or file.startswith(files.path + "/")
                if fault.level == "error" and is_own:
                    raise UsageError(f"{fault.place}: {fault.message}. {fault.remedy}")
            return LoadedPrompt(version, os.fspath(path))
    raise UsageError(f"{path} is not a version of a prompt. Name one such as prompt/v1.")


def _prompts_folder(version: Path) -> Path:
    """Finds the prompts folder that holds a version, since settings are inherited from there."""
    candidates = version.parents[:2]
    for folder in version.parents:
        for name in (name for name in CONFIG_NAMES if (folder / name).is_file()):
            configured = folder / read_config(name, Reader(Folder(folder))).prompts
            if configured in candidates:
                return configured
    return next((each for each in candidates if each.name in ("prompt", "prompts")), version.parent)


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
        Mode(refresh, strict, samples=samples),
    )
    if is_version_folder(Path(path)):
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
