"""Schemas in their rarer forms, and checks inside checks."""

import pytest

from promptreg.parsing.findings import Source
from promptreg.prompts.parts import read_schema
from tests.support.cases import one_case

METASCHEMAS = [
    *(f"https://json-schema.org/draft/{name}/schema" for name in ("2020-12", "2019-09")),
    *(f"http://json-schema.org/draft-0{number}/schema#" for number in (3, 4, 6, 7)),
]
FAULTS = {
    "any_of: [{regex: '('}]": "does not compile",
    "any_of: [{none_of: [{schema: {type: objekt}}]}]": "is not a type",
    "any_of: [{rubric: Kind}]": "unknown check `rubric` inside `any_of`",
    "{any_of: [json], at: $.a}": "Put it on each check inside",
    "{latency: {max: 1}, soft: false}": "can only warn",
    "{equals: 1, after: Number}": "Use `range`",
    "range: {above: 1, max: 1}": "no number lies within",
}


def test_a_wrapper_may_hold_a_boolean():
    assert read_schema({"name": "x", "schema": False}, Source("").start).body is False


def test_each_metaschema_resolves(project, server):
    checks = "\n  - ".join(f"schema: {{$ref: '{url}'}}" for url in METASCHEMAS)
    assert one_case(project, server, checks, '{"type": "string"}').check().by_id("outcome") == {
        "a": "pass"
    }


@pytest.mark.parametrize("check", FAULTS)
def test_a_fault_is_named(project, server, check):
    assert one_case(project, server, check, "a").run("lint").says(FAULTS[check])
