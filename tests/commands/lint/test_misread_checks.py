"""A check that cannot do what it appears to do gets a finding."""

import pytest

from tests.support.lint import MODEL, checks
from tests.support.project import CASES

VARS = "vars: {user: {email: a@example.com}, rivals: [Acme], none: [], people: [{name: Ada}]}\n"
KEPT = "unused_vars: [user, rivals, none, people]\n"


def rules(lint, check, files=None):
    """A misread check is an error if it forbids a text, since it then forbids nothing."""
    report = lint({CASES: VARS + KEPT + checks(check)[CASES]} | (files or {}))
    forbids = "not_" in check or "max: 0" in check or "none_of: [regex" in check
    assert report.code == (forbids and bool(report["lint"]))
    return [each["rule"] for each in report["lint"]]


@pytest.mark.parametrize(
    "check",
    [
        "not_contains: '{{usr.email}}'",
        "not_contains: '{{user.email | upper}}'",
        "not_regex: '{{user.email}}'",
        "count: {regex: '{{input}}', max: 0}",
        "none_of: [regex: '{{input}}']",
        "{section: '{{input}}', contains: a}",
        "{at: \"$[?@.a == '{{input}}']\", count: {max: 0}}",
        "equals: {'{{input}}': 1}",
        "schema: {not: {const: '{{input}}'}}",
    ],
)
def test_a_placeholder_that_is_never_filled(lint, check):
    assert rules(lint, check) == ["check-unfilled"]


@pytest.mark.parametrize(
    "check",
    [
        "not_contains: sorry*",
        "not_contains: [x, '*sorry']",
        "not_contains: ^Sorry",
        "not_contains: .*sorry.*",
        r"not_regex: '\\bSorry\\b'",
        r"not_regex: '\\bsorry\\b'",
        r"not_regex: order \\d+",
        r"count: {regex: 'Sorry\\.', max: 0}",
    ],
)
def test_signs_that_are_not_read_as_meant(lint, check):
    assert rules(lint, check) == ["check-pattern"]


def test_single_braces_are_suspect_only_beside_a_prompt_that_uses_them(lint):
    check = "not_contains: '{input}'"
    assert rules(lint, check) == []
    assert rules(lint, check, {MODEL: "template: single"}) == ["check-unfilled"]


@pytest.mark.parametrize(
    "check",
    [
        "not_contains: a, b",
        "not_contains: a,b",
        'not_contains: "[sorry, unfortunately]"',
        """not_contains: '["sorry", "unfortunately"]'""",
        "not_contains: [sorry; unfortunately]",
        "not_contains: 30, 60",
        "contains_any: refund, credit",
        "not_contains: '{{user}}'",
        "not_contains: '{{people}}'",
        "not_contains: '{{none}}'",
        "not_contains: 'Try {{rivals}}'",
    ],
)
def test_several_texts_that_are_read_as_one(lint, check):
    assert rules(lint, check) == ["check-one-text"]


@pytest.mark.parametrize(
    "check",
    [
        "not_contains: 'a, b'",
        "not_contains: [a, b]",
        "not_contains:\n    - Sorry, I cannot",
        "not_contains: 1,000",
        "not_contains: '[REDACTED]'",
        "not_contains: '[1, 2]'",
        "not_contains: ['[Name, Title]', 'a; b']",
        "not_contains: ['*smiles*', '**Note**', 'SELECT *', '*args', 'char*', 'a*b', 'US$']",
        r"not_regex: ['\\boxed', 'C:\\data', '\\\(', '\\.*x', '[\\]bye']",
        "not_contains: Sorry,",
        "contains: Hello, Ada",
        "not_regex: a{1,2}, b",
        "not_contains: ['{{rivals}}', '{{people[0].name}}', '{{', '\\{{usr.email}}']",
        "not_regex: '{{name}}|\\{\\{input\\}\\}'",
        "equals: '{{user}}'",
        "equals: {zip: 01234, total: 104.50}",
    ],
)
def test_a_sound_check_gets_none(lint, check):
    assert rules(lint, check) == []


def test_a_later_turn_is_held_to_this(lint):
    case = "input: Hi\nthen:\n- input: More\n  checks:\n  - not_contains: a, b"
    assert lint({CASES: case}).findings == [("check-one-text", CASES, 5, 19)]


@pytest.mark.parametrize(
    ("cell", "warns"),
    [("a, b", True), ("sorry,alas;no", True), ("Sorry, I cannot", False), ("1,000", False)],
)
def test_words_between_commas_in_a_cell(lint, cell, warns):
    report = lint({"tests/fixtures/b.csv": f'id,input,not_contains\nb,x,"{cell}"'})
    assert [each["rule"] for each in report["lint"]] == ["check-one-text"] * warns


@pytest.mark.parametrize("group", ["none_of: [tool_call: {}]", "any_of: [no_tool_call: {}]"])
def test_a_misspelled_tool_inside_a_group_would_never_fail(lint, group):
    tools = {"prompt/v1/tools.json": '[{"name": "refund"}]', MODEL: "api: responses"}
    assert rules(lint, group.format("refund"), tools) == []
    assert rules(lint, group.format("refnud"), tools) == ["tool-invalid"]
