"""A quick yes for everyday schemas. To import jsonschema takes a fifth of a short run.

Neither function ever decides a failure. Whatever it does not accept goes to jsonschema.
"""

from collections.abc import Callable
from typing import Any

PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "object": (dict,),
    "array": (list,),
    "string": (str,),
    "number": (int, float),
    "integer": (int,),
    "boolean": (bool,),
    "null": (type(None),),
}
# The plain keywords mean the same in both.
_DIALECTS = (
    "https://json-schema.org/draft/2020-12/schema",
    "http://json-schema.org/draft-07/schema#",
)
_DEEPEST = 20


def _are_names(value: Any) -> bool:
    is_texts = isinstance(value, list) and all(isinstance(each, str) for each in value)
    return is_texts and len(set(value)) == len(value)


def _are_types(value: Any) -> bool:
    names = [value] if isinstance(value, str) else value
    return _are_names(names) and bool(names) and set(names) <= PYTHON_TYPES.keys()


# For each keyword that holds no schema, whether its value is well formed.
_WELL_FORMED: dict[str, Callable[[Any], bool]] = {
    "$schema": lambda value: value in _DIALECTS,
    "type": _are_types,
    "required": _are_names,
    "enum": lambda value: _are_names(value) and bool(value),
    "default": lambda value: True,
    **dict.fromkeys(("title", "description", "format"), lambda value: isinstance(value, str)),
    **dict.fromkeys(("minimum", "maximum"), lambda value: type(value) in (int, float)),
    **dict.fromkeys(
        ("minLength", "maxLength", "minItems", "maxItems"),
        lambda value: type(value) is int and value >= 0,
    ),
}


def is_plain(schema: Any, depth: int = 0) -> bool:
    """Whether it is certainly a valid schema, and uses only what `fits` knows."""
    if not isinstance(schema, dict) or depth > _DEEPEST:
        return isinstance(schema, bool)
    inner = []
    for keyword, value in schema.items():
        if keyword in ("items", "additionalProperties"):
            inner.append(value)
        elif keyword == "properties" and isinstance(value, dict):
            inner += value.values()
        elif keyword == "anyOf" and isinstance(value, list) and value:
            inner += value
        elif keyword not in _WELL_FORMED or not _WELL_FORMED[keyword](value):
            return False
    return all(is_plain(each, depth + 1) for each in inner)


def fits(schema: Any, value: Any) -> bool:
    """Whether a JSON value is certainly valid under a plain schema."""
    if isinstance(schema, bool):
        return schema
    if "type" in schema and not _has_type(value, schema["type"]):
        return False
    if "enum" in schema and value not in schema["enum"]:
        return False
    if "anyOf" in schema and not any(fits(each, value) for each in schema["anyOf"]):
        return False
    if isinstance(value, dict):
        properties, others = schema.get("properties", {}), schema.get("additionalProperties", True)
        return all(name in value for name in schema.get("required", ())) and all(
            fits(properties.get(name, others), item) for name, item in value.items()
        )
    if isinstance(value, list):
        return _within(schema, "minItems", len(value), "maxItems") and all(
            fits(schema.get("items", True), item) for item in value
        )
    if isinstance(value, str):
        return _within(schema, "minLength", len(value), "maxLength")
    return value is None or isinstance(value, bool) or _within(schema, "minimum", value, "maximum")


def _has_type(value: Any, names: str | list[str]) -> bool:
    if isinstance(names, str):
        return type(value) in PYTHON_TYPES[names]
    return any(_has_type(value, name) for name in names)


def _within(schema: dict[str, Any], low: str, size: float, high: str) -> bool:
    return bool(schema.get(low, size) <= size <= schema.get(high, size))
