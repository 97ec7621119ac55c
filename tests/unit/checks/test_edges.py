"""Checks at their limits, and those that run the user's code."""

import json
from unittest import mock

from promptreg import limits
from promptreg.checks import patterns
from tests.support.tables import row, table
from tests.unit.checks.support import GRADERS, status_of

SLOW = "(a|aa)+$"
ENDLESS = "a" * 60 + "!"
HUGE = "1" + "0" * 400


def with_code(body, **more):
    files = {"tests/fixtures/code.py": f"def check(reply, case):\n    {body}"}
    return status_of("python: code.py:check", "Hi", files=files, allow_code=True, **more)


@table(
    row("regex", check=f"regex: '{SLOW}'", reply=ENDLESS),
    row("count", check=f"count: {{regex: '{SLOW}', max: 0}}", reply=ENDLESS),
)
def test_a_pattern_past_the_time_limit_is_an_error(monkeypatch, check, reply):
    monkeypatch.setattr(limits, "REGEX_SECONDS", 0.01)
    assert status_of(check, reply) == "error"


def test_a_pattern_in_a_path_is_under_the_limits_too():
    check = "{count: {max: 0}, at: \"$[?search(@, '((((((a{9}){9}){9}){9}){9}){9})')]\"}"
    assert status_of(check, '["a"]') == "error"


@table(
    row(
        "objects nested too deep",
        check="json: true",
        reply='{"a":' * 101 + "1" + "}" * 101,
        status="error",
    ),
    row("many lists, none deep", check="json: true", reply=json.dumps([[1]] * 101), status="pass"),
    row(
        "spelled JSON is not unfenced",
        check='equals: "```[1]```", at: $',
        reply="[1]",
        status="fail",
    ),
    row("text against a selected list", check="equals: a, at: $", reply="[1]", status="fail"),
    row("a stray bracket", check="regex: 'a)'", reply="a", status="error"),
    row("one repeat too many", check="regex: 'a{100001}'", reply="a", status="error"),
    row("a heading of hashes", check="headings: '##'", reply="# \\#\\#", status="pass"),
    row("markup in a heading", check="headings: A", reply="# <b>A</b>", status="pass"),
    row(
        "a long start, but no text",
        check="equals: aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa, at: $",
        reply="1",
        status="fail",
    ),
    row("nothing to embed", check="similar: a, at: $", reply='" "', status="fail"),
    row("a number as written", check="contains: 1.50", reply="1.5", status="fail"),
    row(
        "a schema has no variables",
        check="schema: {const: '{{input}}'}",
        reply='"question"',
        status="fail",
    ),
    row(
        "a schema's numbers are numbers", check="schema: {const: 1.50}", reply="1.5", status="pass"
    ),
    row("text spells a float", check="equals: '2', at: $", reply="2.0", status="pass"),
    row("null as a word", check="count: {regex: null, min: 2}", reply="null null", status="pass"),
)
def test_edges(check, reply, status):
    assert status_of(f"{{{check}}}", reply) == status


@table(
    row("the same", base=HUGE, now=HUGE, status="pass"),
    row("one of them", base="0.5", now=HUGE, status="fail"),
    row("a number and text", base='"1"', now="1", status="fail"),
)
def test_within_on_what_cannot_be_subtracted(base, now, status):
    assert status_of("{same_as_base: values, at: $, within: 1}", now, base=base) == status


def test_whole_numbers_are_compared_exactly():
    assert status_of(f"equals: {2**53 + 1}", f"{2**53}.0") == "fail"


@table(
    row("True", body="return True", status="pass"),
    row("False, with a reason", body="return False, 'why'", status="fail"),
    row("no bool", body="return 1", status="error"),
    row(
        "it is given the case",
        body="return (reply, case['input']) == ('Hi', 'question')",
        status="pass",
    ),
    row(
        "promptreg's own modules are not beside it",
        body="import json_schema; return True",
        status="error",
    ),
)
def test_python(body, status):
    assert with_code(body) == status


def test_python_past_its_timeout_is_an_error():
    body = "import time; time.sleep(30); return True"
    assert with_code(body, config=GRADERS | {"timeout": 0.05}) == "error"


def test_an_error_on_one_value_is_not_hidden_by_a_pass_on_another():
    files = {"tests/fixtures/code.py": "def check(reply, case): return reply"}
    check = "{python: code.py:check, at: '$[*]'}"
    assert status_of(check, "[true, 1]", files=files, allow_code=True) == "error"


def test_a_pattern_that_runs_out_of_memory_is_an_error(monkeypatch):
    monkeypatch.setattr(patterns, "compile_pattern", mock.Mock(side_effect=MemoryError))
    assert status_of("regex: a", "a") == "error"
