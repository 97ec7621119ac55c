"""A case's `expected`: a label, or an object whose fields are compared one by one."""

import json

import pytest

from tests.support.project import CASES, SYSTEM

CSV = "tests/fixtures/cases.csv"
AMBIGUOUS = "its separator could be a decimal point, so write it without one"
RECEIPT = {
    "vendor": "Acme",
    "total": 1204.5,
    "paid": True,
    "due": None,
    "zip": "01234",
    "invoice": "1042",
    "address": {"city": "Tartu", "street": "Lai"},
    "tags": ["food", "travel"],
    "items": [{"sku": "a", "count": 1}, {"sku": "b", "count": 2}],
}


def checked(project, server, reply, cases, path=CASES):
    server.answer = reply if isinstance(reply, str) else json.dumps(reply)
    project.set_up(server).write(CASES, "[]")
    project.write(path, cases)
    return project.check()


def reasons(project, server, reply, expected):
    cases = f"id: a\ninput: q\nseverity: low\nexpected: {expected}\n"
    return checked(project, server, reply, cases).case("a")["reasons"]


@pytest.mark.parametrize(
    ("expected", "said"),
    [
        ("{vendor: ACME, total: 1204.50, paid: true, due: null, zip: 01234}", []),
        ("{address: {city: Tartu}, tags: [food, travel], items: [{sku: a}, {sku: b}]}", []),
        ("'{\"total\": 1204.5}'", []),
        (
            "{vendor: Apex, total: 1204, paid: true}",
            ['vendor: expected "Apex", found "Acme"', "total: expected 1204, found 1204.5"],
        ),
        ("{total: 2.50}", ["total: expected 2.50, found 1204.5"]),
        ("{paid: 1}", ["paid: expected 1, found true"]),
        ("{address: {city: Riga}}", ['address.city: expected "Riga", found "Tartu"']),
        ("{Total: 1}", ['Total: expected 1, found no such field, but there is "total"']),
        ("{note: null}", ["note: expected null, found no such field"]),
        ("{vendor: {id: 1}}", ['vendor.id: expected 1, found "Acme" in place of an object']),
        ("{tags: [food]}", ['tags: expected ["food"], found ["food", "travel"]']),
        ("{items: [{sku: a}]}", ["items: expected 1 item, found 2"]),
        ("{items: [{count: 1}, {count: 3}]}", ["items[1].count: expected 3, found 2"]),
    ],
)
def test_each_field_is_compared_apart(project, server, expected, said):
    assert reasons(project, server, RECEIPT, expected) == said


@pytest.mark.parametrize(
    ("expected", "reply", "said"),
    [
        ("refund", " Refund\n", []),
        ("4", "4", []),
        ("'4'", "4.0", []),
        ("refund", '"refund"', []),
        *(
            (f"{{n: '{n}'}}", '{"n": 1040}', [f'n: expected "{n}", found 1040 ({AMBIGUOUS})'])
            for n in ("1,040", "1.040")
        ),
        ("{n: '0,50'}", '{"n": 99}', ["n: expected 0,50, found 99"]),
        ("{n: '1234'}", '{"n": "**1234**"}', ['n: expected "1234", found "**1234**"']),
        ("{n: [init]}", '{"n": ["__init__"]}', ['n: expected ["init"], found ["__init__"]']),
        ("needs_review", r"needs\_review", []),
        ("'007'", "7", ['expected "007", found "7"']),
        ("refund", "no refund", ['expected "refund", found "no refund"']),
        ("{n: 2}", '```json\n{"n": 2}\n```', ["valid JSON, but fenced"]),
        ("{n: 2}\nchecks: {json: true, fences: true}", '```json\n{"n": 2}\n```', []),
    ],
)
def test_labels_and_whole_replies(project, server, expected, reply, said):
    assert reasons(project, server, reply, expected) == said


def test_defaults_fill_the_fields_that_a_case_omits(project, server):
    cases = {
        "defaults": {"severity": "low", "input": "q", "expected": {"vendor": "Apex"}},
        "cases": [
            {"id": "inherits", "expected": {"paid": True}},
            {"id": "overrides", "expected": {"vendor": "Acme"}},
        ],
    }
    report = checked(project, server, RECEIPT, cases)
    assert report.by_id("outcome") == {"inherits": "fail", "overrides": "pass"}


@pytest.mark.parametrize(
    ("columns", "cells", "outcome"),
    [
        ("expected.total;expected.zip;expected.due", "1204.50;01234;null", "pass"),
        ("Expected.address.city;EXPECTED.paid", " Tartu ;TRUE", "pass"),
        ("expected.total;expected.vendor", ";Acme", "pass"),
        ("expected;expected.paid", '{"total": 1204.50};true', "pass"),
        ("expected;expected.paid", '{"total": 1204.50};FALSE', "fail"),
        ("expected.items.1.sku;expected.invoice", "b;1042", "pass"),
        ("expected.items.2.sku", "b", "fail"),
        ("expected.zip", "1234", "fail"),
        ("expected.tags", "[food, travel]", "pass"),
        *(("expected.total", n, "pass") for n in ("1204,50", "1.204,5", "1,204.50", "1 204,5")),
        *(("expected.total", n, "fail") for n in ("1,204", "12,04.5", "1204,51", "(1204.5)")),
        *(("expected.total", n, "pass") for n in ("$1,204.50", "1204,50 \u20ac")),
        ("expected.items[1].sku;expected.items[0].sku", "b;a", "pass"),
        ("expected.items[1].sku", "a", "fail"),
        ("expected", "refund", "fail"),
    ],
)
def test_columns(project, server, columns, cells, outcome):
    table = f"\ufeffExpected\r\n\r\nid;input;{columns}\r\na;q;{cells}\r\n"
    assert checked(project, server, RECEIPT, table, CSV).by_id("outcome") == {"a": outcome}


@pytest.mark.parametrize(
    ("path", "content", "said"),
    [
        (CASES, "id: a\ninput: q\nexpected: [a, b]\n", "must be a label or an object"),
        (CASES, "id: a\ninput: q\nexpected: {}\n", "`expected` is empty"),
        (CASES, "id: a\ninput: q\nexpected: '{\"a\": '\n", "starts like an object"),
        (CASES, "id: a\ninput: q\nexpected:\nchecks: [json]\n", "`expected` is empty"),
        (CSV, "id,input,expected\na,q,\n", "no check"),
        (CSV, "id,input,expected,expected.a\na,q,label,1\n", "`expected.a` clashes"),
        (CSV, "id,input,expected.a,expected.a\na,q,1,1\n", "two columns"),
        (CSV, 'id,input,expected\na,q,"{""a"": "\n', "in an `expected` column"),
        (CSV, "id,input,expected_total\na,q,1\n", "`expected.total`"),
    ],
)
def test_what_cannot_be_compared_is_a_lint_error(shop, path, content, said):
    shop.write(path, content)
    ran = shop.run("lint")
    assert ran.code == 1 and ran.says(said) and ran.says(f"{path}:"), ran.output


@pytest.mark.parametrize(
    ("system", "contains"), [("Say {{expected}}.", "yes"), ("Be brief.", "{{expected}}")]
)
def test_a_column_that_a_placeholder_uses_stays_a_variable(project, server, system, contains):
    server.answer = "Well, yes."
    project.set_up(server).write_all(
        {SYSTEM: system, CASES: "[]", CSV: f"id,input,expected,contains\na,q,yes,{contains}\n"}
    )
    assert project.check().by_id("outcome") == {"a": "pass"}


def test_the_variable_can_have_a_column_of_its_own(project, server):
    table = "id,input,vars.expected,expected,contains\na,q,yes,no,{{expected}}\n"
    (reason,) = checked(project, server, "yes", table, CSV).case("a")["reasons"]
    assert reason.startswith('expected "no", found "yes"')
