"""Schemas: their dialects, their patterns and their time limits."""

import pytest

from promptreg import limits
from promptreg.checks.json_schema import subschemas, violation
from promptreg.checks.outcome import CheckError
from tests.support.tables import row, table

DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}
NUMBERED = {"patternProperties": {"^n": {"type": "number"}}}
CENTS = DRAFT_7 | {"multipleOf": 0.01}
PART = {"type": "string"}


@table(
    row("a matched key that fits", schema=NUMBERED, value={"n": 1, "s": "a"}, valid=True),
    row("a matched key that breaks", schema=NUMBERED, value={"n": "a"}, valid=False),
    row("no key matches", schema=NUMBERED, value={"": "a"}, valid=True),
    row(
        "a key deep in the value",
        schema={"items": {"properties": {"a": NUMBERED}}},
        value=[{"a": {"n": "a"}}],
        valid=False,
    ),
    row(
        "a key that no pattern allows",
        schema=NUMBERED | {"additionalProperties": False},
        value={"s": 1},
        valid=False,
    ),
    row(
        "a key by Unicode class",
        schema={"patternProperties": {"^\\p{Lu}": False}},
        value={"a": 1},
        valid=True,
    ),
    row(
        "a reference that holds",
        schema={"$ref": "#/$defs/a", "$defs": {"a": PART}},
        value="a",
        valid=True,
    ),
    row(
        "a reference that breaks",
        schema={"$ref": "#/$defs/a", "$defs": {"a": PART}},
        value=1,
        valid=False,
    ),
    row(
        "a keyword of draft 7",
        schema=DRAFT_7 | {"dependencies": {"a": ["b"]}},
        value={"a": 1},
        valid=False,
    ),
    row("a keyword that draft 7 lacks", schema=DRAFT_7 | {"$dynamicRef": "#"}, value=1, valid=True),
    row("a dialect that is no address", schema={"$schema": "http://["}, value=1, valid=True),
    row("a part that names its dialect", schema={"items": CENTS}, value=[19.99], valid=True),
    row("a schema of true", schema=True, value=1, valid=True),
)
def test_validity(schema, value, valid):
    assert (violation(schema, value) == "") == valid


@pytest.mark.parametrize(
    "keyword",
    ["properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies"],
)
def test_parts_under_a_name_are_found(keyword):
    assert dict(subschemas({"not": {keyword: {"a": PART}}}))["not", keyword, "a"] == PART


@pytest.mark.parametrize("keyword", ["allOf", "anyOf", "oneOf", "prefixItems", "items"])
def test_parts_in_a_list_are_found(keyword):
    assert dict(subschemas({"not": {keyword: [PART]}}))["not", keyword, 0] == PART


@pytest.mark.parametrize(
    "keyword",
    [
        *("additionalItems", "unevaluatedItems", "contains", "contentSchema"),
        *("additionalProperties", "unevaluatedProperties", "propertyNames", "if", "then", "else"),
    ],
)
def test_single_parts_are_found(keyword):
    found = dict(subschemas({"properties": {"a": {keyword: PART}}}))
    assert found["properties", "a", keyword] == PART


@table(
    row("an enum", schema={"enum": [PART]}),
    row("a constant", schema={"const": {"a": PART}}),
    row("properties that are no mapping", schema={"properties": [PART]}),
)
def test_data_is_not_taken_for_a_part(schema):
    assert list(subschemas(schema)) == [((), schema)]


@pytest.mark.parametrize("keyword", ["$ref", "$dynamicRef"])
def test_a_reference_past_the_time_limit_is_an_error(monkeypatch, keyword):
    monkeypatch.setattr(limits, "SCHEMA_SECONDS", -1)
    with pytest.raises(CheckError, match="ran for over"):
        violation({keyword: "#/$defs/a", "$defs": {"a": PART}}, "a")
