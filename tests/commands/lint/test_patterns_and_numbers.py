"""Patterns and expected numbers that do not mean what they seem to."""

import pytest

from tests.support.lint import CONFIG, SCHEMA, checks
from tests.support.project import CASES


def rules(report):
    return [each["rule"] for each in report["lint"]]


@pytest.mark.parametrize(
    "check",
    [
        "not_regex: /sorry/i",
        "not_regex: /sorry/",
        "regex: /sorry/gi",
        "not_regex: $100",
        r"not_regex: '$\d+'",
        "count: {regex: x^2, max: 0}",
        "regex: a|b|",
        "regex: .*",
        "regex: ^(yes)?",
        "none_of: [regex: $5]",
        "not_contains: sorry|apolog",
        r"not_contains: [a, '\bAI\b']",
        "not_contains: as an.*model",
    ],
)
def test_a_misread_pattern(lint, check):
    assert rules(lint(checks(check))) == ["check-pattern"]


@pytest.mark.parametrize(
    "check",
    [
        "regex: /api/",
        "not_regex: /api/v1/",
        r"not_regex: '\/admin/'",
        r"not_regex: ['\$100', '[$]1', 'a$|b', '(?m)a$\n^b', 'a$ *']",
        r"regex: ['^.*$', '^(?!a)', '\b', '^\d*$']",
        r"not_contains: ['<|im_end|>', 'a | b', 'C:\dir', '\boxed', '*.py', /etc/]",
    ],
)
def test_a_sound_pattern(lint, check):
    assert rules(lint(checks(check))) == []


def test_a_variable_s_value_is_not_taken_for_a_pattern(lint):
    assert rules(lint({CASES: "input: a|b\nchecks: [not_contains: '{{input}}']"})) == []


def sheet(*cells, column="n"):
    rows = "".join(f"c{number};q{number};{cell}\n" for number, cell in enumerate(cells))
    return {"tests/fixtures/sheet.csv": f"id;input;expected.{column}\n{rows}"}


def having(part):
    return {SCHEMA: {"type": "object", "properties": {"n": part}}}


@pytest.mark.parametrize("cell", ["19%", "12,000", "1.23457E+11", "12 EUR"])
def test_an_unclear_cell_where_the_schema_has_a_number(lint, cell):
    assert rules(lint(sheet(cell) | having({"type": "number"}))) == ["expected-number"]


def test_the_schema_is_followed_through_lists_references_and_null(lint):
    optional = {"anyOf": [{"type": "integer"}, {"type": "null"}]}
    files = having({"type": "array", "items": {"$ref": "#/$defs/n"}})
    files[SCHEMA]["$defs"] = {"n": optional}
    assert rules(lint(files | sheet("19%", "null", column="n[0]"))) == ["expected-number"]


def test_clear_numbers_and_texts_get_no_finding(lint):
    assert rules(lint(sheet("$1,204.50", "(12.50)", "1.040") | having({"type": "number"}))) == []
    assert rules(lint(sheet("19%", "0,5", "1.040") | having({"type": "string"}))) == []


def test_a_point_among_decimal_commas(lint):
    assert rules(lint(sheet("12,50", "1.040", "2.5"))) == ["expected-number"]


def test_a_floor_in_percent_is_given_as_a_fraction(lint):
    (finding,) = lint({CONFIG: "min_accuracy: {total: 90%}"})["lint"]
    assert finding["remedy"] == "Write it as a fraction: 0.9."
