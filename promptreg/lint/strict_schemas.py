"""Rules on a schema that is sent as strict."""

from collections.abc import Iterator
from typing import Any

from promptreg.checks.json_schema import declared_types, json_pointer, subschemas
from promptreg.lint.scope import warning
from promptreg.parsing.field_types import Json
from promptreg.parsing.findings import Fault, Place, Pointer
from promptreg.replies.providers import NOT_IN_OPENAI_STRICT_SCHEMAS

_GIVES_A_TYPE = {"type", "$ref", "anyOf"}


def strict_faults(schema: Any, place: Place, *, openai: bool) -> Iterator[Fault]:
    if openai and not (isinstance(schema, dict) and schema.get("type") == "object"):
        remedy = "Put the reply in a property of an object."
        yield Fault("strict-schema", place, "strict output needs an object at the root", remedy)
    for pointer, part in subschemas(schema):
        if "object" in declared_types(part) or "properties" in part:
            yield from _open_object(part, pointer, place, openai=openai)
        for at, what, remedy in _refused_by_openai(part, pointer, place) if openai else ():
            message = f"OpenAI's strict output refuses {what}"
            yield warning("provider-unsupported", at, message, remedy)


def _open_object(part: Json, pointer: Pointer, root: Place, *, openai: bool) -> Iterator[Fault]:
    problems, remedies = [], []
    optional = [name for name in part.get("properties", {}) if name not in part.get("required", ())]
    if openai and optional:
        problems.append(f"`{'`, `'.join(optional)}` is not required")
        remedies.append("list every property in `required` (a union with null is optional)")
    if part.get("additionalProperties") is not False:
        problems.append("`additionalProperties: false` is missing")
        remedies.append('add "additionalProperties": false')
    if problems:
        message = f"strict output refuses {json_pointer(pointer)}: {' and '.join(problems)}"
        remedy = f"There, {', and '.join(remedies)}."
        yield Fault("strict-schema", root.child(*pointer), message, remedy)


def _refused_by_openai(
    part: Json, pointer: Pointer, root: Place
) -> Iterator[tuple[Place, str, str]]:
    """Each with its place and its remedy."""
    here = root.child(*pointer)
    keywords = sorted(part.keys() & NOT_IN_OPENAI_STRICT_SCHEMAS)
    for keyword in keywords:
        remedy = "Use `anyOf` or plain properties, or `structured_output: schema`."
        yield here.key(keyword), f"`{keyword}`", remedy
    if "$ref" in part and (others := [name for name in part if name != "$ref"]):
        remedy = "Leave `$ref` alone there, and move the rest to the part that it points at."
        yield here.key(others[0]), f"`{'`, `'.join(others)}` beside `$ref`", remedy
    if "array" in declared_types(part) and "items" not in part:
        remedy = 'Add "items": {"type": "string"} or the like.'
        yield here, f"{json_pointer(pointer)}: an array with no `items`", remedy
    untyped = [(*pointer, *steps) for steps in _boolean_parts(part)]
    # The root, and a part that is made of a refused keyword, have been reported already.
    if pointer and not keywords and not part.keys() & _GIVES_A_TYPE:
        untyped.append(pointer)
    for each in untyped:
        remedy = "Give it a `type`, a `$ref` or `anyOf`."
        yield root.child(*each), f"{json_pointer(each)}: it has no type", remedy


def _boolean_parts(part: Json) -> Iterator[Pointer]:
    """`true` and `false` are schemas too, and have no type."""
    if isinstance(part.get("items"), bool):
        yield ("items",)
    for keyword in ("properties", "anyOf", "$defs", "definitions"):
        inner = part.get(keyword)
        members = dict(enumerate(inner)) if isinstance(inner, list) else inner
        if isinstance(members, dict):
            yield from ((keyword, key) for key, each in members.items() if isinstance(each, bool))
