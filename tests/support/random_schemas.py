"""Random JSON Schemas, replies that may fit them, edits, and rewrites that keep their meaning."""

import copy

from promptreg.checks.json_schema import subschemas

NAMES = ("a", "b", "c", "d")
SCALARS = {
    "string": ["", "x", "xyz"],
    "integer": [0, 1, 7],
    "number": [0.5, 7],
    "boolean": [True, False],
    "null": [None],
}
VALUES = [value for values in SCALARS.values() for value in values]
ANYTHING = [*VALUES, [], ["x"], {}, {"a": 1}]


def random_schema(rng):
    """`Node` may refer to itself."""
    return _record(rng, 2) | {"$defs": {"Node": _record(rng, 1), "Leaf": _scalar(rng)}}


def _scalar(rng):
    kind = rng.choice(list(SCALARS))
    return rng.choice(
        [
            {"type": kind},
            {"type": kind},
            {"type": rng.sample(list(SCALARS), 2)},
            {"const": rng.choice(VALUES)},
            {"enum": rng.sample(["x", "xyz", 7, 0.5, True, None], 2)},
            {"type": "string", "maxLength": 2},
            {"type": "integer", "minimum": 1},
        ]
    )


def _record(rng, depth, **tags):
    fields = {name: _part(rng, depth) for name in rng.sample(NAMES, rng.randint(1, 3))}
    required = [name for name in fields if rng.random() < 0.75 and not _recurs(fields[name])]
    record = {"type": "object", "properties": fields | tags, "required": [*required, *tags]}
    rest = [{"additionalProperties": each} for each in (False, _scalar(rng))]
    return record | rng.choice([{}, {}, *rest, {"patternProperties": {"^z": _scalar(rng)}}])


def _recurs(part):
    return part == {"$ref": "#/$defs/Node"}


def _part(rng, depth):
    def inner():
        return _part(rng, depth - 1)

    flat = [lambda: _scalar(rng)] * 3 + [
        lambda: {"$ref": f"#/$defs/{rng.choice(['Node', 'Leaf'])}"}
    ]
    nested = [
        lambda: _record(rng, depth - 1),
        lambda: {"type": "array", "items": inner()},
        lambda: {"type": "array", "prefixItems": [inner(), inner()], "minItems": 2},
        lambda: {"anyOf": [inner(), inner()]},
        lambda: {"oneOf": [_record(rng, depth - 1, kind={"const": tag}) for tag in "pq"]},
    ]
    return rng.choice(flat + nested * (depth > 0))()


def _parts(schema):
    return [part for pointer, part in subschemas(schema) if pointer]


def edited(schema, rng):
    """Returns the schema with one edit, which may or may not matter."""
    schema = copy.deepcopy(schema)
    part = rng.choice([schema, *_parts(schema)])
    keyword = rng.choice([each for each in part if each != "$defs"] or [None])
    value, roll = part.get(keyword), rng.random()
    if roll < 0.3 and part is not schema:
        other = _part(rng, 1)
        # jsonschema never ends on a definition that is made of itself.
        other = _scalar(rng) if any("$ref" in each for _, each in subschemas(other)) else other
        _become(part, rng.choice([other, {"anyOf": [dict(part), other]}]))
    elif roll < 0.45:
        part.pop(keyword, None)
    elif isinstance(value, list) and value[1:]:
        del value[rng.randrange(len(value))]
    elif keyword == "properties":
        name = rng.choice(list(value) or NAMES)
        value[rng.choice(NAMES)] = value.pop(name, {})
    elif keyword == "type":
        part["type"] = rng.choice([rng.choice(list(SCALARS)), sorted({*_types(part), "null"})])
    return schema


def _types(part):
    return part["type"] if isinstance(part["type"], list) else [part["type"]]


def _become(part, other):
    part.clear()
    part.update(other)


def random_reply(root, rng, part=None, depth=0):
    """Returns a value that often fits. Only jsonschema says whether it does."""
    part = root if part is None else part
    if not isinstance(part, dict) or depth > 8 or rng.random() < 0.02:
        return rng.choice(ANYTHING)

    def inner(each):
        return random_reply(root, rng, each, depth + 1)

    if "$ref" in part:
        return inner(root["$defs"][part["$ref"].rpartition("/")[2]])
    if members := part.get("anyOf") or part.get("oneOf") or part.get("allOf"):
        return inner(rng.choice(members))
    if "const" in part or "enum" in part:
        return rng.choice(part.get("enum") or [part["const"]])
    kind = rng.choice(_types(part)) if "type" in part else None
    if kind == "object":
        fields, required = part.get("properties", {}), part.get("required", [])
        names = [*required, *(name for name in fields if rng.random() < 0.5)]
        return {name: inner(fields.get(name, True)) for name in dict.fromkeys(names)}
    if kind == "array":
        items = part.get("prefixItems", [part.get("items", True)])
        return [inner(each) for each in items][: rng.choice([0, 1, 2, 2, 2])]
    return rng.choice(SCALARS.get(kind, ANYTHING))


def respelled(schema, rng):
    """Returns the schema with one part written in another way."""
    schema = copy.deepcopy(schema)
    definitions = schema.pop("$defs")
    part = rng.choice([schema, *_parts(schema), *_parts({"$defs": definitions})])
    _become(part, rng.choice(list(_spellings(copy.deepcopy(part), definitions, rng))))
    if "later" in definitions:
        name, later = f"Part{len(definitions)}", definitions.pop("later")
        if part == {"$ref": "later"}:
            definitions[name], part["$ref"] = later, f"#/$defs/{name}"
    return schema | {"$defs": definitions}


def _spellings(part, definitions, rng):
    def shuffled(items):
        return rng.sample(list(items), len(items))

    def without(*keywords):
        return {key: value for key, value in part.items() if key not in keywords}

    definitions["later"] = part
    yield {"$ref": "later"}
    yield {rng.choice(["allOf", "anyOf", "oneOf"]): [part], "description": "Wrapped."}
    yield {key: part[key] for key in shuffled(part)} | {"title": "Reordered"}
    for keyword in sorted(part.keys() & {"anyOf", "oneOf", "allOf", "required", "enum"}):
        yield part | {keyword: shuffled(part[keyword])}
    if "$ref" in part:
        inlined = copy.deepcopy(definitions[part["$ref"].rpartition("/")[2]])
        yield {"allOf": [inlined, without("$ref")]} if without("$ref") else inlined
    if "type" in part:
        yield {"anyOf": [part | {"type": kind} for kind in _types(part)]}
        yield part | {"type": shuffled(_types(part))}
        yield {"allOf": [without("type"), {"type": part["type"]}]}
    if "const" in part:
        yield without("const") | {"enum": [part["const"]]}
    if "enum" in part:
        yield {"anyOf": [without("enum") | {"const": value} for value in part["enum"]]}
    if "required" in part:
        yield {"allOf": [without("required"), *({"required": [e]} for e in part["required"])]}
    if "properties" in part and "additionalProperties" not in part:
        pieces = ({"properties": {name: each}} for name, each in part["properties"].items())
        yield {"allOf": [without("properties"), *pieces]}
