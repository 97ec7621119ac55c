"""Rules on a JSON Schema by itself: schema.json, a tool's parameters or a `schema` check."""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any
from urllib.parse import urljoin

from jsonschema import Draft7Validator, Draft202012Validator
from jsonschema.exceptions import best_match
from jsonschema_specifications import REGISTRY as METASCHEMAS
from referencing import Registry, Resource
from referencing.jsonschema import DRAFT202012, specification_with

from promptreg.checks.json_schema import (
    CHECKER,
    PYTHON_TYPES,
    dialect_of,
    json_pointer,
    subschemas,
)
from promptreg.checks.outcome import CheckError
from promptreg.checks.patterns import compile_pattern
from promptreg.lint.scope import warning
from promptreg.parsing.field_types import Json
from promptreg.parsing.findings import Fault, Level, Place, Pointer
from promptreg.wording import did_you_mean, nearest, quote, shorten

_BOUNDS = {
    "number": ("minimum", "maximum"),
    "integer": ("minimum", "maximum"),
    "string": ("minLength", "maxLength"),
    "array": ("minItems", "maxItems"),
    "object": ("minProperties", "maxProperties"),
}
_COMBINATORS = {"allOf", "anyOf", "oneOf", "$ref", "if", "then", "else", "not", "dependentSchemas"}
_CONSTRAINTS = {*Draft202012Validator.VALIDATORS, *Draft7Validator.VALIDATORS, "$recursiveRef"}
_KEYWORDS = _CONSTRAINTS | {
    "$schema",
    "$id",
    "id",
    "$anchor",
    "$dynamicAnchor",
    "$recursiveAnchor",
    "$comment",
    "$defs",
    "$vocabulary",
    "definitions",
    "title",
    "description",
    "default",
    "examples",
    "example",
    "deprecated",
    "readOnly",
    "writeOnly",
    "then",
    "else",
    "minContains",
    "maxContains",
    "contentEncoding",
    "contentMediaType",
    "contentSchema",
    "enumNames",
    "propertyOrdering",
}


def has_type(value: Any, name: str) -> bool:
    if isinstance(value, bool):
        return name == "boolean"
    is_whole = name == "integer" and isinstance(value, float) and value.is_integer()
    return is_whole or isinstance(value, PYTHON_TYPES[name])


def schema_faults(schema: Any, place: Place, *, must_constrain: bool) -> list[Fault]:
    if invalid := list(_against_metaschema(schema, place)):
        return invalid
    if must_constrain and isinstance(schema, dict) and schema and not schema.keys() & _CONSTRAINTS:
        remedy = 'Write a JSON Schema, not an example: {"type": "object", "properties": ...}.'
        return [Fault("schema-vacuous", place, "this schema accepts any JSON value", remedy)]
    return [
        *_bad_references(schema, place),
        *_bad_patterns(schema, place),
        *_unknown_keywords(schema, place, must_constrain),
        *_misplaced_bounds(schema, place),
        *_unknown_formats(schema, place),
        *_unsatisfiable(schema, place),
        *_undescribed(schema, place),
    ]


def _unsatisfiable(part: Any, place: Place) -> Iterator[Fault]:
    """Reports what no reply can fit. It follows only required properties of a fixed type."""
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


@cache
def _joined_metaschema() -> Any:
    """Returns a validator for the metaschema of 2020-12, with its vocabularies in one object.

    jsonschema would look up each of the seven for every part of a schema, which is slow.
    """
    top: Any = Draft202012Validator.META_SCHEMA
    parts = [top, *(METASCHEMAS.contents(urljoin(top["$id"], e["$ref"])) for e in top["allOf"])]
    joined = {"type": top["type"]} | {
        keyword: {name: rule for part in parts for name, rule in part.get(keyword, {}).items()}
        for keyword in ("properties", "$defs")
    }
    text = json.dumps(joined).replace('"$dynamicRef": "#meta"', '"$ref": "#"')
    return Draft202012Validator(json.loads(re.sub(r'"meta/\w+#', '"#', text)), registry=Registry())


def _against_metaschema(schema: Any, place: Place) -> Iterator[Fault]:
    dialect = dialect_of(schema)
    seen = set()
    try:
        if dialect is Draft202012Validator and _joined_metaschema().is_valid(schema):
            return
        errors = list(dialect(dialect.META_SCHEMA, registry=Registry()).iter_errors(schema))
    except RecursionError:
        yield Fault("schema-invalid", place, "the schema is nested too deeply", "Flatten it.")
        return
    for error in (best_match([error]) for error in errors):
        pointer = tuple(error.absolute_path)
        if pointer in seen:
            continue
        seen.add(pointer)
        message = f"not a valid schema at {json_pointer(pointer)}: {shorten(error.message, 120)}"
        remedy = "Correct it; json-schema.org describes each keyword."
        if (
            "type" in pointer[-2:]
            and isinstance(error.instance, str)
            and "properties" not in pointer[-2:]
        ):
            message = f"{quote(error.instance)} is not a type"
            remedy = did_you_mean(
                error.instance, PYTHON_TYPES, f"The types are {', '.join(PYTHON_TYPES)}."
            )
        yield Fault("schema-invalid", place.child(*pointer), message, remedy)


def _bad_references(schema: Any, place: Place) -> Iterator[Fault]:
    if '"$ref"' not in json.dumps(schema):
        return
    specification = specification_with(str(schema.get("$schema", "")), default=DRAFT202012)
    resolvers: dict[Pointer, Any] = {}
    for pointer, part in subschemas(schema):
        reference = part.get("$ref")
        try:
            resource: Resource[Any] = specification.create_resource(part)
            outer = next(
                (resolvers[pointer[:-n]] for n in (1, 2) if pointer[:-n] in resolvers), None
            )
            resolvers[pointer] = (
                outer.in_subresource(resource)
                if outer
                else METASCHEMAS.resolver_with_root(resource)
            )
            if reference is not None:
                resolvers[pointer].lookup(reference)
        except ImportError:
            raise
        except Exception:  # referencing leaks built-in errors on odd pointers and URLs
            remedy = "Point it at something under $defs."
            if not str(reference).startswith("#"):
                remedy = "promptreg reads no other file or URL: copy that schema under $defs."
            message = f"$ref {quote(reference)} leads nowhere in this schema"
            yield Fault("schema-invalid", place.child(*pointer, "$ref"), message, remedy)


def _bad_patterns(schema: Any, place: Place) -> Iterator[Fault]:
    for pointer, part in subschemas(schema):
        written = {"pattern": [part["pattern"]] if "pattern" in part else []}
        written["patternProperties"] = part.get("patternProperties", [])
        for keyword, patterns in written.items():
            try:
                for pattern in patterns:
                    compile_pattern(pattern)
            except (CheckError, TypeError) as error:
                yield Fault(
                    "schema-invalid", place.child(*pointer, keyword), str(error), "Correct it."
                )


def _unknown_keywords(schema: Any, place: Place, must_constrain: bool) -> Iterator[Fault]:
    for pointer, part in subschemas(schema):
        here = place.child(*pointer)
        for keyword in (name for name in part if name not in _KEYWORDS and name[:2] != "x-"):
            if keyword == "nullable":
                remedy = 'Write "type": ["string", "null"] or the like.'
            elif meant := nearest(keyword, _KEYWORDS, 0.8):
                remedy = f"Did you mean `{meant}`?"
            else:
                continue
            message = f"`{keyword}` is no JSON Schema keyword, so it checks nothing"
            # A `note` is no misspelled `not`.
            disarms = must_constrain and nearest(keyword, _CONSTRAINTS - {"not", "if"}, 0.85)
            level: Level = "error" if disarms else "warning"
            yield Fault("schema-keyword-typo", here.key(keyword), message, remedy, level)


def _misplaced_bounds(schema: Any, place: Place) -> Iterator[Fault]:
    """Reports a bound of another type's, such as `minLength` on an array, unless it has its own."""
    for pointer, part in subschemas(schema):
        kinds = part["type"] if isinstance(part.get("type"), list) else [part.get("type")]
        own = [_BOUNDS[kind] for kind in kinds if isinstance(kind, str) and kind in _BOUNDS]
        for pair in (each for each in dict.fromkeys(_BOUNDS.values()) if own and each not in own):
            for keyword, meant in zip(pair, own[0], strict=True):
                if keyword in part and meant not in part:
                    message = f"`{keyword}` does not apply to this type, so it checks nothing"
                    at = place.child(*pointer).key(keyword)
                    yield warning("schema-keyword-typo", at, message, f"Did you mean `{meant}`?")


def _unknown_formats(schema: Any, place: Place) -> Iterator[Fault]:
    for pointer, part in subschemas(schema):
        name = part.get("format")
        if isinstance(name, str) and name not in CHECKER.checkers:
            message = f"the format {quote(name)} is not enforced, so it checks nothing"
            remedy = did_you_mean(name, CHECKER.checkers, "Use `pattern` or bounds, or remove it.")
            yield warning("schema-format", place.child(*pointer, "format"), message, remedy)
