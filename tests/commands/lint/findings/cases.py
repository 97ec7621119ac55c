"""Findings about cases: their variables and checks."""

from tests.support.lint import CLOSED, CONFIG, MODEL, SCHEMA, USER, checks, finds
from tests.support.project import CASES, SYSTEM, case

CASE_FINDINGS = [
    finds("never filled", checks("not_regex: '{{input}}'"), "check-unfilled cases.yaml:3:16"),
    finds(
        "sources that the judge cannot see",
        checks("rubric: It keeps to the sources.") | {"promptreg.yaml": "judge: {model: m}"},
        "rubric-context cases.yaml:3:13",
        remedy="grounded",
    ),
    finds("in slashes", checks("not_regex: /a/i"), "check-pattern cases.yaml:3:16"),
    finds(
        "a rounded number",
        {CASES: "input: Hello\nexpected: {n: '1.23457E+11'}"},
        "expected-number cases.yaml:2:11",
    ),
    finds("a list as one text", checks("not_contains: a, b"), "check-one-text cases.yaml:3:19"),
    finds(
        "misspelt placeholder",
        {
            USER: "Answer {{qestion}}",
            CASES: [
                case("a", vars={"question": 1}, input=None),
                case("b", vars={"qestion": ""}, input=None),
            ],
            CONFIG: "lint: {ignore: unused-variable}",
        },
        "missing-variable user.md:1:8",
        remedy="`question`",
    ),
    finds(
        "placeholder in a check",
        checks("contains: 'in {{town}}'"),
        "missing-variable cases.yaml:3:15",
        remedy="vars",
    ),
    finds(
        "no input", {CASES: "checks: [json]"}, "missing-variable cases.yaml:1:1", remedy="`input`"
    ),
    finds(
        "Jinja variable",
        {USER: "x\n{{ input }} {{ other }}", MODEL: "template: jinja"},
        "missing-variable user.md:2:13",
        remedy="vars",
    ),
    finds(
        "spare variable",
        {CASES: "input: a\nchecks: [json]\nvars: {spare: 1}"},
        "unused-variable cases.yaml:3:8",
    ),
    finds(
        "single braces",
        {USER: "Say {input}"},
        "input-unused user.md:1:1",
        "placeholder-style user.md:1:5",
        remedy="{{input}}",
    ),
    finds(
        "Jinja that is not switched on",
        {USER: "{{input}}\n{% if vip %}Hurry.{% endif %}"},
        "placeholder-style user.md:2:1",
        remedy="template: jinja",
    ),
    finds(
        "dollar placeholder",
        {SYSTEM: "a ${tone}", CASES: case("a", vars={"tone": 1})},
        "placeholder-style system.md:1:3",
        remedy="{{tone}}",
    ),
    finds(
        "required and forbidden",
        checks("contains: Not able", "not_contains: [x, ABLE]"),
        "contradictory-checks cases.yaml:3:15",
    ),
    finds(
        "min over max", checks("length: {min: 3, max: 2}"), "contradictory-checks cases.yaml:3:13"
    ),
    finds(
        "equals against starts_with",
        checks("equals: yes", "starts_with: no"),
        "contradictory-checks cases.yaml:4:18",
    ),
    finds(
        "equals against the schema",
        checks("equals: yes") | {SCHEMA: '{"type": "object"}'},
        "contradictory-checks cases.yaml:3:13",
    ),
    finds(
        "broken regex and path",
        checks("regex: '('", r'regex: "\bx"', "{json: true, at: a.b}"),
        "check-invalid cases.yaml:3:12",
        "check-invalid cases.yaml:4:12",
        "check-invalid cases.yaml:5:22",
    ),
    finds(
        "count of a single value",
        checks("{at: $.all, count: {min: 2}}", "{at: $.a, count: {max: 1}}"),
        "check-invalid cases.yaml:3:10",
        "check-invalid cases.yaml:4:10",
        remedy="$.all[*]",
    ),
    finds("no checks", {CASES: "input: a"}, "check-vacuous cases.yaml:1:1"),
    finds(
        "checks that cannot fail",
        checks("contains_any: []", "not_contains: ''", "length: {min: 0}"),
        "check-vacuous cases.yaml:3:19",
        "check-vacuous cases.yaml:4:19",
        "check-vacuous cases.yaml:5:13",
    ),
    finds(
        "counts that cannot fail",
        checks("{at: $.all, count: {min: 1}}", "{at: '$.al[*]', count: {max: 0}}")
        | {SCHEMA: CLOSED},
        "check-vacuous cases.yaml:3:10",
        "check-vacuous cases.yaml:4:10",
        remedy="[*]",
    ),
    finds(
        "a list in a CSV cell",
        {"tests/fixtures/b.csv": 'id,input,not_contains\nb,x,"p, q"'},
        "check-one-text b.csv:2:1",
        remedy='["p", "q"]',
    ),
    finds("curly quotes", checks("contains: \u201cHi\u201d"), "check-stray-marks cases.yaml:3:15"),
    finds("a number after #", checks("contains: order #12"), "cut-by-comment cases.yaml:3:15"),
    finds(
        "a formula's error",
        {"tests/fixtures/b.csv": "id,input,not_contains\nb,x,#NAME?"},
        "spreadsheet b.csv:2:1",
    ),
    finds(
        "paths that the schema rules out",
        checks("{at: $.nn, equals: 1}", "{at: $.n, equals: a}", "{at: '$.all[*]', equals: y}")
        | {SCHEMA: CLOSED},
        "check-path-impossible cases.yaml:3:10",
        "check-path-impossible cases.yaml:4:10",
        "check-path-impossible cases.yaml:5:10",
    ),
    finds(
        "one request twice",
        {CASES: "- {id: a, input: a, checks: [json]}\n- {id: b, input: a, checks: [json]}"},
        "duplicate-request cases.yaml:2:3",
    ),
    finds("over the budget", {CONFIG: "lint: {budget: 15}"}, "budget cases.yaml:1:1"),
]
