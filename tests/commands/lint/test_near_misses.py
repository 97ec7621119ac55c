"""Files that come close to breaking a rule, and must raise nothing."""

import pytest

from tests.support.lint import CLOSED, CONFIG, KEY, MODEL, SCHEMA, TOOLS, USER, checks
from tests.support.project import CASES, SYSTEM, case

NEAR_MISSES = {
    "YAML anchors and tags": {
        CASES: (
            "defaults: &d {severity: critical}\n"
            "cases:\n"
            "  - {<<: *d, id: a, input: !!str 1, checks: [json]}\n"
        )
    },
    "braces that are no placeholder": {
        USER: 'Like {"a":{"b":1}} {{ input }} \\{{x}} {{}} {{1}} {y} $z'
    },
    "guarded Jinja variable": {
        USER: "{{ input }}{% if x is defined %}{{ x }}{% endif %}",
        MODEL: "template: jinja",
    },
    "placeholder in an old version": {SYSTEM: "{{gone}}", "prompt/v2/system.md": "New."},
    "extra settings and stray files": {
        MODEL: "extra: {anything: 1}",
        "prompt/notes.md": "x",
        "prompt/v1/.system.md.swp": "x",
    },
    "references by id": {
        SCHEMA: (
            '{"$id": "http://x/a", "$defs": {"a": {"$id": "b", "type": "null"}}, '
            '"anyOf": [{"$ref": "b"}, {"items": {"$ref": "#"}}]}'
        )
    },
    "draft 7 references": {
        SCHEMA: (
            '{"$schema": "http://json-schema.org/draft-07/schema#", "definitions": {"a": {}}, '
            '"items": [{"$ref": "#/definitions/a"}]}'
        )
    },
    "keywords as property names": {
        SCHEMA: (
            '{"properties": {"$ref": {"enum": [{"$ref": "x", "requird": 1}]}, "tpye": {}}, '
            '"x-note": 1}'
        )
    },
    "empty schema": {SCHEMA: "{}"},
    "true as a schema": {SCHEMA: "true"},
    "one check is case-sensitive": checks(
        "contains: Able", "{not_contains: able, case_sensitive: true}"
    ),
    "different sections": checks("{contains: a, section: A}", "{not_contains: a, section: B}"),
    "any of several values": checks("{equals: a, at: '$[*]'}", "{equals: b, at: '$[*]'}"),
    "one alternative is left": checks("contains_any: [ab, c]", "not_contains: a"),
    "checks that agree": checks("equals: yes", "regex: YES", "one_of: [Yes, No]"),
    "equals ignores case in JSON": (
        checks("equals: {a: X}") | {SCHEMA: '{"properties": {"a": {"const": "x"}}}'}
    ),
    "input used only by a check": checks("contains: '{{input}}'") | {USER: "Tell a joke."},
    "one input for two prompts": {
        "prompt/b/v1.md": "x",
        "tests/fixtures/b/cases.yaml": "input: Hello\nchecks: [json]",
    },
    "sound patterns": checks(r"regex: '\bx\b'", "regex: '^$'"),
    "the schema is the only check": {CASES: "input: a", SCHEMA: '{"type": "object"}'},
    "default checks and a skipped case": {
        CASES: "defaults: {checks: [json]}\ncases: [{id: a, input: a}, {id: b, skip: later}]"
    },
    "one branch allows the path": (
        checks("{at: $.a.b, equals: 1}")
        | {SCHEMA: '{"anyOf": [{"additionalProperties": false}, {}]}'}
    ),
    "paths that the schema allows": (
        checks(
            "{at: $.x, count: {max: 0}}", "{at: '$.all[0]', equals: X}", "{at: $.n, equals: '1'}"
        )
        | {SCHEMA: CLOSED}
    ),
    "blank user template": {USER: "\n"},
    "sound counts": checks(
        "{at: $.a, count: {min: 1}}",
        "{at: $.b, count: {min: 1, max: 1}}",
        "{at: '$.c[*]', count: {min: 2}}",
    ),
    "Jinja shown as code": {
        SYSTEM: "Use `{% if x %}`, as in\n```\n{% for a in b %}{% endfor %}{% endif %}\n```\n"
    },
    "the version has its own schema": {"prompt/schema.json": "{}", SCHEMA: "{}"},
    "lines like conflict markers": {SYSTEM: "Title\n=======\n>>>>>>> quoted\n<<<<<<< a\n"},
    "text like a key": {
        SYSTEM: f"Use sk-{'x' * 40}, sk-your-key or a task-{KEY[8:]}.",
        MODEL: "extra: {api_key: $MY_SERVICE_KEY}",
    },
    "own server, own ranges": {MODEL: "base_url: http://127.0.0.1:1\ntemperature: 5"},
    "built-in and bare tools": {
        TOOLS: '[{"type": "web_search"}, {"name": "a-B_1", "parameters": {}}]',
        MODEL: "tool_choice: required\napi: responses",
    },
    "unsatisfiable but optional": {
        SCHEMA: '{"type": "object", "properties": {"a": {"type": "string", "enum": [1]}}}'
    },
    "open object outside strict mode": {
        SCHEMA: '{"type": "object", "properties": {"a": {}}}',
        MODEL: "structured_output: schema",
    },
    "JSON mode on an own server": {MODEL: "structured_output: json\nbase_url: http://127.0.0.1:1"},
    "the input names JSON": {
        MODEL: "structured_output: json",
        CASES: "input: as Json\nchecks: [json]",
    },
    "variable of an old version": {
        CASES: "input: a\nvars: {old: 1}\nchecks: [json]",
        SYSTEM: "{{old}}",
        "prompt/v2/system.md": "New.",
    },
    "judge by name": checks("rubric: a") | {CONFIG: "judge: gpt-6-luna"},
    "emoji, joiners and escapes": {
        SYSTEM: (
            "\U0001f469\u200d\U0001f4bb a\u200cb \U0001f3f4\U000e0067\U000e0062\U000e0073\U000e007f"
        ),
        CASES: '{input: "\\u200b", checks: [json]}',
    },
    "own must-pass severity": {CASES: case("a", severity="high"), CONFIG: "must_pass: [high]"},
    "one request, other checks": {
        CASES: "- {id: a, input: a, checks: [json]}\n- {id: b, input: a, checks: [contains: a]}"
    },
    "temperature on a chat model": {
        MODEL: "model: gpt-5-chat-latest\ntemperature: 0",
        CONFIG: "lint: {ignore: model-retired}",
    },
    "Azure deployment name": {MODEL: "model: gpt-4\nprovider: azure"},
    "retired model in an old version": {MODEL: "model: gpt-4", "prompt/v2/system.md": "New."},
    "exactly the budget": {CONFIG: "lint: {budget: 16}"},
}


@pytest.mark.parametrize("files", NEAR_MISSES.values(), ids=NEAR_MISSES)
def test_near_misses(lint, files):
    assert lint(files)["lint"] == []
