"""The quick yes never accepts what jsonschema would refuse."""

import random

import pytest
from jsonschema import Draft7Validator, Draft202012Validator

from promptreg.checks.plain_schema import fits, is_plain

SCALARS = [None, True, False, 0, 1, -1, 1.0, 2.5, 10**30, "", "a", "ab", "😀"]
TYPES = ["object", "array", "string", "number", "integer", "boolean", "null"]


def any_value(chance, depth=2):
    shape = chance.choice(["scalar", "scalar", "list", "object"]) if depth else "scalar"
    if shape == "scalar":
        return chance.choice(SCALARS)
    items = [any_value(chance, depth - 1) for _ in range(chance.randrange(3))]
    return items if shape == "list" else dict(zip(chance.sample("abc", 3), items, strict=False))


def any_schema(chance, depth=2):
    """One keyword in ten has a value of any shape."""
    if not depth or chance.random() < 0.1:
        return chance.choice([True, False, {}, {"type": chance.choice(TYPES)}])
    inner = [any_schema(chance, depth - 1) for _ in range(2)]
    keywords = {
        "type": chance.choice([chance.choice(TYPES), chance.sample(TYPES, 3)]),
        "properties": dict(zip("ab", inner, strict=True)),
        "additionalProperties": inner[0],
        "items": inner[1],
        "anyOf": inner,
        "required": chance.sample("abc", 1),
        "enum": ["a", ""],
        "format": "date",
        "title": "A title",
        "default": 1,
        "const": "a",
    }
    for bound in ("imum", "Length", "Items"):
        keywords |= {end + bound: chance.randrange(3) for end in ("min", "max")}
    return {
        name: any_value(chance) if chance.random() < 0.1 else keywords[name]
        for name in chance.sample(sorted(keywords), chance.randint(1, 4))
    }


@pytest.mark.parametrize("dialect", [Draft202012Validator, Draft7Validator])
def test_what_is_accepted_is_valid(dialect):
    chance, accepted, refused = random.Random(1), 0, 0
    for schema in filter(is_plain, (any_schema(chance) for _ in range(600))):
        dialect.check_schema(schema)
        for value in (any_value(chance) for _ in range(20)):
            is_valid = dialect(schema).is_valid(value)
            if fits(schema, value):
                assert is_valid, (schema, value)
                accepted += 1
            refused += not is_valid
    assert accepted > 1000 and refused > 1000


@pytest.mark.parametrize(
    "schema",
    [
        {"$ref": "#"},
        {"pattern": "a"},
        {"items": [{}]},
        {"type": "objekt"},
        {"enum": [1]},
        {"$schema": "http://json-schema.org/draft-04/schema#"},
        {"properties": {"a": {"requird": ["b"]}}},
    ],
)
def test_anything_else_is_left_to_jsonschema(schema):
    assert not is_plain(schema)
