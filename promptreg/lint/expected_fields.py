"""check-path-impossible: `expected` has a field or a value that the schema forbids."""

from collections.abc import Iterator
from typing import Any

from promptreg.checks.case import EXPECTED_KEY, Case
from promptreg.checks.expected import FieldPath, is_right
from promptreg.checks.json_schema import declared_types
from promptreg.checks.kinds.expected import field_equals
from promptreg.checks.sheet_spellings import AnyCase, DateCell, letters_of
from promptreg.lint.schema_rules import is_closed
from promptreg.lint.scope import definition
from promptreg.parsing.field_types import Json
from promptreg.parsing.findings import Fault, Place
from promptreg.replies.messages import ReplySchema
from promptreg.wording import did_you_mean, quote

_REMEDY = "Correct the cases or the schema, or name the `versions` that the cases are for."
# A schema and where it is written.
_Part = tuple[Json, Place]


def impossible_expected(schema: ReplySchema, cases: list[Case]) -> Iterator[Fault]:
    root = _Field(schema, (), list(_alternatives(schema.body, schema.place, schema, set())))
    for case in cases:
        if not case.known_failure and (expected := case.expected) is not None:
            for why in root.refusals(expected):
                yield Fault("check-path-impossible", *why, case=case.id)


def _alternatives(
    part: Any, place: Place, root: ReplySchema, followed: set[str]
) -> Iterator[_Part]:
    """Yields schemas of which a value must fit one. `{}` stands for what cannot be told."""
    if not isinstance(part, dict) or ("$id" in part and part is not root.body):
        yield {}, place
    elif reference := part.get("$ref"):
        target, pointer = definition(reference, root.body)
        target = None if reference in followed else target
        followed.add(reference)
        yield from _alternatives(target, root.place.child(*pointer), root, followed)
    elif "properties" not in part and (unions := sorted(part.keys() & {"anyOf", "oneOf", "allOf"})):
        for number, each in enumerate(part[unions[0]]):
            yield from _alternatives(each, place.child(unions[0], number), root, followed)
    else:
        yield part, place


def _values(part: Json) -> list[Any] | None:
    """Returns all the values that a schema allows, if it lists them."""
    if "const" in part or declared_types(part) == ["null"]:
        return [part.get("const")]
    return part.get("enum")


class _Field:
    """What the schema allows at one path. It is worked out once, as a table has many rows."""

    def __init__(self, root: ReplySchema, path: FieldPath, parts: list[_Part]) -> None:
        self._root, self._path, self._parts = root, path, parts
        self._members: dict[tuple[type, str], _Field] = {}
        self._allows: dict[tuple[type, str], bool] = {}
        lists = [_values(part) for part, _ in parts]
        self._values = None if None in lists else [value for each in lists for value in each or ()]

    def refusals(self, wanted: Any) -> Iterator[tuple[Place, str, str]]:
        if isinstance(wanted, dict | list):
            for key, value in wanted.items() if isinstance(wanted, dict) else enumerate(wanted):
                member = self._member(key if isinstance(key, str) else "0")
                if member._parts:
                    yield from member.refusals(value)
                elif isinstance(key, str):
                    names = (name for part, _ in self._parts for name in part.get("properties", ()))
                    message = f"the schema allows no field `{member._name}`, which `expected` has"
                    yield self._place("properties"), message, did_you_mean(key, names, _REMEDY)
        elif self._values is not None and not self._is_allowed(wanted, self._values):
            at = f" for `{self._name}`" if self._path else ""
            message = f"the schema does not allow {quote(wanted)}{at}, which is {EXPECTED_KEY}"
            words = [each for each in self._values if isinstance(each, str)]
            yield self._place("enum"), message, did_you_mean(str(wanted), words, _REMEDY)

    @property
    def _name(self) -> str:
        return ".".join(self._path)

    def _place(self, keyword: str) -> Place:
        return self._parts[0][1].key(keyword)

    def _is_allowed(self, wanted: Any, values: list[Any]) -> bool:
        key = type(wanted), repr(wanted)
        if key not in self._allows:
            self._allows[key] = (
                wanted in values
                or (isinstance(wanted, DateCell) and wanted.day in values)
                or any(is_right(wanted, each, field_equals) for each in values)
            )
        return self._allows[key]

    def _member(self, key: str) -> "_Field":
        if (type(key), key) not in self._members:
            inner = (each for part in self._parts for each in _inside(*part, key))
            parts = [each for part in inner for each in _alternatives(*part, self._root, set())]
            path = self._path if key.isdigit() and parts else (*self._path, key)
            self._members[type(key), key] = _Field(self._root, path, parts)
        return self._members[type(key), key]


def _inside(part: Json, place: Place, key: str) -> Iterator[tuple[Any, Place]]:
    """Yields each schema that the member or item `key` may have. A forbidden one has none."""
    types = declared_types(part) or ["object", "array"]
    if "array" in types and key.isdigit():
        yield (None if "prefixItems" in part else part.get("items")), place.child("items")
    if "object" in types:
        properties = part.get("properties", {})
        names = [key] if key in properties else []
        if type(key) is AnyCase:
            names = [name for name in properties if letters_of(name) == letters_of(key)]
        yield from ((properties[name], place.child("properties", name)) for name in names)
        if key not in properties and not is_closed(part):
            yield None, place
