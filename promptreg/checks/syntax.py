"""How a check is written: one kind and its options."""

from typing import Any

from promptreg.checks.check import AnyCheck, Check
from promptreg.checks.table import KINDS
from promptreg.parsing.field_types import (
    Fields,
    FieldType,
    Flag,
    Json,
    Number,
    Record,
    Text,
    wrong_value,
)
from promptreg.parsing.findings import Invalid, Place
from promptreg.parsing.reader import Reader
from promptreg.wording import did_you_mean

_BARE = [name for name, kind in KINDS.items() if kind.bare]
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
        **{name: (kind.syntax, kind.description) for name, kind in KINDS.items()},
        **_SHARED_OPTIONS,
        **_OWN_OPTIONS,
    },
    hints={"max": "Put bounds inside the kind, as in `length: {max: 200}`."},
    otherwise="The options are " + ", ".join([*_SHARED_OPTIONS, *_OWN_OPTIONS]) + ".",
)


class CheckType(FieldType):
    def read(self, value: Any, place: Place, reader: Reader) -> AnyCheck:
        if value in _BARE:
            value = {str(value): True}
        if not isinstance(value, dict):
            remedy = "Write a kind and its value, as in `contains: some text`."
            raise wrong_value(value, place, "a list of checks", remedy)
        name = _only_kind(value, place)
        kind = KINDS[name]
        expected = kind.syntax.read(value[name], place.child(name), reader)
        if len(value) == 1:
            return Check(kind, expected, place)
        options = _RECORD.read({k: v for k, v in value.items() if k != name}, place, reader)
        for option in options.keys() & _OWN_OPTIONS.keys() - {*kind.options}:
            has_bounds = isinstance(kind.syntax, Record) and "min" in kind.syntax.fields
            remedy = f"Write `{name}: {{min: ...}}`." if has_bounds else "Remove it."
            message = f"`{name}` has no option `{option}`"
            raise Invalid("unknown-key", place.key(option), message, remedy)
        return Check(kind, expected, place, **options)

    def schema(self) -> Json:
        one_kind = {"oneOf": [{"required": [name]} for name in KINDS]}
        return {"anyOf": [_RECORD.schema() | one_kind, {"enum": _BARE}]}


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
    raise Invalid("missing-key", place, "this check has no kind", all_kinds)
