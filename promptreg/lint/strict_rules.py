"""What providers refuse in a schema that is sent to them: a strict one, or a tool's parameters."""

import re
from collections.abc import Iterator
from typing import Any

from promptreg.checks.json_schema import declared_types, json_pointer, subschemas
from promptreg.lint.scope import warning
from promptreg.parsing.field_types import Json
from promptreg.parsing.findings import Fault, Place, Pointer
from promptreg.replies.messages import Tool
from promptreg.replies.providers import (
    NOT_IN_OPENAI_STRICT_SCHEMAS,
    OPENAI_LARGEST_STRICT_SCHEMA,
    OPENAI_STRICT_FORMATS,
    Provider,
    SchemaSize,
    provider_at,
)
from promptreg.replies.settings import Settings
from promptreg.wording import quote

_GIVES_A_TYPE = {"type", "$ref", "anyOf"}
_ADD_ITEMS = 'Add "items": {"type": "string"} or the like.'
_INTO_A_PROPERTY = "Move it into a property."
_LEAVE_TO_A_CHECK = "Remove it and leave that to a check, or do not send the schema as strict."
# In a pattern, an escaped character or a class, in which brackets are only text.
_LITERAL = re.compile(r"\\.|\[(?:\\.|[^]\\])*+\]")


def tool_faults(tool: Tool, schema: Json, place: Place, settings: Settings) -> Iterator[Fault]:
    """Reports what the provider refuses in any tool, apart from what `strict_faults` does."""
    provider, strict = provider_at(settings.endpoint), (tool.function or {}).get("strict")
    is_held = provider.openai_rules and strict is True
    told = NOT_IN_OPENAI_STRICT_SCHEMAS | {"anyOf"} if is_held else ()
    for keyword in provider.not_at_tool_root:
        if keyword in schema and keyword not in told:
            message = f"{settings.endpoint} refuses `{keyword}` at the root of a tool's parameters"
            yield warning("provider-unsupported", place.key(keyword), message, _INTO_A_PROPERTY)
    if is_held or not provider.openai_rules:
        return
    for pointer, part in subschemas(schema):
        if _lacks_items(part):
            message = (
                f"{settings.endpoint} refuses {json_pointer(pointer)}: an array with no `items`"
            )
            yield warning("provider-unsupported", place.child(*pointer), message, _ADD_ITEMS)
    optional = [name for _, part in subschemas(schema) for name in _optional(part)]
    if optional and settings.api == "responses" and "function" in tool.written and strict is None:
        message = (
            f"the responses API makes `{tool.name}` strict, unlike the chat API, so the model "
            f"must always give `{optional[0]}`"
        )
        remedy = 'Add "strict": false to the function.'
        yield warning("provider-unsupported", tool.function_place, message, remedy)


def _lacks_items(part: Json) -> bool:
    return "array" in declared_types(part) and "items" not in part


def _optional(part: Json) -> list[str]:
    required = part.get("required")
    listed = required if isinstance(required, list) else ()
    return [name for name in part.get("properties", {}) if name not in listed]


def strict_faults(schema: Any, place: Place, provider: Provider) -> Iterator[Fault]:
    openai = provider.openai_rules
    if openai and not (isinstance(schema, dict) and schema.get("type") == "object"):
        remedy = "Put the reply in a property of an object."
        yield Fault("strict-schema", place, "strict output needs an object at the root", remedy)
    elif openai and "anyOf" in schema:
        message = "OpenAI's strict output refuses `anyOf` at the root"
        yield warning("provider-unsupported", place.key("anyOf"), message, _INTO_A_PROPERTY)
    sizes = zip(SchemaSize._fields, _size(schema), OPENAI_LARGEST_STRICT_SCHEMA, strict=True)
    for name, size, most in sizes if openai else ():
        if size > most:
            message = f"OpenAI's strict output refuses {size:,} {name.replace('_', ' ')}"
            remedy = f"Keep to {most:,}, or do not send it as strict."
            yield warning("provider-unsupported", place, message, remedy)
    for pointer, part in subschemas(schema):
        is_object = "object" in declared_types(part) or "properties" in part
        if is_object and not provider.takes_open_objects:
            yield from _open_object(part, pointer, place, openai=openai)
        for at, what, remedy in _refused_by_openai(part, pointer, place) if openai else ():
            message = f"OpenAI's strict output refuses {what}"
            yield warning("provider-unsupported", at, message, remedy)


def _open_object(part: Json, pointer: Pointer, root: Place, *, openai: bool) -> Iterator[Fault]:
    problems, remedies = [], []
    if openai and (optional := _optional(part)):
        problems.append(f"`{'`, `'.join(optional)}` is not required")
        remedies.append("list every property in `required` (a union with null is optional)")
    others = part.get("additionalProperties")
    if others and isinstance(others, dict) and not part.get("properties"):
        problems.append("it is a mapping with free keys")  # once closed, it could only be empty
        remedies.append("use an array of objects with a key and a value")
    elif others is not False:
        problems.append("`additionalProperties: false` is missing")
        remedies.append('add "additionalProperties": false')
    if problems:
        message = f"strict output refuses {json_pointer(pointer)}: {' and '.join(problems)}"
        remedy = f"There, {', and '.join(remedies)}."
        yield Fault("strict-schema", root.child(*pointer), message, remedy)


def _refused_by_openai(
    part: Json, pointer: Pointer, root: Place
) -> Iterator[tuple[Place, str, str]]:
    """Yields what OpenAI's strict output refuses in this part, each with its place and remedy."""
    here = root.child(*pointer)
    keywords = sorted(part.keys() & NOT_IN_OPENAI_STRICT_SCHEMAS)
    for keyword in keywords:
        remedy = "Use `anyOf` or plain properties, or `structured_output: schema`."
        if keyword in ("uniqueItems", "propertyNames"):
            remedy = _LEAVE_TO_A_CHECK
        yield here.key(keyword), f"`{keyword}`", remedy
    if "string" in declared_types(part) and part.get("format") not in (
        None,
        *OPENAI_STRICT_FORMATS,
    ):
        yield here.child("format"), f"the format {quote(part['format'])}", _LEAVE_TO_A_CHECK
    if re.search(r"\(\?<?[=!]", _LITERAL.sub("x", part.get("pattern", ""))):
        yield here.child("pattern"), "a pattern that looks ahead or behind", _LEAVE_TO_A_CHECK
    if "$ref" in part and (others := [name for name in part if name != "$ref"]):
        remedy = "Leave `$ref` alone there, and move the rest to the part that it points at."
        yield here.key(others[0]), f"`{'`, `'.join(others)}` beside `$ref`", remedy
    if _lacks_items(part):
        yield here, f"{json_pointer(pointer)}: an array with no `items`", _ADD_ITEMS
    untyped = [(*pointer, *steps) for steps in _boolean_parts(part)]
    # The root, and a part that is made of a refused keyword, have been reported already.
    if (
        pointer
        and not keywords
        and pointer[-1] != "propertyNames"
        and not part.keys() & _GIVES_A_TYPE
    ):
        untyped.append(pointer)
    for each in untyped:
        remedy = "Give it a `type`, a `$ref` or `anyOf`."
        yield root.child(*each), f"{json_pointer(each)}: it has no type", remedy


def _boolean_parts(part: Json) -> Iterator[Pointer]:
    """Yields the parts that are `true` or `false`, which are schemas too, and have no type."""
    if isinstance(part.get("items"), bool):
        yield ("items",)
    for keyword in ("properties", "anyOf", "$defs", "definitions"):
        inner = part.get(keyword)
        members = dict(enumerate(inner)) if isinstance(inner, list) else inner
        if isinstance(members, dict):
            yield from ((keyword, key) for key, each in members.items() if isinstance(each, bool))


def _size(schema: Any) -> SchemaSize:
    """Measures a schema. Whether arrays and `$ref` add a level is not known, so they add none."""
    parts = dict(subschemas(schema))
    objects = {pointer for pointer, part in parts.items() if "properties" in part}
    enums = [part["enum"] for part in parts.values() if "enum" in part]
    properties = [name for pointer in objects for name in parts[pointer]["properties"]]
    texts = [*properties, *(value for each in enums for value in each)]
    texts += (part.get("const") for part in parts.values())

    def length(values: list[Any]) -> int:
        return sum(len(each) for each in values if isinstance(each, str))

    levels = (sum(each[:n] in objects for n in range(len(each) + 1)) for each in objects)
    return SchemaSize(
        max(levels, default=0),
        len(properties),
        sum(map(len, enums)),
        length(texts),
        max((length(each) for each in enums if len(each) > 250), default=0),
    )
