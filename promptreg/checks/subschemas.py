"""Walks a JSON Schema."""

from collections.abc import Iterator
from typing import Any

from promptreg.parsing.field_types import Json
from promptreg.parsing.findings import Pointer

PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "object": (dict,),
    "array": (list,),
    "string": (str,),
    "number": (int, float),
    "integer": (int,),
    "boolean": (bool,),
    "null": (type(None),),
}
_HOLDS_MAPPING = {
    "properties",
    "patternProperties",
    "$defs",
    "definitions",
    "dependentSchemas",
    "dependencies",
}
_HOLDS_SCHEMAS = {
    "items",
    "prefixItems",
    "additionalItems",
    "unevaluatedItems",
    "contains",
    "additionalProperties",
    "unevaluatedProperties",
    "propertyNames",
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "then",
    "else",
    "contentSchema",
}


def subschemas(schema: Any, pointer: Pointer = ()) -> Iterator[tuple[Pointer, Json]]:
    """Every object that is a schema, and none that is data, such as an enum's values."""
    if not isinstance(schema, dict):
        return
    yield pointer, schema
    for keyword, value in schema.items():
        if keyword in _HOLDS_MAPPING and isinstance(value, dict):
            for name, item in value.items():
                yield from subschemas(item, (*pointer, keyword, name))
        elif keyword in _HOLDS_SCHEMAS and isinstance(value, list):
            for number, item in enumerate(value):
                yield from subschemas(item, (*pointer, keyword, number))
        elif keyword in _HOLDS_SCHEMAS:
            yield from subschemas(value, (*pointer, keyword))


def declared_types(part: Json) -> list[Any]:
    written = part.get("type", [])
    return written if isinstance(written, list) else [written]


def json_pointer(pointer: Pointer) -> str:
    return "".join(f"/{step}" for step in pointer) or "the root"
