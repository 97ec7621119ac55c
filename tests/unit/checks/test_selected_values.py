"""Checks of text on null, lists and objects, and the reasons for a near miss."""

import pytest

from tests.unit.checks.support import results_of, status_of


@pytest.mark.parametrize(
    ("check", "value", "status"),
    [
        *(("length: {min: 1}", each, "fail") for each in ("null", '""', "[]", "{}", '[null, ""]')),
        *(("length: {min: 1}", each, "pass") for each in ("0", "false", '"a"', '["a"]', "[0]")),
        ("length: {max: 2}", "null", "pass"),
        ("length: {min: 2}", '["a"]', "warn"),
        ("length: {min: 2, unit: chars}", '["a"]', "pass"),
        *((r"regex: '\S'", each, "fail") for each in ("null", "[]", "{}")),
        (r"regex: '^(null|\d+)$'", "null", "pass"),
        (r"regex: '^\[.*\]$'", "[]", "pass"),
        (r"count: {regex: '\w', min: 1}", "null", "fail"),
        ("starts_with: n", "null", "fail"),
        ("contains_any: [l, x]", "null", "fail"),
        ("not_contains: 'null'", "null", "fail"),
        ("not_regex: '^$'", "null", "fail"),
        ("not_regex: password", '{"password": null}', "fail"),
        ("not_regex: '^spam$'", '["ham", "spam"]', "fail"),
        ("not_regex: '^spam$'", '{"a": ["spam"]}', "fail"),
        ("not_regex: '^spam$'", '["spammer"]', "pass"),
        *(("count: {min: 1}", each, "warn") for each in ("null", "[]", '""')),
        ("count: {min: 1}", '["a"]', "pass"),
        ("count: {min: 1, max: 1}", "null", "pass"),
        ("equals: '1234'", '"****1234****"', "fail"),
    ],
)
def test_a_selected_value(check, value, status):
    assert status_of(f"{{at: $.v, {check}}}", f'{{"v": {value}}}') == status


def test_a_check_that_warns_still_holds_in_a_group():
    present, reply = "{at: $.v, count: {min: 1}}", '{"v": []}'
    assert status_of(f"any_of: [{present}, contains: x]", reply) == "warn"
    assert status_of(f"any_of: [{present}, contains: v]", reply) == "pass"
    assert status_of(f"none_of: [{present}]", reply) == "fail"


@pytest.mark.parametrize(
    ("reply", "status"),
    [("**12.5**", "pass"), ("\u22123", "pass"), ("\u221230", "fail"), ("1*2", "fail")],
)
def test_range_reads_a_reply_as_a_reader_does(reply, status):
    assert status_of("range: {min: -5, max: 20}", reply) == status


@pytest.mark.parametrize(
    ("check", "reply", "hint"),
    [
        *(
            ("equals: billing", reply, "the marks around it count")
            for reply in ("`billing`", "Billing.", "\u201cbilling\u201d")
        ),
        ("equals: AB1", "\uff21\uff22\uff11", "full-width"),
        ("bullets: {min: 2}", "\u2022 a\n\u2022 b", "starts no Markdown list item"),
        ("{at: $.v, length: {max: 2}}", '{"v": ["a"]}', "use `count` at $.v[*]"),
        ("{at: $.v, regex: ^a$}", '{"v": ["a"]}', "use $.v[*]"),
    ],
)
def test_a_near_miss_fails_and_says_why(check, reply, hint):
    (result,) = results_of(check, reply)
    assert result.outcome.status == "fail" and hint in result.outcome.reason
