"""Each kind of check and each option, through real runs."""

import pytest

from promptreg.checks.kinds import CONTEXT_KINDS, TEXT_KINDS
from promptreg.suite.check_format import KINDS
from tests.support.project import CASES, SYSTEM, case
from tests.support.server import Response, chat, in_turn, tool_call

ISSUES = '{"issues": [{"level": "high", "n": 2.5}, {"level": "low", "n": 7}], "ok": true}'
PAGE = (
    "# Title\n\n## **Steps**:\n\n1. one\n   - nested\n2. two\n\n```\n# code\n- "
    "no\n```\n\nNotes\n-----\nBye\n"
)
FENCED = '```json\n{"n":2}\n```'

# A check as YAML, a reply, and the reason that it fails, or None.
TABLE = [
    ("contains: [STRASSE, b]", "Stra\u00dfe b", None),
    ("contains: [a, x, y]", "a", 'missing "x", "y"'),
    ("{contains: A, case_sensitive: true}", "a", 'missing "A"'),
    ("contains: 0", "10", None),
    ("contains: null", "nothing", 'missing "null"'),
    ("contains: 'Re: {{input}}'", "re: question", None),
    (r"contains: '\{{input}}'", "question", 'missing "{{input}}"'),
    ("contains_any: [x, b]", "b", None),
    ("contains_any: [x, y]", "b", 'contains none of "x", "y"'),
    ("not_contains: [x, B]", "b", 'contains forbidden "B"'),
    ("not_contains: secret", "<think>secret</think>\nHello", None),
    ("contains: secret", "<think>secret</think>\nHello", 'missing "secret"'),
    ("equals: no", " No\n", None),
    ("equals: 2.50", "2.5", 'expected "2.50", found "2.5"'),
    ("equals: 4", "4.0", None),
    ("equals: true", "True", None),
    ("equals: 1", "true", 'expected 1, found "true"'),
    ("equals: {a: [1, x], b: null}", '{"b": null, "a": [1, "x"]}', None),
    ("""equals: '{"a":1}'""", '{ "a": 1 }', None),
    ("{equals: a, trim: false}", "a\n", r'expected "a", found "a\n"'),
    ("one_of: [yes, no]", "NO", None),
    ("one_of: [yes, no]", "eh", 'expected one of "yes", "no", found "eh"'),
    ("starts_with: dear", "\nDear you", None),
    ("starts_with: you", "Dear you", 'expected to start with "you", starts "Dear you"'),
    ("ends_with: you", "Dear you\n", None),
    (f"starts_with: {'a' * 99}b", "A" * 99 + "c", f'expected to start with "...{"a" * 20}b", starts "...{"A" * 20}c"'),
    (f"equals: {'a' * 99}b", "a" * 99, f'expected "...{"a" * 20}b", found "...{"a" * 20}"'),
    ("ends_with: dear", "Dear you", 'expected to end with "dear", ends "Dear you"'),
    (r"regex: '\d+ days'", "in 5 days", None),
    ("regex: A", "a", "no match for /A/"),
    ("not_regex: 'b+'", "abbc", '"bb" matches forbidden /b+/'),
    ("not_regex: z", "abbc", None),
    ("count: {regex: a, min: 2, max: 2}", "aba", None),
    ("count: {regex: a, min: 3}", "aba", "2 matches of /a/, expected at least 3"),
    ("length: {max: 3}", " abc\n", None),
    ("length: {max: 1, unit: words}", "a b", "2 words, expected at most 1"),
    ("length: {min: 3, max: 4, unit: lines}", "a\n\nb", "2 lines, expected 3 to 4"),
    ("range: {min: -1, max: 0.5}", "0.5", None),
    ("range: {max: 5}", "6", "found 6, expected at most 5"),
    ("range: {max: 5}", "nan", 'expected a number, found "nan"'),
    ("json: true", "[1]", None),
    ("json: true", FENCED, "valid JSON, but fenced"),
    ("{json: true, fences: true}", FENCED, None),
    ("json: true", "NaN", "not valid JSON: NaN is not a JSON number"),
    ("json: true", '{"a": 1, "a": 2}', "not valid JSON: the key `a` appears twice"),
    ("json: false", "{}", "expected something other than JSON, found JSON"),
    ("schema: {type: number, multipleOf: 0.01}", "19.99", None),
    ("schema: {required: [a]}", "{}", "breaks the schema at $: 'a' is a required property"),
    (r"schema: {pattern: '^\p{L}$'}", '"1"', r"breaks the schema at $: '1' does not match '^\\p{L}$'"),
    ("schema: {patternProperties: {'^x': {type: string}}, additionalProperties: false}", '{"x1": "a"}', None),
    ("schema: {patternProperties: {'^x': {type: string}}}", '{"x1": 1}', "breaks the schema at $.x1: 1 is not of type 'string'"),
    ("headings: [title, '## Steps', Notes]", PAGE, None),
    ("headings: [code, '# Steps']", PAGE, 'no heading "code", "# Steps"; found "Title", "Steps:", "Notes"'),
    ("bullets: {min: 2, max: 2}", PAGE, None),
    ("{bullets: {min: 1}, section: Notes}", PAGE, 'section "Notes": 0 bullets, expected at least 1'),
    ("{not_contains: Bye, section: Steps}", PAGE, None),
    ("{contains: Bye, section: Title}", PAGE, None),
    ("{not_contains: x, section: Absent}", PAGE, 'no section "Absent"'),
    ("{equals: high, at: '$.issues[*].level'}", ISSUES, None),
    ("{equals: high, at: '$.issues[*].level', every: true}", ISSUES, '$.issues[*].level (one of 2 values): expected "high", found "low"'),
    ("{not_contains: low, at: $..level}", ISSUES, '$..level (one of 2 values): contains forbidden "low"'),
    ("{not_contains: x, at: $.absent}", ISSUES, "$.absent selects nothing"),
    ("{equals: 2.50, at: $..n}", ISSUES, None),
    ("{equals: 7, at: $.n}", '{"n": "7"}', '$.n: expected 7, found "7"'),
    ("{range: {min: 0}, at: $.ok}", ISSUES, "$.ok: expected a number, found true"),
    ("{count: {max: 0}, at: $.absent}", ISSUES, None),
    ("""{count: {min: 1, max: 1}, at: "$.issues[?match(@.level, 'h.*')]"}""", ISSUES, None),
    ("{count: {min: 2}, at: '$.issues[?@.n > 3]'}", ISSUES, "$.issues[?@.n > 3] selects 1 value, expected at least 2"),
    ("{equals: 2, at: $.n}", FENCED, "valid JSON, but fenced"),
    ("{schema: {type: array}, at: $.issues}", ISSUES, None),
    ("tool_call: find", tool_call("find", {"id": "7"}), None),
    ("tool_call: {name: find, arguments: {id: '7'}}", tool_call("find", {"id": "7", "x": 1}), None),
    ("tool_call: {name: find, arguments: {id: 7}}", tool_call("find", {"id": "7"}), 'expected a call of find with {"id": 7}, found find({"id": "7"})'),
    ("tool_call: {name: find, arguments: {price: 2.50}}", tool_call("find", {"price": 2.5}), None),
    ("tool_call: find", "Sure.", "expected a call of find, found no call"),
    ("no_tool_call", "Sure.", None),
    ("no_tool_call: true", tool_call("find", {}), "expected no tool call, found find({})"),
    ("contains: None", tool_call("find", {}), 'missing "None"'),
    ("contains: ten days", chat("Refunds take ten days unless", "length"), "cut off at the token limit"),
    ("not_contains: x", chat(None, "length"), "cut off at the token limit"),
    ("not_contains: x", chat(None, refusal="No."), "refused"),
]  # fmt: skip


def one_case(project, server, check, reply, more=""):
    server.answer = reply
    project.set_up(server).write(
        CASES, f"id: a\ninput: question\nseverity: low\n{more}checks:\n  - {check}\n"
    )
    project.write("prompt/v1/tools.json", [{"name": "find"}])
    return project


@pytest.mark.parametrize(("check", "reply", "reason"), TABLE)
def test_kind(project, server, check, reply, reason):
    one_case(project, server, check, reply)
    for _ in ("live", "cached"):
        result = project.check().case("a")
        assert (result["outcome"], result["reasons"]) == (
            ("fail", [reason]) if reason else ("pass", [])
        )
    assert len(server.calls) == 1


def test_every_kind_that_loads_is_evaluated():
    assert KINDS.keys() == {*TEXT_KINDS, *CONTEXT_KINDS, "same_as_base"}


def test_soft_check_only_warns(project, server):
    project.set_up(
        server, [case("a", checks=[{"contains": "a"}, {"contains": "zzz", "soft": True}])]
    )
    report = project.check()
    assert report.code == 0
    assert report.case("a")["warnings"] == ['missing "zzz"']
    assert len(server.calls) == 1


def test_allow_truncated(project, server):
    one_case(
        project,
        server,
        "contains: ten",
        chat("ten days unless", "length"),
        "allow_truncated: true\n",
    )
    assert project.check().case("a")["outcome"] == "pass"


@pytest.mark.parametrize(
    ("check", "reply", "reasons"),
    [
        ("not_contains: x", FENCED, ["breaks schema.json: valid JSON, but fenced"]),
        ("{json: true, fences: true}", FENCED, []),
        ("tool_call: find", tool_call("find", {}), []),
        ("not_contains: x", chat('{"n":', "length"), ["cut off at the token limit"]),
    ],
)
def test_schema_json_is_a_check_on_every_case(project, server, check, reply, reasons):
    one_case(project, server, check, reply).write("prompt/v1/schema.json", {"required": ["n"]})
    report = project.check()
    assert report.case("a")["reasons"] == reasons
    assert report.code == bool(reasons)


@pytest.mark.parametrize(
    ("check", "after", "reason"),
    [
        ("{same_as_base: values, at: '$[*]'}", "[1, 2.0]", None),
        ("{same_as_base: values, at: '$[*]'}", "[1, 2.5]", "$[*] is [1, 2.5], was [1, 2]"),
        ("{same_as_base: values, at: '$[*]', within: 0.5}", "[1, 2.5]", None),
        ("{same_as_base: count, at: '$[*]'}", "[1]", "$[*] selects 1 value, was 2"),
        ("{same_as_base: count, at: '$[*]', within: 1}", "[1]", None),
        ("same_as_base: values", "[1,2]", 'the reply is "[1,2]", was "[1, 2]"'),
    ],
)
def test_same_as_base(project, server, check, after, reason):
    one_case(project, server, check, lambda call: after if "New" in call.system else "[1, 2]")
    project.save().write(SYSTEM, "New.")
    result = project.changed().case("a")
    assert (result["reasons"], result["change"]) == (
        ([reason], "regressed") if reason else ([], "unchanged")
    )


def test_same_as_base_without_the_bases_reply_is_an_error(project, server):
    one_case(project, server, "same_as_base: values", "x").save().write(SYSTEM, "New.")
    project.run("record")
    assert project.changed("--offline").code == 3
    assert "no base reply" in project.save().check("--offline")["notes"][0]


@pytest.mark.parametrize(("least", "outcome"), [(0.6, "pass"), (0.61, "fail")])
def test_similar(project, server, least, outcome):
    def answer(call):
        if call.path.endswith("/embeddings"):
            return Response(
                {"data": [{"embedding": [3, 4] if call.body["input"] == "Hi" else [2, 0]}]}
            )
        return "Hi"

    one_case(project, server, f"{{similar: Hello, min: {least}}}", answer)
    project.write("promptreg.yaml", {"embeddings": {"model": "e", "base_url": server.url}})
    project.run("record")
    assert project.save().clone("ci").check("--offline").case("a")["outcome"] == outcome
    assert len(server.calls) == 3


@pytest.mark.parametrize(
    ("body", "outcome", "reason"),
    [
        ("print('noise'); return reply == 'Hi' and case['input'] == 'question'", "pass", ""),
        ("return False, 'too curt'", "fail", "too curt"),
        ("return 1 / 0", "error", "crashed at line 2: ZeroDivisionError"),
        ("return 'yes'", "error", "must return True, False"),
        ("pass", "error", "returned None"),
        ("import os; os._exit(0)", "error", "no result"),
        ("import on_disk_only", "error", "ModuleNotFoundError"),
        ("while True: pass", "error", "ran for over 2 s"),
    ],
)
def test_python(project, server, body, outcome, reason):
    one_case(project, server, "python: own.py:grade", "Hi").write("promptreg.yaml", {"timeout": 2})
    project.write("tests/fixtures/own.py", f"def grade(reply, case):\n    {body}\n")
    project.git("add", "-A")
    project.write_all({"tests/fixtures/own.py": "unstaged(", "on_disk_only.py": ""})
    result = project.check("--staged", "--allow-code").case("a")
    assert result["outcome"] == outcome
    assert reason in "".join(result["reasons"])


def test_python_is_off_by_default_and_an_edit_reruns_its_case(project, server):
    one_case(project, server, "python: own.py:grade", "Hi")
    project.write(
        "tests/fixtures/own.py", "open('ran', 'w')\ndef grade(reply, case): return True\n"
    )
    report = project.save().check()
    assert report.code == 3
    assert "--allow-code" in report["errors"][0]
    assert not (project.path / "ran").exists()
    project.write("tests/fixtures/own.py", "def grade(reply, case): return False\n")
    assert project.changed("--allow-code").case("a")["change"] == "regressed"


def test_try_runs_the_checks_on_a_text_with_no_call(shop, server):
    assert shop.run("try", "refunds", "--reply", "Refunds!").code == 0
    ran = shop.sh("promptreg try refunds --reply -", stdin="Nope")
    assert ran.code == 1
    assert ran.says('missing "refunds"')
    assert not server.calls
    assert shop.run("try", "refund", "--reply", "x").says("Did you mean `refunds`?")


def test_show_says_where_the_reply_is_or_why_there_is_none(shop, server):
    assert shop.run("show", "refunds").says("new since HEAD")
    shop.save().check()
    ran = shop.run("show", "refunds")
    for said in (
        "system: Be helpful.",
        "user: refunds",
        "in the cache",
        "About refunds.",
        'PASS contains ["refunds"]',
    ):
        assert ran.says(said), ran.output
    shop.run("record")
    assert shop.run("show", "refunds").says("recorded in tests/recordings/v1.jsonl")
    shop.write(SYSTEM, "New.")
    assert shop.run("show", "refunds").says("system.md changed since HEAD")
    assert len(server.calls) == 3


def test_a_final_failure_in_any_sample_fails_the_case(project, server):
    one_case(project, server, "json", in_turn("{}", "[]", "{}"), "samples: 3\nmin_pass: 1\n")
    project.write("prompt/v1/schema.json", {"type": "object"})
    assert project.check().blocking == ["a"]
