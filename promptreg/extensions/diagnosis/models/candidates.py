"""The models that a user asks to try, read like a model.yaml and named for a report."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from promptreg.errors import UsageError
from promptreg.parsing.findings import Invalid, Source
from promptreg.parsing.reader import Reader
from promptreg.parsing.scalars import as_text
from promptreg.replies.settings import (
    SETTINGS_FIELDS,
    TEMPLATE_SETTINGS,
    Settings,
    read_layer,
    settings_record,
)
from promptreg.snapshot.files import Files

# The settings that say which model is asked, and where.
IDENTITY = ("model", "provider", "base_url")
_RECORD = settings_record(
    {name: item for name, item in SETTINGS_FIELDS.items() if name not in TEMPLATE_SETTINGS}
)


class Candidate(NamedTuple):
    name: str
    # Laid over each prompt's own settings.
    layer: Settings


def read_candidates(
    written: Sequence[Mapping[str, Any]], files: Files, present: set[str]
) -> list[Candidate]:
    """Reads the models to try, and names them so that none is mistaken for one in `present`."""
    layers: list[Settings] = []
    for layer in (_read(each, files) for each in written):
        if layer not in layers:
            layers.append(layer)
    models = [*present, *(layer.model for layer in layers)]
    return [
        Candidate(_full_name(layer) if models.count(layer.model) > 1 else layer.model, layer)
        for layer in layers
    ]


def _read(written: Mapping[str, Any], files: Files) -> Settings:
    reader = Reader(files)
    try:
        layer = read_layer(dict(written), Source("--model").start, reader, _RECORD)
    except Invalid as error:
        reader.faults.append(error.fault)
    for fault in reader.faults:
        raise UsageError(f"--model {written.get('model', '')}: {fault.message}. {fault.remedy}")
    if not (layer.values.get("model") or "").strip():
        raise UsageError("--model needs the name of a model.")
    return layer


def _full_name(layer: Settings) -> str:
    values = layer.values
    place = values.get("base_url") or values.get("provider")
    given = [f"{name}={as_text(value)}" for name, value in values.items() if name not in IDENTITY]
    return layer.model + (f" at {place}" if place else "") + "".join(f", {each}" for each in given)
