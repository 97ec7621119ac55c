"""Slips in real schemas, tools and settings, and what is advised for each."""

import random

import pytest
from jsonschema import Draft202012Validator

from promptreg.checks.json_schema import subschemas
from promptreg.lint import schema_rules
from tests.commands.lint.test_strict_schemas import STRICT, TEXT, closed
from tests.support.lint import MODEL, SCHEMA, TOOLS
from tests.support.random_schemas import ANYTHING, random_schema


@pytest.mark.parametrize(
    ("part", "remedies"),
    [
        ({"type": "array", "minLength": 1}, ["Did you mean `minItems`?"]),
        ({"type": ["string", "null"], "maximum": 9}, ["Did you mean `maxLength`?"]),
        ({"type": ["string", "integer"], "maximum": 9}, []),
        ({"type": "array", "minLength": 1, "minItems": 1}, []),
        ({"maximum": 9}, []),
    ],
)
def test_a_bound_of_another_type_checks_nothing(lint, part, remedies):
    assert [each["remedy"] for each in lint({SCHEMA: closed({"a": part})})["lint"]] == remedies


def test_a_mapping_in_a_strict_schema_is_not_advised_to_become_empty(lint):
    mapping = {"type": "object", "additionalProperties": TEXT}
    (finding,) = lint({MODEL: STRICT, SCHEMA: closed({"a": mapping})})["lint"]
    assert finding["rule"] == "strict-schema" and "an array of objects" in finding["remedy"]


@pytest.mark.parametrize(
    ("model", "tool", "found"),
    [
        ("", {"paramaters": closed({})}, [("error", "tool-invalid")]),
        ("", {"descripton": "Finds."}, [("warning", "tool-invalid")]),
        ("", {"description": "Finds.", "defer_loading": True}, []),
        ("parallel_tool_calls: false", {"description": "Finds."}, []),
        ("parallel_tool_calls: false", None, [("warning", "provider-unsupported")]),
        ("parallel_tool_calls: false\napi: responses", None, []),
        ("max_tokens: 9\nmax_completion_tokens: 9", None, [("warning", "provider-unsupported")]),
        ("max_tokens: 9\nmax_completion_tokens: 9\nbase_url: http://127.0.0.1:1", None, []),
    ],
)
def test_a_slip_in_a_tool_or_among_the_settings(lint, model, tool, found):
    files = {MODEL: f"model: m\n{model}"} | ({TOOLS: [{"name": "find", **tool}]} if tool else {})
    assert [(each["level"], each["rule"]) for each in lint(files)["lint"]] == found


def test_the_joined_metaschema_allows_just_what_the_published_one_does():
    published = Draft202012Validator(Draft202012Validator.META_SCHEMA)
    joined, rng, verdicts = schema_rules._joined_metaschema(), random.Random(1), set()
    values = [*ANYTHING, -1, "#x", [{"type": "text"}], {"a": {"type": "text"}}, {"type": "text"}]
    keywords = sorted({*schema_rules._KEYWORDS, *joined.schema["properties"]})
    schemas = [{keyword: value} for keyword in keywords for value in values]
    for schema in (random_schema(rng) for _ in range(30)):
        _, part = rng.choice(list(subschemas(schema)))
        part[rng.choice(keywords)] = rng.choice(values)
        schemas.append(schema)
    for schema in schemas:
        verdicts.add(is_valid := published.is_valid(schema))
        assert joined.is_valid(schema) == is_valid, schema
    assert verdicts == {True, False}
