"""Each kind of check, on replies that pass and replies that fail."""

import inspect
import json

from promptreg.checks.grading import worst_status
from promptreg.checks.table import KINDS
from promptreg.replies.apis.table import parse_reply
from promptreg.replies.reply import Reply
from tests.support.cases import FENCED
from tests.support.server import chat, tool_call
from tests.support.tables import row, table
from tests.unit.checks.support import results_of, with_checks

ISSUES = '{"issues": [{"level": "high", "n": 2.5}, {"level": "low", "n": 7}], "ok": true}'
PAGE = (
    "# Title\n\n## **Steps**:\n\n1. one\n   - nested\n2. two\n\n```\n# code\n- "
    "no\n```\n\nNotes\n-----\nBye\n"
)


def passes(check, reply):
    """The check is written as in a YAML file."""
    return row(f"{check} passes", check=check, reply=reply, reason=None)


def fails(check, reply, reason):
    return row(f"{check} fails", check=check, reply=reply, reason=reason)


SUBSTRINGS = [
    passes("any_of: [{at: $.a, equals: 1}, {contains: '{{input}}'}]", "a question"),
    fails(
        "any_of: [{contains: x}, {regex: y}]",
        "a",
        'no alternative holds: missing "x"; no match for /y/',
    ),
    passes("none_of: [json, {starts_with: b}]", "a"),
    passes("none_of: [{at: $.a, equals: 1}, {at: $.b, range: {min: 1}}]", '{"a": 2, "b": null}'),
    passes("none_of: [{at: $.a, equals: 1, fences: true}]", '```\n{"a": 2}\n```'),
    passes("none_of: [{equals: {a: 1}, fences: true}]", '```\n{"a": 2}\n```'),
    passes("none_of: [{equals: '[none]'}, {equals: 1}]", "a"),
    fails(
        "none_of: [{at: $.a, equals: 1}]",
        '```\n{"a": 1}\n```',
        'cannot rule out {"equals": 1, "at": "$.a"}: valid JSON, but fenced',
    ),
    fails("none_of: [{starts_with: a}]", "a", 'the forbidden {"starts_with": "a"} holds'),
    passes("{range: {above: 4}, after: parseFloat}", "5 kg"),
    fails("range: {below: 5}", "5", "found 5, expected less than 5"),
    passes("schema: true", "1"),
    fails("schema: false", "1", "breaks the schema at $: False schema does not allow 1"),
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
    passes("equals: 2.50", "2.5"),
    fails("equals: '2.50'", "2.5", 'expected "2.50", found "2.5"'),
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
    fails("{equals: 7, at: $.n}", '{"n": "07"}', '$.n: expected 7, found "07"'),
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
        tool_call("find", {"id": "07"}),
        'expected a call of find with {"id": 7}, found find({"id": "07"})',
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
def test_kind(check, reply, reason):
    project = {"fields": "severity: low", "files": {"prompt/v1/tools.json": [{"name": "find"}]}}
    findings = with_checks(check, **project).findings()
    assert [each.message for each in findings if each.level == "error"] == []
    live = parse_reply("chat", (chat(reply) if isinstance(reply, str) else reply).body)
    stored = Reply.from_fields(json.loads(json.dumps(live.to_fields())))
    for each in (live, stored):
        results = results_of(check, each, **project)
        reasons = [result.outcome.reason for result in results if result.outcome.status != "pass"]
        assert (worst_status(results), reasons) == (("fail", [reason]) if reason else ("pass", []))


def test_every_kind_that_loads_is_evaluated():
    assert all(kind.name == name for name, kind in KINDS.items())
    assert all(inspect.iscoroutinefunction(kind.evaluate) for kind in KINDS.values())
