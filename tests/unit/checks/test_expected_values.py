"""What a check looks for: its placeholders, its last newline and its numbers."""

import pytest

from promptreg.checks.placeholders import escape
from promptreg.parsing.yaml_writer import to_yaml
from promptreg.replies.reply import Reply, ToolCall
from tests.support.judge import verdict
from tests.unit.checks.support import Scripted, status_of, with_checks

CASE = "tests/fixtures/a.yaml"
VARS = """vars:
  user: {email: ada@example.com, first name: Ada, orders: [{id: A7}, {id: B9}]}
  rivals: [Acme, Globex]
  groups: [[Acme], [Initech]]
  want: [a, b]
  total: 104.50
  shop.name: Corner
  policy: {file: files/policy.txt}
  block: |
    full refund
"""
POLICY = {"tests/fixtures/files/policy.txt": "full refund\r\n"}


def with_vars(check, reply, **more):
    return status_of(check, reply, fields=VARS, files=POLICY, **more)


@pytest.mark.parametrize(
    ("check", "passing", "failing"),
    [
        ("not_contains: '{{user.email}}'", "Write to us.", "Write to ada@example.com."),
        ("not_contains: '{{rivals}}'", "Try us.", "Try Globex."),
        ("not_contains: [sorry, '{{ rivals }}']", "Try us.", "Try Globex."),
        ("not_contains: '{{groups}}'", "Try us.", "Try Initech."),
        ("contains: '{{rivals}}'", "Globex or Acme", "Globex"),
        ("contains_any: '{{rivals}}'", "Globex", "Initech"),
        ("headings: '{{rivals}}'", "# Acme\n# Globex", "# Acme"),
        ("one_of: '{{want}}'", "b", '["a", "b"]'),
        ("one_of: ['{{want}}', c]", '["a", "b"]', "d"),
        ("equals: '{{want}}'", '["a", "b"]', "a"),
        ("equals: {all: '{{want}}'}", '{"all": ["a", "b"]}', '{"all": "a"}'),
        ("contains: 'order {{user.orders[0].id}}'", "Order A7", "Order B9"),
        ("contains: '{{user.orders.1.id}}'", "B9", "A7"),
        ("ends_with: '{{rivals[-1]}}'", "Globex", "Acme"),
        ("starts_with: '{{user[\"first name\"]}}'", "Ada, hello", "Hello"),
        ("contains: '{{shop.name}}'", "Corner", "Shop"),
        ("none_of: [contains: '{{user.email}}']", "Write to us.", "ada@example.com"),
        ("contains: '\\{{user.email}}'", "Use {{user.email}}.", "ada@example.com"),
        ("contains: '{want} {{ 1 }} {{a.b}}'", "{want} {{ 1 }} {{a.b}}", "a"),
        ("not_contains: '{{policy}}'", "No.", "You get a full refund today."),
        ("not_contains: '{{block}}'", "No.", "You get a full refund today."),
        ("contains: 'a {{policy}} today'", "You get a full refund today.", "No."),
        ("equals: {a: '{{policy}}'}", '{"a": "full refund"}', '{"a": "none"}'),
        ("{equals: 'A {{block}}', trim: false}", "A full refund\n", " A full refund"),
        ("equals: {total: '{{total}}'}", '{"total": 104.5}', '{"total": 104.6}'),
        ("equals: '{{total}}'", "104.5", "104.6"),
    ],
)
def test_a_placeholder_is_filled(check, passing, failing):
    assert (with_vars(check, passing), with_vars(check, failing)) == ("pass", "fail")


def test_a_rubric_takes_paths_and_keeps_the_newlines_that_are_in_its_key():
    judge = Scripted(verdict(score=5))
    assert with_vars("rubric: 'Names {{user.email}} and {{block}}.'", "Hi", grader=judge) == "pass"
    assert (
        "Names ada@example.com and full refund\n."
        in judge.requests[0].body["messages"][1]["content"]
    )


@pytest.mark.parametrize("path", ["user.emial", "rivals[2]", "rivals.name", "total.cents"])
def test_a_path_that_leads_nowhere_stops_loading(path):
    suite = with_checks(f"contains: '{{{{{path}}}}}'", fields=VARS, files=POLICY).suite
    assert [(fault.rule, path in fault.message) for fault in suite.faults] == [
        ("missing-variable", True)
    ]


@pytest.mark.parametrize("text", ["{{input}}", "\\{{input.a}}", "{{input[0]}} {{a.b}}", "a\nb\n"])
def test_a_text_that_promptreg_writes_is_read_back_exactly(text):
    check = {"equals": escape(text), "trim": False}
    files = {CASE: to_yaml({"input": "Hi", "checks": [check]})}
    assert status_of("", text, files=files) == "pass"
    assert status_of("", text[:-1], files=files) == "fail"


@pytest.mark.parametrize(
    ("check", "reply", "status"),
    [
        ("not_contains: |\n    full refund\n", "You get a full refund today.", "fail"),
        ("not_contains: >\n    full\n    refund\n", "You get a full refund today.", "fail"),
        ("not_contains:\n  - |+\n    full refund\n\n", "You get a full refund today.", "fail"),
        ("not_regex: |\n    full re.und\n", "You get a full refund today.", "fail"),
        ("contains: |\n    {{input}}\n", "Hi there", "pass"),
        ("equals:\n    a: |\n      yes\n", '{"a": "yes"}', "pass"),
        ("equals:\n    a: |\n      yes\n", '{"a": "yes\\n"}', "pass"),
        ("trim: false\n  ends_with: |\n    Bye\n", "Bye", "pass"),
        ("trim: false\n  ends_with: |\n    Bye\n", "Bye\n", "pass"),
        ("trim: false\n  ends_with: |\n    Bye\n", "Bye ", "fail"),
        ('contains: " cat "', "See the catalogue.", "fail"),
        ('contains: "cat\\n"', "See the cat.", "fail"),
        ("contains: |+\n\n", "One line", "fail"),
        ("contains: |+\n\n", "Two\nlines", "pass"),
    ],
)
def test_the_last_newline_of_a_block_does_not_decide(check, reply, status):
    assert status_of("", reply, files={CASE: f"input: Hi\nchecks:\n- {check}"}) == status


@pytest.mark.parametrize(
    ("check", "reply", "status"),
    [
        ("equals: {total: 104.50}", '{"total": 104.5}', "pass"),
        ("equals: {total: 104.50}", '{"total": "104.50"}', "pass"),
        ("equals: {total: '104.50'}", '{"total": 104.5}', "fail"),
        ("equals: {a: [{b: 1e3}]}", '{"a": [{"b": 1000}]}', "pass"),
        ("equals: {n: 2}", '{"n": "2"}', "pass"),
        ("equals: {n: 1}", '{"n": true}', "fail"),
        ("{at: $.total, one_of: [104.50, 7]}", '{"total": 104.5}', "pass"),
        ("equals: {version: 1.10}", '{"version": "1.1"}', "fail"),
        ("equals: '{\"version\": 1.10}'", '{"version": "1.1"}', "fail"),
        ("equals: '{\"version\": 1.10}'", '{"version": "1.10"}', "pass"),
        ("equals: {zip: 01234}", '{"zip": "01234"}', "pass"),
        ("equals: {zip: 01234}", '{"zip": 1234}', "fail"),
        (
            "tool_call: {name: pay, arguments: {sums: [104.50]}}",
            Reply(tool_calls=(ToolCall("pay", '{"sums": [104.5]}'),)),
            "pass",
        ),
    ],
)
def test_an_unquoted_number_matches_that_number_or_its_spelling(check, reply, status):
    assert status_of(check, reply) == status


@pytest.mark.parametrize(
    ("found", "status"), [("1.1", "pass"), ('"1.10"', "pass"), ('"1.1"', "fail")]
)
def test_so_does_one_in_a_json_file(found, status):
    case = '{"input": "Hi", "checks": [{"equals": {"v": 1.10}}]}'
    files = {CASE: None, "tests/fixtures/a.json": case}
    assert status_of("", f'{{"v": {found}}}', files=files) == status


def test_so_does_one_under_expected():
    files = {CASE: "input: Hi\nexpected: {sums: [104.50]}"}
    assert status_of("", '{"sums": [104.5]}', files=files) == "pass"
