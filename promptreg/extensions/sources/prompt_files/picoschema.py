"""Picoschema, Dotprompt's short way to write a JSON Schema."""

import re

from promptreg.extensions.sources.prompt_files.entries import Entry
from promptreg.parsing.field_types import Json

_SCALARS = ("string", "number", "integer", "boolean", "null", "any")
_KEY = re.compile(r"([^(]*?)(\?)?(?:\((array|object|enum)(?:, *(.*))?\))?", re.DOTALL)


class NamedSchema(Exception):
    """A type that the application registers in its code."""

    def __init__(self, name: str, entry: Entry) -> None:
        self.name, self.place = name, entry.place


def is_json_schema(entry: Entry) -> bool:
    # A Picoschema may well have a field that is called `type`, as in `type: string, its kind`.
    return isinstance(entry.value, dict) and (
        entry["type"].value in (*_SCALARS, "object", "array")
        or isinstance(entry["properties"].value, dict)
    )


def json_schema(entry: Entry) -> Json:
    """Returns the entry as a JSON Schema, or raises NamedSchema."""
    if not is_json_schema(entry):
        return _converted(entry)
    return {**entry.data(), **({} if entry["type"] else {"type": "object"})}


def optional_names(entry: Entry) -> list[str]:
    if is_json_schema(entry):
        required = [each.text() for each in entry["required"].members()]
        return [name for name in entry["properties"].names() if name not in required]
    keys = map(_KEY.fullmatch, entry.names()) if isinstance(entry.value, dict) else ()
    return [key[1] for key in keys if key and key[2]]


def _converted(entry: Entry) -> Json:
    if isinstance(entry.value, dict):
        return _object(entry)
    if not isinstance(entry.value, str):
        raise entry.wrong("this is not a Picoschema type", "Write it as in `age: integer`.")
    name, _, description = entry.text().partition(",")
    if name not in _SCALARS:
        raise NamedSchema(name, entry)
    return _with_description({} if name == "any" else {"type": name}, description)


def _with_description(schema: Json, description: str | None) -> Json:
    description = (description or "").lstrip(" ").removesuffix("\n")
    return schema | {"description": description} if description else schema


def _object(entry: Entry) -> Json:
    schema: Json = {"type": "object", "properties": {}, "required": []}
    schema["additionalProperties"] = False
    for written, value in entry.items():
        if written == "(*)":
            schema["additionalProperties"] = _converted(value)
            continue
        if not (key := _KEY.fullmatch(written)):
            remedy = "Only `(array)`, `(object)` or `(enum)` may follow a name."
            raise value.wrong(f"`{written}` is not a Picoschema field", remedy)
        name, optional, kind, description = key.groups()
        field: Json
        if kind == "enum":
            field = {"enum": [each.data() for each in value.members()]}
            field["enum"] += [None] if optional and None not in field["enum"] else []
        elif kind == "array":
            field = {"type": "array", "items": _converted(value)}
        else:
            field = _converted(value)
        if optional and "type" in field:
            field["type"] = [field["type"], "null"]
        schema["properties"][name] = _with_description(field, description)
        schema["required"] += [] if optional else [name]
    return {key: value for key, value in schema.items() if value != []}
