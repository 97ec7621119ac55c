"""How a check is written: one kind and its options."""

from typing import Any

from promptreg.checks.case import AnyCheck, Check, CheckKind
from promptreg.parsing.field_types import (
    Choice,
    Fields,
    FieldType,
    Flag,
    Json,
    Many,
    Number,
    OrFile,
    Record,
    Text,
    wrong_value,
)
from promptreg.parsing.findings import Invalid, Place
from promptreg.parsing.js_conversions import CONVERSIONS, TO_NUMBER
from promptreg.parsing.reader import Reader
from promptreg.wording import did_you_mean

_SHARED_OPTIONS: Fields = {
    "at": (Text(), "An RFC 9535 JSONPath into the reply."),
    "every": (Flag(), "Every selected value must pass, not just one."),
    "section": (Text(), "Check only the text under this Markdown heading."),
    "soft": (Flag(), "A failure only warns."),
    "case_sensitive": (Flag(), "Compare letter case too."),
    "fences": (Flag(), "Accept JSON inside a code fence."),
    "after": (Many(Choice(CONVERSIONS)), "JavaScript conversions that are applied first."),
}
_OWN_OPTIONS: Fields = {
    "trim": (Flag(), "With false, outer white space counts."),
    "min": (Number(), "The lowest passing score or similarity."),
    "target": (Number(1, 5), "A score below this warns."),
    "within": (Number(0), "How far a number or count may be from the base's."),
    "of": (Choice(("reply", "request")), "With request, it reads what the model was sent."),
    "good": (Many(OrFile(Text())), "Replies that meet the rubric, for `calibrate`."),
    "bad": (Many(OrFile(Text())), "Replies that do not, for `calibrate`."),
}


class CheckType(FieldType):
    def __init__(self, kinds: dict[str, CheckKind[Any]], inside: str = "") -> None:
        """Accepts checks of these kinds. `inside` names the kind that holds such checks."""
        self._kinds, self._inside = kinds, inside
        self._bare = [name for name, kind in kinds.items() if kind.bare]
        self._record = Record(
            {
                **{name: (kind.syntax, kind.description) for name, kind in kinds.items()},
                **_SHARED_OPTIONS,
                **_OWN_OPTIONS,
            },
            hints={"max": "Put bounds inside the kind, as in `length: {max: 200}`."},
            otherwise="The options are " + ", ".join([*_SHARED_OPTIONS, *_OWN_OPTIONS]) + ".",
        )

    def read(self, value: Any, place: Place, reader: Reader) -> AnyCheck:
        if value in self._bare:
            value = {str(value): True}
        if not isinstance(value, dict):
            remedy = "Write a kind and its value, as in `contains: some text`."
            raise wrong_value(value, place, "a list of checks", remedy)
        name = self._only_kind(value, place)
        kind = self._kinds[name]
        expected = kind.syntax.read(value[name], place.child(name), reader)
        if len(value) == 1:
            return Check(kind, expected, place, soft=kind.always_soft)
        options = self._record.read({k: v for k, v in value.items() if k != name}, place, reader)
        _require_suitable(options, kind, place)
        return Check(kind, expected, place, **{"soft": kind.always_soft, **options})

    def schema(self) -> Json:
        """Returns a reference to `definition`, since a check may hold others."""
        return {"$ref": "#/$defs/check"}

    def definition(self) -> Json:
        one_kind = {"oneOf": [{"required": [name]} for name in self._kinds]}
        return {"anyOf": [self._record.schema() | one_kind, {"enum": self._bare}]}

    def _only_kind(self, check: Json, place: Place) -> str:
        kinds = [name for name in check if name in self._kinds]
        if len(kinds) > 1:
            message = f"`{kinds[0]}` and `{kinds[1]}` are in one check"
            remedy = "Make each a list item of its own, starting with `- `."
            raise Invalid("unknown-key", place.key(kinds[1]), message, remedy)
        if kinds:
            return kinds[0]
        where = f" inside `{self._inside}`" if self._inside else ""
        all_kinds = f"The kinds{where} are {', '.join(self._kinds)}."
        for name in check:
            if name not in self._record.fields:
                remedy = did_you_mean(name, self._kinds, all_kinds)
                message = f"unknown check `{name}`{where}"
                raise Invalid("unknown-key", place.key(name), message, remedy)
        raise Invalid("missing-key", place, "this check has no kind", all_kinds)


def _require_suitable(options: Json, kind: CheckKind[Any], place: Place) -> None:
    allowed = {*kind.options, *(_SHARED_OPTIONS if kind.selects else ["soft"])}
    for option in sorted(options.keys() - allowed):
        remedy = "Put it on each check inside." if kind.is_group else "Remove it."
        if option == "min" and isinstance(kind.syntax, Record) and "min" in kind.syntax.fields:
            remedy = f"Write `{kind}: {{min: ...}}`."
        message = f"`{kind}` has no option `{option}`"
        raise Invalid("unknown-key", place.key(option), message, remedy)
    for option in ("at", "section") if options.get("of") == "request" else ():
        if option in options:
            message = f"`{option}` selects a part of the reply, and this check reads the request"
            raise Invalid("check-invalid", place.key(option), message, "Remove it, or `of`.")
    if kind.always_soft and options.get("soft") is False:
        message = f"`{kind}` can only warn, so that a replay keeps its verdict"
        raise Invalid("check-invalid", place.key("soft"), message, "Remove `soft`.")
    if kind.name != "range" and TO_NUMBER.keys() & options.get("after", ()):
        message = f"`after` gives a number here, which `{kind}` does not read"
        raise Invalid("check-invalid", place.child("after"), message, "Use `range`.")
