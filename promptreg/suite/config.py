"""Declares and reads the configuration, promptreg.yaml."""

import posixpath
from collections.abc import Mapping
from dataclasses import field
from typing import Any, NamedTuple

from promptreg import extension_table, limits
from promptreg.checks.case import SEVERITIES
from promptreg.checks.grading import ONE_STRIKE
from promptreg.frozen import frozen
from promptreg.parsing.field_types import (
    Choice,
    Fields,
    FieldType,
    Flag,
    Json,
    Many,
    Named,
    Number,
    OrFile,
    Record,
    Shorthand,
    Text,
)
from promptreg.parsing.findings import Invalid, Place, Source
from promptreg.parsing.reader import Reader, join
from promptreg.prompts.folder_layout import CONFIG_NAMES as CONFIG_NAMES
from promptreg.prompts.folder_layout import has_versions
from promptreg.replies.settings import (
    SETTINGS_FIELDS,
    TEMPLATE_SETTINGS,
    Settings,
    overlay,
    read_layer,
    settings_record,
)

SCORE_FIELDS: Fields = {
    "max_score_drop": (Number(0, 1), "The share of cases that may be lost. Default: 0.1."),
    "min_score": (Number(0, 1), "A floor on each active version's pass rate. Default: 0."),
    "min_accuracy": (Named(Number(0, 1)), "A floor on the accuracy of each field of `expected`."),
    "min_recall": (Named(Number(0, 1)), "A floor on the recall of each label of `expected`."),
    "max_cost_increase": (Number(0), "The share by which a change may raise the cases' cost."),
}


class ScorePolicy(NamedTuple):
    max_score_drop: float
    min_score: float
    min_accuracy: Mapping[str, float]
    min_recall: Mapping[str, float] = {}
    max_cost_increase: float | None = None

    def floor_of(self, field: str) -> float | None:
        """Returns a field's floor, also by its name in small letters, as a capital header gives."""
        in_small = {name.lower(): floor for name, floor in self.min_accuracy.items()}
        return self.min_accuracy.get(field, in_small.get(field))

    @property
    def has_floor(self) -> bool:
        """Says whether a floor or limit is set. All cases must then run, to show that it is met."""
        floors = (self.min_score, *self.min_accuracy.values(), *self.min_recall.values())
        return any(floors) or self.max_cost_increase is not None


@frozen
class Config:
    """The settings of promptreg.yaml. Paths are relative to the top of the repository."""

    place: Place = field(repr=False, compare=False)
    prompts: str
    fixtures: tuple[str, ...]
    recordings: str
    fixtures_named: bool = False
    # For each key in `extension_table.SECTIONS` that is used, its declarations by name.
    declared: dict[str, Json] = field(default_factory=dict)
    active: tuple[str, ...] = ("used",)
    must_pass: tuple[str, ...] = ("critical",)
    max_score_drop: float = 0.1
    min_score: float = 0
    min_accuracy: dict[str, float] = field(default_factory=dict)
    min_recall: dict[str, float] = field(default_factory=dict)
    max_cost_increase: float | None = None
    per_prompt: dict[str, Json] = field(default_factory=dict)
    min_samples: int = 1
    one_strike: tuple[str, ...] = tuple(name for name in ONE_STRIKE if name != "schema")
    # Unless it is false, recordings that exist are staged. Only true starts them.
    stage_recordings: bool | None = None
    max_calls: int = 2000
    max_cost: float | None = None
    concurrency: int | None = None
    timeout: float = 60
    judge: Settings | None = None
    embeddings: Settings | None = None
    prices: Json = field(default_factory=dict)
    lint: Json = field(default_factory=dict)

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.place.file)

    @property
    def runs_code(self) -> bool:
        return any(section.runs_code for section in self.sections)

    @property
    def sections(self) -> list[extension_table.ConfigSection]:
        """Returns the rows of the extensions that it uses."""
        return [extension_table.SECTIONS[key] for key in self.declared]

    def score_policy(self, prompt: str | None) -> ScorePolicy:
        """Returns a prompt's score rules. Its own go before the shared ones, field by field."""
        own = self.per_prompt.get(prompt, {}) if prompt else {}
        return ScorePolicy(
            own.get("max_score_drop", self.max_score_drop),
            own.get("min_score", self.min_score),
            self.min_accuracy | own.get("min_accuracy", {}),
            self.min_recall | own.get("min_recall", {}),
            own.get("max_cost_increase", self.max_cost_increase),
        )


class _Model(FieldType):
    def __init__(self, **more: tuple[FieldType, str]) -> None:
        fields = {
            name: item for name, item in SETTINGS_FIELDS.items() if name not in TEMPLATE_SETTINGS
        }
        self._record = settings_record(fields | more)

    def read(self, value: Any, place: Place, reader: Reader) -> Settings:
        written = {"model": value} if isinstance(value, str) else value
        settings = overlay([read_layer(written, place, reader, self._record)])
        if not settings.model:
            raise Invalid("setting-range", place, "no `model` is named", "Add `model: NAME`.")
        return settings

    def schema(self) -> Json:
        return {"anyOf": [self._record.schema(), {"type": "string"}]}


class _Lazy(FieldType):
    """An extension's field, which is imported once a file uses it."""

    def __init__(self, row: str) -> None:
        self._row = row

    def read(self, value: Any, place: Place, reader: Reader) -> Any:
        return extension_table.load(self._row).read(value, place, reader)

    def schema(self) -> Json:
        return dict(extension_table.load(self._row).schema())


_PRICED = ("input", "output", "cache_read", "cache_write")
_PRICE = (Number(0), "US dollars for a million tokens.")
_IGNORE = Shorthand(
    {"rule": (Text(), "The rule's name."), "path": (Many(Text()), "Files, folders or globs.")},
    required=("rule",),
)
CONFIG = Record(
    {
        "prompts": (Text(), "The folder of prompts. Default: prompt or prompts."),
        **{key: (_Lazy(row.field), row.summary) for key, row in extension_table.SECTIONS.items()},
        "fixtures": (Many(Text()), "Folders or globs of cases. Default: tests/fixtures."),
        "recordings": (Text(), "The folder of recorded replies. Default: tests/recordings."),
        "active": (Many(Text()), "Versions that must pass: used, latest, all, or a list."),
        "must_pass": (Many(Choice(SEVERITIES)), "Severities that block. Default: critical."),
        **SCORE_FIELDS,
        "per_prompt": (Named(Record(SCORE_FIELDS)), "The score rules of single prompts, by name."),
        "min_samples": (
            Number(1, limits.SAMPLES, whole=True),
            "Passing samples in a row that a must-pass case needs. Default: 1.",
        ),
        "one_strike": (
            Many(Choice(ONE_STRIKE)),
            "Failures with no second chance. Default: safety and refuses.",
        ),
        "stage_recordings": (Flag(), "false: the hook stages no recordings. true: it starts them."),
        "max_calls": (Number(0, whole=True), "Calls in a run, judge included. Default: 2000."),
        "max_cost": (Number(0), "US dollars in a run."),
        "concurrency": (Number(1, 256, whole=True), "The most calls at once. Default: 64."),
        "timeout": (Number(0.01, 86400), "Seconds for a whole call. Default: 60."),
        "judge": (
            _Model(prompt=(OrFile(Text()), "Your own instructions to the judge.")),
            "The model for rubric, refuses and safety checks.",
        ),
        "embeddings": (_Model(), "The model for similar checks."),
        "prices": (
            Named(Record(dict.fromkeys(_PRICED, _PRICE), required=("input", "output"))),
            "Prices by model name, where the built-in list has none or is wrong.",
        ),
        "lint": (
            Record(
                {
                    "ignore": (Many(_IGNORE), "Rules to leave out, everywhere or by path."),
                    "budget": (Number(1, whole=True), "The most characters a request may have."),
                }
            ),
            "The linter's settings.",
        ),
    },
    hints=dict.fromkeys(SETTINGS_FIELDS, "Model settings go in prompt/model.yaml."),
)


def read_config(path: str, reader: Reader) -> Config:
    """Reads the configuration, or returns the defaults if there is no file at `path`."""
    folder = posixpath.dirname(path)
    place = Source(path).start
    values: Json = {}
    if reader.files.exists(path):
        try:
            document, place = reader.data(path)
            values = CONFIG.read({} if document is None else document, place, reader)
        except Invalid as error:
            reader.faults.append(error.fault)
    declared = {key: values.pop(key, None) for key in extension_table.SECTIONS}
    values["declared"] = {key: by_name for key, by_name in declared.items() if by_name}
    values["fixtures_named"] = "fixtures" in values
    patterns = values.get("fixtures", ("tests/fixtures",))
    values["fixtures"] = tuple(join(folder, pattern) for pattern in patterns)
    values["recordings"] = join(folder, values.get("recordings", "tests/recordings"))
    if "prompts" in values:
        values["prompts"] = join(folder, values["prompts"])
    else:
        values["prompts"] = _default_prompts_folder(folder, place, reader)
    return Config(place, **values)


def _default_prompts_folder(folder: str, place: Place, reader: Reader) -> str:
    candidates = [join(folder, name) for name in ("prompt", "prompts")]
    found = [candidate for candidate in candidates if has_versions(candidate, reader)]
    if len(found) > 1:
        message = "both prompt/ and prompts/ hold prompts"
        reader.refuse("duplicate-id", place, message, "Merge them, or set `prompts` to one.")
    return (found or candidates)[0]
