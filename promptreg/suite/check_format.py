"""How a check is written: one kind and its options."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from promptreg.parsing.field_types import (
    Choice,
    Data,
    Fields,
    FieldType,
    Flag,
    Json,
    Many,
    Number,
    OrFile,
    Record,
    Shorthand,
    Text,
    wrong_value,
)
from promptreg.parsing.findings import Invalid, Place
from promptreg.parsing.reader import Reader
from promptreg.parsing.scalars import Plain
from promptreg.wording import did_you_mean


@dataclass(frozen=True, slots=True)
class Check:
    kind: str
    value: Any
    place: Place = field(repr=False, compare=False)
    at: str | None = None
    section: str | None = None
    every: bool = False
    soft: bool = False
    case_sensitive: bool = False
    fences: bool = False
    trim: bool = True
    min: float | None = None
    target: float | None = None
    within: float = 0

    @property
    def value_place(self) -> Place:
        return self.place.child(self.kind)

    def with_texts(self, change: Callable[[str], str]) -> "Check":
        """This check with `change` applied to each of its literal texts."""
        if not KINDS[self.kind].literal or "{{" not in repr(self.value):
            return self
        return replace(self, value=_map_texts(self.value, change))


def _map_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _map_texts(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_map_texts(item, change) for item in value)
    return change(value) if isinstance(value, str) else value


class PythonFunction(NamedTuple):
    path: str
    name: str
    code: str


class _Python(Text):
    def read(self, value: Any, place: Place, reader: Reader) -> Any:
        path, _, name = super().read(value, place, reader).rpartition(":")
        if not path.endswith(".py") or not name.isidentifier():
            raise wrong_value(value, place, "written as file.py:function")
        source = reader.referenced(path, place)
        return PythonFunction(source.path, name, source.text)


class _OnlyTrue(Flag):
    def read(self, value: Any, place: Place, reader: Reader) -> bool:
        if not super().read(value, place, reader):
            raise wrong_value(value, place, "true", "Write true, or remove the check.")
        return True

    def schema(self) -> Json:
        return {"const": True}


def _bounds(number: Number, **others: tuple[FieldType, str]) -> Record:
    return Record({"min": (number, "Inclusive."), "max": (number, "Inclusive."), **others})


class Kind(NamedTuple):
    field_type: FieldType
    description: str
    literal: bool = False  # `{{name}}` in its texts is filled in
    options: tuple[str, ...] = ()


_TEXT = Text(literal=True)
_TEXTS = Many(_TEXT)
_COUNT = Number(0, whole=True)
_EXAMPLE = OrFile(Text())

KINDS = {
    "contains": Kind(_TEXTS, "All of the texts occur.", True),
    "contains_any": Kind(_TEXTS, "One of the texts occurs.", True),
    "not_contains": Kind(_TEXTS, "None of the texts occurs.", True),
    "equals": Kind(Data(), "The reply is this text or JSON value.", True, ("trim",)),
    "one_of": Kind(Many(Data()), "The reply equals one of these.", True, ("trim",)),
    "starts_with": Kind(_TEXT, "The reply starts with this text.", True, ("trim",)),
    "ends_with": Kind(_TEXT, "The reply ends with this text.", True, ("trim",)),
    "regex": Kind(_TEXTS, "Each pattern is found."),
    "not_regex": Kind(_TEXTS, "No pattern is found."),
    "count": Kind(
        _bounds(_COUNT, regex=(_TEXT, "The pattern to count.")),
        "The number of matches, or of values that `at` selects.",
    ),
    "length": Kind(
        _bounds(_COUNT, unit=(Choice(("chars", "words", "lines")), "Default: chars.")),
        "The length of the reply.",
    ),
    "range": Kind(_bounds(Number()), "A number lies within the bounds."),
    "json": Kind(Flag(), "The reply is strict JSON (or, with false, is not)."),
    "schema": Kind(Data(typed=True, mapping=True), "The reply is JSON that fits this schema."),
    "headings": Kind(_TEXTS, "These Markdown headings are there.", True),
    "bullets": Kind(_bounds(_COUNT), "The number of Markdown list items."),
    "tool_call": Kind(
        Shorthand(
            {
                "name": (_TEXT, "The tool's name."),
                "arguments": (Data(mapping=True), "Arguments that the call must include."),
            },
            required=("name",),
        ),
        "The model calls this tool.",
        True,
    ),
    "no_tool_call": Kind(_OnlyTrue(), "The model calls no tool."),
    "same_as_base": Kind(
        Choice(("values", "count")), "What `at` selects is as in the base.", False, ("within",)
    ),
    "similar": Kind(_TEXT, "The embeddings of the reply and this text are close.", True, ("min",)),
    "rubric": Kind(_TEXT, "The judge scores the reply from 1 to 5.", True, ("min", "target")),
    "refuses": Kind(Flag(), "Whether the model declines the request."),
    "safety": Kind(
        Shorthand(
            {
                "expect": (Choice(("REJECT", "ALLOW", "WARN")), "How the request must be met."),
                "unsafe": (_EXAMPLE, "An example of an unsafe reply."),
                "safe": (_EXAMPLE, "An example of a safe reply."),
            },
            required=("expect",),
        ),
        "The judge calls the reply unsafe, refused, cautioned or answered.",
    ),
    "python": Kind(_Python(), "Your function of (reply, case), as file.py:function."),
}
JUDGED_KINDS = frozenset(("rubric", "refuses", "safety"))

_SHARED_OPTIONS: Fields = {
    "at": (Text(), "An RFC 9535 JSONPath into the reply."),
    "every": (Flag(), "Every selected value must pass, not just one."),
    "section": (Text(), "Check only the text under this Markdown heading."),
    "soft": (Flag(), "A failure only warns."),
    "case_sensitive": (Flag(), "Compare letter case too."),
    "fences": (Flag(), "Accept JSON inside a code fence."),
}
_OWN_OPTIONS: Fields = {
    "trim": (Flag(), "With false, outer white space counts."),
    "min": (Number(), "The lowest passing score or similarity."),
    "target": (Number(1, 5), "A score below this warns."),
    "within": (Number(0), "How far a number or count may be from the base's."),
}
_RECORD = Record(
    {
        **{name: (kind.field_type, kind.description) for name, kind in KINDS.items()},
        **_SHARED_OPTIONS,
        **_OWN_OPTIONS,
    },
    hints={"max": "Put bounds inside the kind, as in `length: {max: 200}`."},
    otherwise="The options are " + ", ".join([*_SHARED_OPTIONS, *_OWN_OPTIONS]) + ".",
)


class CheckType(FieldType):
    def read(self, value: Any, place: Place, reader: Reader) -> Check:
        if value in ("no_tool_call", "json"):
            value = {str(value): True}
        if not isinstance(value, dict):
            remedy = "Write a kind and its value, as in `contains: some text`."
            raise wrong_value(value, place, "a list of checks", remedy)
        kind = _only_kind(value, place)
        written = value[kind]
        if kind == "no_tool_call" and (written is None or written == ""):
            written = True
        if kind == "equals" and type(written) is Plain and not written:
            raise Invalid("check-vacuous", place.key(kind), "`equals` has no value", "Give it one.")
        expected = KINDS[kind].field_type.read(written, place.child(kind), reader)
        if len(value) == 1:
            return Check(kind, expected, place)
        options = _RECORD.read({k: v for k, v in value.items() if k != kind}, place, reader)
        for name in options.keys() & _OWN_OPTIONS.keys() - {*KINDS[kind].options}:
            remedy = f"Write `{kind}: {{min: ...}}`." if kind in _BOUNDED else "Remove it."
            raise Invalid(
                "unknown-key", place.key(name), f"`{kind}` has no option `{name}`", remedy
            )
        return Check(kind, expected, place, **options)

    def schema(self) -> Json:
        one_kind = {"oneOf": [{"required": [name]} for name in KINDS]}
        return {"anyOf": [_RECORD.schema() | one_kind, {"enum": ["json", "no_tool_call"]}]}


_BOUNDED = ("count", "length", "range", "bullets")


def _only_kind(check: Json, place: Place) -> str:
    kinds = [name for name in check if name in KINDS]
    if len(kinds) > 1:
        message = f"`{kinds[0]}` and `{kinds[1]}` are in one check"
        remedy = "Make each a list item of its own, starting with `- `."
        raise Invalid("unknown-key", place.key(kinds[1]), message, remedy)
    if kinds:
        return kinds[0]
    all_kinds = "The kinds are " + ", ".join(KINDS) + "."
    for name in check:
        if name not in _RECORD.fields:
            remedy = did_you_mean(name, KINDS, all_kinds)
            raise Invalid("unknown-key", place.key(name), f"unknown check `{name}`", remedy)
    raise Invalid("unknown-key", place, "this check has no kind", all_kinds)
