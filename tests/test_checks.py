"""Each kind of check and each option, through real runs."""

import pytest

from promptreg.checks.kinds import CONTEXT_KINDS, TEXT_KINDS
from promptreg.suite.check_format import KINDS
from tests.support.project import CASES, SYSTEM, case
from tests.support.server import Response, chat, in_turn, tool_call
from tests.support.tables import row, table

ISSUES = '{"issues": [{"level": "high", "n": 2.5}, {"level": "low", "n": 7}], "ok": true}'
PAGE = (
    "# Title\n\n## **Steps**:\n\n1. one\n   - nested\n2. two\n\n```\n# code\n- "
    "no\n```\n\nNotes\n-----\nBye\n"
)
FENCED = '```json\n{"n":2}\n```'


def passes(check, reply):
    """The check is written as in a YAML file."""
    return row(f"{check} passes", check=check, reply=reply, reason=None)


def fails(check, reply, reason):
    return row(f"{check} fails", check=check, reply=reply, reason=reason)


SUBSTRINGS = [
    passes("contains: [STRASSE, b]", "Stra\u00dfe b"),
    fails("contains: [a, x, y]", "a", 'missing "x", "y"'),
    fails("{contains: A, case_sensitive: true}", "a", 'missing "A"'),
    passes("contains: 0", "10"),
    fails("contains: null", "nothing", 'missing "null"'),
    passes("contains: 'Re: {{input}}'", "re: question"),
    fails(r"contains: '\{{input}}'", "question", 'missing "{{input}}"'),
    passes("contains_any: [x, b]", "b"),
    fails("contains_any: [x, y]", "b", 'contains none of "x", "y"'),
    fails("not_contains: [x, B]", "b", 'contains forbidden "B"'),
    passes("not_contains: secret", "<think>secret</think>\nHello"),
    fails("contains: secret", "<think>secret</think>\nHello", 'missing "secret"'),
]

WHOLE_REPLY = [
    passes("equals: no", " No\n"),
    fails("equals: 2.50", "2.5", 'expected "2.50", found "2.5"'),
    passes("equals: 4", "4.0"),
    passes("equals: true", "True"),
    fails("equals: 1", "true", 'expected 1, found "true"'),
    passes("equals: {a: [1, x], b: null}", '{"b": null, "a": [1, "x"]}'),
    passes("""equals: '{"a":1}'""", '{ "a": 1 }'),
    fails("{equals: a, trim: false}", "a\n", r'expected "a", found "a\n"'),
    passes("one_of: [yes, no]", "NO"),
    fails("one_of: [yes, no]", "eh", 'expected one of "yes", "no", found "eh"'),
    passes("starts_with: dear", "\nDear you"),
    fails("starts_with: you", "Dear you", 'expected to start with "you", starts "Dear you"'),
    passes("ends_with: you", "Dear you\n"),
    fails(
        f"starts_with: {'a' * 99}b",
        "A" * 99 + "c",
        f'expected to start with "...{"a" * 20}b", starts "...{"A" * 20}c"',
    ),
    fails(f"equals: {'a' * 99}b", "a" * 99, f'expected "...{"a" * 20}b", found "...{"a" * 20}"'),
    fails("ends_with: dear", "Dear you", 'expected to end with "dear", ends "Dear you"'),
]

PATTERNS = [
    passes(r"regex: '\d+ days'", "in 5 days"),
    fails("regex: A", "a", "no match for /A/"),
    fails("not_regex: 'b+'", "abbc", '"bb" matches forbidden /b+/'),
    passes("not_regex: z", "abbc"),
    passes("count: {regex: a, min: 2, max: 2}", "aba"),
    fails("count: {regex: a, min: 3}", "aba", "2 matches of /a/, expected at least 3"),
]

BOUNDS = [
    passes("length: {max: 3}", " abc\n"),
    fails("length: {max: 1, unit: words}", "a b", "2 words, expected at most 1"),
    fails("length: {min: 3, max: 4, unit: lines}", "a\n\nb", "2 lines, expected 3 to 4"),
    passes("range: {min: -1, max: 0.5}", "0.5"),
    fails("range: {max: 5}", "6", "found 6, expected at most 5"),
    fails("range: {max: 5}", "nan", 'expected a number, found "nan"'),
]

JSON_AND_SCHEMAS = [
    passes("json: true", "[1]"),
    fails("json: true", FENCED, "valid JSON, but fenced"),
    passes("{json: true, fences: true}", FENCED),
    fails("json: true", "NaN", "not valid JSON: NaN is not a JSON number"),
    fails("json: true", '{"a": 1, "a": 2}', "not valid JSON: the key `a` appears twice"),
    fails("json: false", "{}", "expected something other than JSON, found JSON"),
    passes("schema: {type: number, multipleOf: 0.01}", "19.99"),
    fails("schema: {required: [a]}", "{}", "breaks the schema at $: 'a' is a required property"),
    fails(
        r"schema: {pattern: '^\p{L}$'}",
        '"1"',
        r"breaks the schema at $: '1' does not match '^\\p{L}$'",
    ),
    passes(
        "schema: {patternProperties: {'^x': {type: string}}, additionalProperties: false}",
        '{"x1": "a"}',
    ),
    fails(
        "schema: {patternProperties: {'^x': {type: string}}}",
        '{"x1": 1}',
        "breaks the schema at $.x1: 1 is not of type 'string'",
    ),
]

MARKDOWN = [
    passes("headings: [title, '## Steps', Notes]", PAGE),
    fails(
        "headings: [code, '# Steps']",
        PAGE,
        'no heading "code", "# Steps"; found "Title", "Steps:", "Notes"',
    ),
    passes("bullets: {min: 2, max: 2}", PAGE),
    fails(
        "{bullets: {min: 1}, section: Notes}",
        PAGE,
        'section "Notes": 0 bullets, expected at least 1',
    ),
    passes("{not_contains: Bye, section: Steps}", PAGE),
    passes("{contains: Bye, section: Title}", PAGE),
    fails("{not_contains: x, section: Absent}", PAGE, 'no section "Absent"'),
]

JSON_PATHS = [
    passes("{equals: high, at: '$.issues[*].level'}", ISSUES),
    fails(
        "{equals: high, at: '$.issues[*].level', every: true}",
        ISSUES,
        '$.issues[*].level (one of 2 values): expected "high", found "low"',
    ),
    fails(
        "{not_contains: low, at: $..level}",
        ISSUES,
        '$..level (one of 2 values): contains forbidden "low"',
    ),
    fails("{not_contains: x, at: $.absent}", ISSUES, "$.absent selects nothing"),
    passes("{equals: 2.50, at: $..n}", ISSUES),
    fails("{equals: 7, at: $.n}", '{"n": "7"}', '$.n: expected 7, found "7"'),
    fails("{range: {min: 0}, at: $.ok}", ISSUES, "$.ok: expected a number, found true"),
    passes("{count: {max: 0}, at: $.absent}", ISSUES),
    passes("""{count: {min: 1, max: 1}, at: "$.issues[?match(@.level, 'h.*')]"}""", ISSUES),
    fails(
        "{count: {min: 2}, at: '$.issues[?@.n > 3]'}",
        ISSUES,
        "$.issues[?@.n > 3] selects 1 value, expected at least 2",
    ),
    fails("{equals: 2, at: $.n}", FENCED, "valid JSON, but fenced"),
    passes("{schema: {type: array}, at: $.issues}", ISSUES),
]

TOOL_CALLS = [
    passes("tool_call: find", tool_call("find", {"id": "7"})),
    passes("tool_call: {name: find, arguments: {id: '7'}}", tool_call("find", {"id": "7", "x": 1})),
    fails(
        "tool_call: {name: find, arguments: {id: 7}}",
        tool_call("find", {"id": "7"}),
        'expected a call of find with {"id": 7}, found find({"id": "7"})',
    ),
    passes("tool_call: {name: find, arguments: {price: 2.50}}", tool_call("find", {"price": 2.5})),
    fails("tool_call: find", "Sure.", "expected a call of find, found no call"),
    passes("no_tool_call", "Sure."),
    fails("no_tool_call: true", tool_call("find", {}), "expected no tool call, found find({})"),
    fails("contains: None", tool_call("find", {}), 'missing "None"'),
]

UNFINISHED_REPLIES = [
    fails(
        "contains: ten days",
        chat("Refunds take ten days unless", "length"),
        "cut off at the token limit",
    ),
    fails("not_contains: x", chat(None, "length"), "cut off at the token limit"),
    fails("not_contains: x", chat(None, refusal="No."), "refused"),
]


def one_case(project, server, check, reply, more=""):
    server.answer = reply
    project.set_up(server).write(
        CASES, f"id: a\ninput: question\nseverity: low\n{more}checks:\n  - {check}\n"
    )
    project.write("prompt/v1/tools.json", [{"name": "find"}])
    return project


@table(
    *SUBSTRINGS,
    *WHOLE_REPLY,
    *PATTERNS,
    *BOUNDS,
    *JSON_AND_SCHEMAS,
    *MARKDOWN,
    *JSON_PATHS,
    *TOOL_CALLS,
    *UNFINISHED_REPLIES,
)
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
