"""Reads a JSON Schema as a list of shapes, each of one type, with no `$ref` or union left in it.

Two spellings of one schema give the same shapes. A keyword of the wrong type is passed over, since
the base was never linted. A shape's fields are read only when asked for, so a schema may recur.
"""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import field
from functools import cached_property
from typing import Any

from referencing import Registry
from referencing.jsonschema import DRAFT202012, specification_with

from promptreg.checks import patterns
from promptreg.checks.json_schema import PYTHON_TYPES, declared_types, dialect_of
from promptreg.checks.json_values import is_number
from promptreg.frozen import frozen
from promptreg.parsing.findings import Pointer

KINDS = ("object", "array", "string", "number", "boolean", "null")
_MOST_STEPS, _MOST_SHAPES = 1_000_000, 5_000
_LINKS = {"$ref", "allOf", "anyOf", "oneOf"}
_SIZES = {"string": "Length", "array": "Items", "object": "Properties"}
# A limit, and whether the limit itself is barred. An upper one is negated, so greater is tighter.
Bound = tuple[float, bool]


class TooInvolved(Exception):
    """The schema's unions multiply into more shapes than can be compared."""


class Document:
    """A whole schema, within which references are followed."""

    def __init__(self, body: Any) -> None:
        if isinstance(body, dict):
            body = {k: v for k, v in body.items() if k not in ("$id", "id") or isinstance(v, str)}
        self.keywords = dialect_of(body).VALIDATORS
        declared = body.get("$schema") if isinstance(body, dict) else ""
        self.specification = specification_with(str(declared), default=DRAFT202012)
        self.pointers = dict(_pointers(body, ()))
        self.known: dict[tuple[Part, ...], list[Shape]] = {}
        self.steps = 0
        resolver = Registry().resolver_with_root(self.specification.create_resource(body))
        self.root = Part(self, (), body, resolver)

    def step(self, count: int = 1) -> None:
        self.steps += count
        if self.steps > _MOST_STEPS:
            raise TooInvolved


def _pointers(value: Any, pointer: Pointer) -> Iterator[tuple[int, Pointer]]:
    if isinstance(value, dict | list):
        yield id(value), pointer
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _pointers(item, (*pointer, step))


@frozen
class Part:
    """One schema within a document."""

    document: Document
    pointer: Pointer
    written: Any = field(compare=False)
    resolver: Any = field(compare=False)

    def has(self, keyword: str) -> bool:
        return isinstance(self.written, dict) and keyword in self.written

    def get(self, keyword: str, kind: type) -> Any:
        """Returns the keyword's value if it is of this type, and else an empty one."""
        found = self.written[keyword] if self.has(keyword) else None
        return found if isinstance(found, kind) else kind()

    def below(self, *steps: str | int) -> "Part":
        written, resolver = self.written, self.resolver
        for step in steps:
            written = written[step]
        with suppress(AttributeError, TypeError, ValueError):  # its `$id` is no URL
            resolver = resolver.in_subresource(self.document.specification.create_resource(written))
        return Part(self.document, (*self.pointer, *steps), written, resolver)

    def each(self, keyword: str) -> list["Part"]:
        return [self.below(keyword, number) for number in range(len(self.get(keyword, list)))]

    def under(self, keyword: str) -> list["Part"]:
        return [self.below(keyword)] if self.has(keyword) else []

    def referred(self) -> Iterator["Part"]:
        for keyword in filter(self.has, ("$ref", "$dynamicRef", "$recursiveRef")):
            try:
                found = self.resolver.lookup(self.written[keyword])
            except ImportError:
                raise
            except Exception:  # the linter reports a reference that leads nowhere
                continue
            pointer = self.document.pointers.get(id(found.contents), (*self.pointer, keyword))
            yield Part(self.document, pointer, found.contents, found.resolver)

    @property
    def tuple_keywords(self) -> tuple[str, str]:
        """Returns the keywords for an array's first items, and for the rest."""
        if isinstance(self.get("items", object), list):
            return "items", "additionalItems"
        return "prefixItems" if "prefixItems" in self.document.keywords else "", "items"


@frozen
class Shape:
    """The values of one type that fit all of `parts`."""

    kind: str
    parts: tuple[Part, ...] = ()
    # The only values that it takes, as JSON.
    values: frozenset[str] | None = None

    @cached_property
    def required(self) -> frozenset[str]:
        names = (name for part in self.parts for name in part.get("required", list))
        return frozenset(name for name in names if isinstance(name, str))

    @cached_property
    def fields(self) -> dict[str, list["Shape"]]:
        """Returns the shapes of each field that an object names, and may have."""
        names = [name for part in self.parts for name in part.get("properties", dict)]
        found = {name: self.field(name) for name in (*names, *sorted(self.required))}
        return {name: shapes for name, shapes in found.items() if shapes}

    @property
    def patterns(self) -> list[str]:
        return [each for part in self.parts for each in part.get("patternProperties", dict)]

    def field(self, name: str | None = None, pattern: str | None = None) -> list["Shape"]:
        """Returns the shapes of a field, of those that fit a pattern, or else of all others."""
        found: list[Part] = []
        for part in self.parts:
            named = name is not None and name in part.get("properties", dict)
            own = [part.below("properties", str(name))] if named else []
            for each in part.get("patternProperties", dict):
                if each == pattern or (
                    name is not None and patterns.search(each, name) is not None
                ):
                    own.append(part.below("patternProperties", each))
            found += own or part.under("additionalProperties")
        return shapes_of(found or self.under("unevaluatedProperties"))

    @property
    def tuple_length(self) -> int:
        return max((len(part.get(part.tuple_keywords[0], list)) for part in self.parts), default=0)

    def item(self, index: int) -> list["Shape"]:
        found: list[Part] = []
        for part in self.parts:
            first, rest = part.tuple_keywords
            found += part.each(first)[index : index + 1] or part.under(rest)
        fits = index < -self.bounds[1][0]
        return shapes_of(found or self.under("unevaluatedItems")) if fits else []

    def under(self, keyword: str) -> list[Part]:
        return [each for part in self.parts for each in part.under(keyword)]

    @cached_property
    def bounds(self) -> tuple[Bound, Bound]:
        """Returns the lower and the upper bound of a number, or of the size of anything else."""
        return self._bound("min", 1), self._bound("max", -1)

    def _bound(self, side: str, sign: int) -> Bound:
        size = _SIZES.get(self.kind)
        found: list[Bound] = [(0 if size and sign > 0 else -math.inf, False)]
        for part in self.parts:
            plain = part.get(side + (size or "imum"), object)
            barred = None if size else part.get(f"exclusive{side.title()}imum", object)
            found += [(sign * plain, barred is True)] if is_number(plain) else []
            found += [(sign * barred, True)] if barred is not None and is_number(barred) else []
            first, rest = part.tuple_keywords
            if self.kind == "array" and sign < 0 and part.get(rest, object) is False:
                found.append((-len(part.get(first, list)), False))
        if self.values and (size or self.kind in ("number", "integer")):
            values = map(json.loads, self.values)
            found.append((min(sign * (len(each) if size else each) for each in values), False))
        limit, is_barred = max(found)
        if self.kind == "integer" and limit != -math.inf:
            return math.floor(limit) + 1 if is_barred else math.ceil(limit), False
        return limit, is_barred

    @property
    def is_whole(self) -> bool:
        if self.kind == "number" and self.values:
            return all(_is_of(each, "integer") for each in self.values)
        return self.kind == "integer"

    @property
    def is_possible(self) -> bool:
        return self.kind != "object" or self.required <= self.fields.keys()


def shapes_of(parts: Sequence[Part]) -> list[Shape]:
    """Returns the shapes of the values that fit all of these parts."""
    shapes = [Shape(kind) for kind in KINDS if kind != "boolean"]
    shapes.append(Shape("boolean", values=frozenset(("true", "false"))))
    if not parts:
        return shapes
    known, key = parts[0].document.known, tuple(parts)
    if key not in known:
        for part in parts:
            shapes = _narrowed(shapes, part, ())
        known[key] = shapes
    return known[key]


def _narrowed(shapes: list[Shape], part: Part, within: tuple[Part, ...]) -> list[Shape]:
    """Returns what is left of `shapes` under `part`. `oneOf` is read as `anyOf`."""
    if part.written is False or part in within or not shapes:
        return []
    part.document.step(len(shapes))
    within = (*within, part)
    # Up to draft 7, which has `dependencies`, all that stands beside a `$ref` is ignored.
    alone = part.has("$ref") and "dependencies" in part.document.keywords
    # This is OpenAPI's spelling, which some providers honour.
    nulls = [each for each in shapes if each.kind == "null" and part.get("nullable", bool)]
    # A part that only leads to others is left out, so that a definition is always one shape.
    own = part.written.keys() & part.document.keywords if isinstance(part.written, dict) else set()
    if not (alone or (own and own <= _LINKS)):
        shapes = [new for shape in shapes for new in _with(shape, part)]
    for other in (*part.referred(), *(() if alone else part.each("allOf"))):
        shapes = _narrowed(shapes, other, within)
    for choices in () if alone else filter(None, map(part.each, ("anyOf", "oneOf"))):
        shapes = [new for choice in choices for new in _narrowed(shapes, choice, within)]
    if len(shapes) > _MOST_SHAPES:
        raise TooInvolved
    return list(dict.fromkeys(shapes + nulls))


def _with(shape: Shape, part: Part) -> Iterator[Shape]:
    kind, values = shape.kind, shape.values
    types = declared_types(part.written) if part.has("type") else []
    if types and all(isinstance(each, str) and each in PYTHON_TYPES for each in types):
        if kind == "number" and kind not in types:
            kind = "integer"
        if kind not in types and not (kind == "integer" and "number" in types):
            return
    barred = part.get("not", object)  # zod writes an optional value with an empty one
    if barred in (True, {}, {"type": kind}):
        return
    listed = [part.get("enum", list)] if part.has("enum") else []
    if part.has("const") and "const" in part.document.keywords:
        listed.append([part.written["const"]])
    for each in map(_as_json, listed):
        values = each if values is None else values & each
    if values is not None:
        values = frozenset(each for each in values if _is_of(each, kind))
    if values is None or values:
        yield Shape(kind, tuple(dict.fromkeys((*shape.parts, part))), values)


def _as_json(values: Iterable[Any]) -> frozenset[str]:
    plain = (
        int(each) if isinstance(each, float) and each.is_integer() else each for each in values
    )
    return frozenset(json.dumps(each, sort_keys=True, ensure_ascii=False) for each in plain)


def _is_of(text: str, kind: str) -> bool:
    return type(json.loads(text)) in PYTHON_TYPES[kind]
