"""`check --model` on the command line."""

from argparse import Namespace

from promptreg.cli import flags
from promptreg.errors import UsageError
from promptreg.extensions.diagnosis.models.check import compare_models
from promptreg.gate.verdict.result import Result
from promptreg.parsing.field_types import Json

_PLACES = {"provider", "base_url"}


def run(arguments: Namespace) -> Result:
    models = models_from(arguments)
    snapshot, options = flags.snapshot_from(arguments), flags.options_from(arguments)
    has_base = bool(arguments.base or arguments.changed)
    return compare_models(snapshot, models, options, has_base=has_base)


def models_from(arguments: Namespace) -> list[Json]:
    """Reads each --model as a model.yaml. What comes before the first applies to them all."""
    shared: Json = {}
    models: list[Json] = []
    latest: list[Json] = []
    previous = ""
    for name, value in arguments.models:
        if name == "model":
            models.append({**shared, "model": value})
            latest = [*latest, models[-1]] if previous == "model" else [models[-1]]
        else:
            for settings in latest or [shared]:
                if (_PLACES if name in _PLACES else {name}) & settings.keys():
                    what = "provider or address" if name in _PLACES else f"`{name}`"
                    raise UsageError(
                        f"A model has more than one {what}. Put each after its own --model."
                    )
                settings[name] = value
        previous = name
    if shared and not models:
        raise UsageError("--provider, --base-url and --setting need a --model to apply to.")
    return models
