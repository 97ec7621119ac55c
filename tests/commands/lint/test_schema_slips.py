"""Slips in real schemas, and what is advised for each."""

import pytest

from tests.commands.lint.test_strict_schemas import STRICT, TEXT, closed
from tests.support.lint import MODEL, SCHEMA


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
