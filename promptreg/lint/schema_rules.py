"""Rules on a JSON Schema by itself: schema.json, a tool's parameters or a `schema` check."""

from collections.abc import Iterator
from typing import Any

from promptreg.checks.subschemas import PYTHON_TYPES, subschemas
from promptreg.lint import schema_syntax
from promptreg.lint.scope import warning
from promptreg.parsing.field_types import Json
from promptreg.parsing.findings import Fault, Place
from promptreg.wording import did_you_mean

_BOUNDS = {
    "number": ("minimum", "maximum"),
    "integer": ("minimum", "maximum"),
    "string": ("minLength", "maxLength"),
    "array": ("minItems", "maxItems"),
    "object": ("minProperties", "maxProperties"),
}
_COMBINATORS = {"allOf", "anyOf", "oneOf", "$ref", "if", "then", "else", "not", "dependentSchemas"}


def has_type(value: Any, name: str) -> bool:
    if isinstance(value, bool):
        return name == "boolean"
    is_whole = name == "integer" and isinstance(value, float) and value.is_integer()
    return is_whole or isinstance(value, PYTHON_TYPES[name])


def schema_faults(schema: Any, place: Place, *, must_constrain: bool) -> list[Fault]:
    if invalid := list(schema_syntax.against_metaschema(schema, place)):
        return invalid
    if must_constrain and schema_syntax.accepts_anything(schema):
        remedy = 'Write a JSON Schema, not an example: {"type": "object", "properties": ...}.'
        return [Fault("schema-vacuous", place, "this schema accepts any JSON value", remedy)]
    faults = schema_syntax.beyond_metaschema(schema, place, must_constrain=must_constrain)
    return [*faults, *_unsatisfiable(schema, place), *_undescribed(schema, place)]


def _unsatisfiable(part: Any, place: Place) -> Iterator[Fault]:
    """Follows only what every reply must have: required properties of a fixed type."""
    kind = part.get("type") if isinstance(part, dict) else None
    if not isinstance(kind, str) or kind not in PYTHON_TYPES or "$ref" in part:
        return

    def fault(keyword: str, message: str) -> Fault:
        remedy = "No reply can fit. Change one side of it."
        return Fault("schema-unsatisfiable", place.child(keyword), message, remedy)

    low, high = _BOUNDS.get(kind, ("", ""))
    if low and low in part and high in part and part[low] > part[high]:
        yield fault(low, f"`{low}` {part[low]} is above `{high}` {part[high]}")
    for keyword, values in (("enum", part.get("enum")), ("const", [part.get("const")])):
        if keyword in part and not any(has_type(value, kind) for value in values):
            yield fault(keyword, f"no value of `{keyword}` is of the type {kind}")
    required = part.get("required") if kind == "object" else None
    for name in required if isinstance(required, list) else ():
        if name in part.get("properties", {}):
            yield from _unsatisfiable(part["properties"][name], place.child("properties", name))
        elif is_closed(part):
            yield fault("required", f"`{name}` is required, but additionalProperties bars it")


def is_closed(part: Json) -> bool:
    return part.get("additionalProperties") is False and "patternProperties" not in part


def _undescribed(schema: Any, place: Place) -> Iterator[Fault]:
    for pointer, part in subschemas(schema):
        here = place.child(*pointer)
        combined = _COMBINATORS & {*part, *pointer} or "patternProperties" in part
        required, properties = part.get("required"), part.get("properties")
        if combined or is_closed(part) or not isinstance(required, list) or not properties:
            continue
        for number, name in enumerate(required):
            if name not in properties:
                message = f"`{name}` is required, but is not among the properties"
                remedy = did_you_mean(name, properties, "Describe it under `properties`.")
                yield warning(
                    "schema-keyword-typo", here.child("required", number), message, remedy
                )
