"""Each rule: the whole list of findings with positions, and near misses that stay silent."""

import json
import re

import pytest

from promptreg.lint.linter import RULES
from tests.support.project import CASES, ROOT, SYSTEM, case, shared_data
from tests.support.tables import row, table

USER, SCHEMA, MODEL, TOOLS = (
    f"prompt/v1/{name}" for name in ("user.md", "schema.json", "model.yaml", "tools.json")
)
CONFIG = "promptreg.yaml"
KEY = "sk-proj-" + "".join(reversed("Zq7Lw2mR9tN4vX1cB8yH3kD6fJ0sA5gP"))
CLOSED = (
    '{"type": "object", "additionalProperties": false, '
    '"properties": {"n": {"type": "integer"}, '
    '"all": {"type": "array", "items": {"$ref": "#/$defs/i"}}}, "$defs": {"i": {"const": "x"}}}'
)


def checks(*written):
    return {CASES: "input: Hello\nchecks:\n" + "".join(f"  - {each}\n" for each in written)}


@pytest.fixture
def lint(project, no_sockets):
    def lint(files):
        start = {"prompt/model.yaml": "model: gpt-6-luna", SYSTEM: "Be helpful."}
        project.write_all(start | checks("not_contains: sorry") | files)
        no_sockets()
        return project.json("lint")

    return lint


def finds(name, files, *findings, remedy=""):
    """Each finding is `rule file:line:column`. `remedy` is a part of the first one's remedy."""
    return row(name, files=files, expected=", ".join(findings), remedy=remedy)


FILE_FINDINGS = [
    finds(
        "trailing comma",
        {SCHEMA: '{\n  "type": "object",\n}'},
        "parse-error schema.json",
        remedy="trailing comma",
    ),
    finds(
        "repeated JSON key",
        {SCHEMA: '{"a": {"b": 1,\n "b": 2}}'},
        "parse-error schema.json:2:2",
        remedy="Keep one",
    ),
    finds("NaN", {SCHEMA: '{"minimum": NaN}'}, "parse-error schema.json:1:13", remedy="number"),
    finds(
        "comment in JSON",
        {SCHEMA: "{\n // why\n}"},
        "parse-error schema.json:2:2",
        remedy="no comments",
    ),
    finds(
        "Latin-1", {SYSTEM: b"ok\ncaf\xe9"}, "parse-error system.md:2:1", remedy="Save it as UTF-8"
    ),
    finds(
        "UTF-16",
        {SYSTEM: "hi".encode("utf-16-le")},
        "parse-error system.md:1:1",
        remedy="Save it as UTF-8",
    ),
    finds(
        "tab in YAML",
        {CASES: "input: a\nchecks:\n\t- json"},
        "parse-error cases.yaml:3:1",
        remedy="spaces",
    ),
    finds(
        "unquoted braces in YAML",
        {CASES: "input: {{name}}\n"},
        "parse-error cases.yaml:1:14",
        remedy="quotes",
    ),
    finds(
        "broken Jinja",
        {USER: "a\n{% if %}", MODEL: "template: jinja"},
        "parse-error user.md:2:1",
        remedy="template",
    ),
    finds(
        "misspelt case key",
        {CASES: '{"id":"a","input":"hi","cheks":[{"contains":"owl"}]}'},
        "unknown-key cases.yaml:1:24",
        remedy="`checks`",
    ),
    finds(
        "checks under vars",
        {CASES: "vars:\n  input: hi\n  checks: [json]"},
        "unknown-key cases.yaml:3:3",
        remedy="Move",
    ),
    finds(
        "must_pass on a case",
        {CASES: "input: a\nchecks: [json]\nmust_pas: true"},
        "unknown-key cases.yaml:3:1",
        remedy="severity",
    ),
    finds(
        "misspelt severity",
        {CASES: "input: a\nchecks: [json]\nseverity: hihg"},
        "unknown-key cases.yaml:3:11",
        remedy="`high`",
    ),
    finds(
        "slips in checks",
        checks("contians: a", "{contains: a, regex: b}", "{length: {max: 1}, min: 1}"),
        "unknown-key cases.yaml:3:5",
        "unknown-key cases.yaml:4:19",
        "unknown-key cases.yaml:5:24",
        remedy="`contains`",
    ),
    finds(
        "slips in settings",
        {MODEL: "temprature: 0\nseed: many"},
        "unknown-key model.yaml:1:1",
        "unknown-key model.yaml:2:7",
        remedy="`temperature`",
    ),
    finds(
        "misspelt rule",
        {CONFIG: "lint: {ignore: [unused-variables]}"},
        "unknown-key promptreg.yaml:1:17",
        remedy="`unused-variable`",
    ),
    finds(
        "misspelt file name",
        {"prompt/v1/shema.json": "{}"},
        "unknown-key shema.json:1:1",
        remedy="`schema.json`",
    ),
    finds(
        "schema outside a version",
        {"prompt/schema.json": "{}"},
        "unknown-key schema.json:1:1",
        remedy="each version",
    ),
    finds(
        "unknown extension",
        {"prompt/v1/user.j2": "{{input}}"},
        "unknown-key user.j2:1:1",
        remedy="`user.md`",
    ),
    finds(
        "key in settings",
        {MODEL: f"api_key: {KEY[8:]}"},
        "unknown-key model.yaml:1:1",
        "secret model.yaml:1:10",
    ),
    finds("empty prompt", {SYSTEM: "\n"}, "missing-file system.md:1:1"),
    finds(
        "absent input file",
        {CASES: "input: {file: gone.txt}\nchecks: [json]"},
        "missing-file cases.yaml:1:15",
    ),
    finds(
        "input outside the repository",
        {CASES: "input: {file: ../../../x}\nchecks: [json]"},
        "missing-file cases.yaml:1:15",
        remedy="in the repository",
    ),
    finds(
        "glob that matches nothing",
        {CONFIG: "fixtures: [tests/fixtures, 'evals/*.yaml']"},
        "missing-file promptreg.yaml:1:11",
    ),
    finds(
        "conflict in a prompt",
        {SYSTEM: "a\n<<<<<<< x\nb\n=======\nc\n>>>>>>> y\n"},
        "conflict-marker system.md:2:1",
    ),
    finds(
        "conflict in cases",
        {CASES: "<<<<<<< x\ninput: a\n=======\ninput: b\n>>>>>>> y\n"},
        "conflict-marker cases.yaml:1:1",
    ),
    finds("key in a prompt", {SYSTEM: f"Use {KEY}."}, "secret system.md:1:5"),
    finds(
        "one id twice",
        {CASES: "- {id: a, input: a, checks: [json]}\n- {id: a, input: b, checks: [json]}"},
        "duplicate-id cases.yaml:2:8",
    ),
    finds("two system files", {"prompt/v1/system.txt": "x"}, "duplicate-id system.txt:1:1"),
    finds(
        "invisible characters", {SYSTEM: "a\nb\u202ec\u200b"}, "invisible-character system.md:2:2"
    ),
    finds(
        "no active version",
        {CONFIG: "active: [v1]", "prompt/new/v1.md": "Hi", "tests/fixtures/new/b.yaml": case("b")},
        "unguarded-prompt v1.md:1:1",
        remedy="new/v1",
    ),
    finds(
        "no must-pass case", {CASES: case("a", severity="high")}, "unguarded-prompt system.md:1:1"
    ),
    finds(
        "misnamed version",
        {"prompt/v2-draft/system.md": "x"},
        "unguarded-prompt system.md:1:1",
        remedy="v1",
    ),
]

CASE_FINDINGS = [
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
        {"tests/fixtures/b.csv": 'id,input,not_contains\nb,x,"[p, q]"'},
        "check-vacuous b.csv:2:1",
        remedy="not_contains 2",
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

SCHEMA_FINDINGS = [
    finds(
        "misspelt type",
        {SCHEMA: '{"properties": {\n"a": {"type": "objekt"}}}'},
        "schema-invalid schema.json:2:15",
        remedy="`object`",
    ),
    finds(
        "dangling reference",
        {SCHEMA: '{"$ref": "#/$defs/a"}'},
        "schema-invalid schema.json:1:10",
        remedy="$defs",
    ),
    finds(
        "remote reference",
        {SCHEMA: '{"$ref": "http://127.0.0.1:9/a"}'},
        "schema-invalid schema.json:1:10",
        remedy="no other file or URL",
    ),
    finds("broken schema pattern", {SCHEMA: '{"pattern": "("}'}, "schema-invalid schema.json:1:13"),
    finds(
        "broken tool parameters",
        {TOOLS: '[{"name": "f", "parameters": {"type": "object", "required": 1}}]'},
        "schema-invalid tools.json:1:61",
    ),
    finds(
        "an example for a schema",
        {SCHEMA: '{"name": "r", "schema": {"answer": "x"}}'},
        "schema-vacuous schema.json:1:25",
        remedy="not an example",
    ),
    finds(
        "required but not allowed",
        {SCHEMA: '{"type": "object", "required": ["a"], "additionalProperties": false}'},
        "schema-unsatisfiable schema.json:1:32",
    ),
    finds(
        "minimum over maximum",
        {
            SCHEMA: (
                '{"type": "object", "required": ["a"], "properties": {"a":\n'
                '{"type": "number", "minimum": 2, "maximum": 1}}}'
            )
        },
        "schema-unsatisfiable schema.json:2:31",
    ),
    finds(
        "stray schema words",
        {
            SCHEMA: (
                '{"type": "object", "nullable": true,\n'
                '"properties": {"name": {}}, "required": ["nmae"]}'
            )
        },
        "schema-keyword-typo schema.json:1:20",
        "schema-keyword-typo schema.json:2:42",
    ),
    finds(
        "open object in strict mode",
        {
            MODEL: "structured_output: strict",
            SCHEMA: (
                '{"type":"object","additionalProperties":false,"required":["a"],'
                '"properties":{"a":\n'
                '{"type":"object","properties":{"b":{"type":"string"}}}}}'
            ),
        },
        "strict-schema schema.json:2:1",
        remedy="additionalProperties",
    ),
]

SETTING_FINDINGS = [
    finds(
        "no model", {"prompt/model.yaml": "seed: 1"}, "setting-range model.yaml:1:1", remedy="model"
    ),
    finds(
        "settings out of range",
        {MODEL: "top_p: 1.5\nmax_tokens: 0\nprovider: anthropic"},
        "setting-range model.yaml:1:8",
        "setting-range model.yaml:2:13",
    ),
    finds(
        "user name in the URL", {MODEL: "base_url: http://a@b/v1"}, "setting-range model.yaml:1:11"
    ),
    finds(
        "bad tool name and parameters",
        {TOOLS: '[{"name": "a b", "parameters": {"type": "string"}}]'},
        "tool-invalid tools.json:1:11",
        "tool-invalid tools.json:1:32",
    ),
    finds(
        "call of an unknown tool",
        checks("tool_call: fnd") | {TOOLS: '[{"name": "find"}]'},
        "tool-invalid cases.yaml:3:16",
        remedy="`find`",
    ),
    finds(
        "choice of an unknown tool",
        {MODEL: "tool_choice: {type: function, function: {name: f}}"},
        "tool-invalid model.yaml:1:14",
    ),
    finds(
        "JSON mode", {MODEL: "structured_output: json"}, "json-mode-without-json model.yaml:1:20"
    ),
    finds(
        "no judge or embeddings",
        checks("rubric: a", "similar: b"),
        "judge-missing cases.yaml:3:13",
        "judge-missing cases.yaml:4:14",
        remedy="judge: {model",
    ),
    finds(
        "unsupported seed",
        {MODEL: "provider: gemini\nseed: 1"},
        "provider-unsupported model.yaml:2:7",
    ),
    finds(
        "retired model", {MODEL: "model: o3"}, "model-retired model.yaml:1:8", remedy="gpt-6-luna"
    ),
    finds(
        "retired judge",
        {CONFIG: "judge: {model: gpt-4}"},
        "model-retired promptreg.yaml:1:16",
        remedy="gpt-6-luna",
    ),
]

FINDINGS = [*FILE_FINDINGS, *CASE_FINDINGS, *SCHEMA_FINDINGS, *SETTING_FINDINGS]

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
        "prompt/v1/notes.md": "x",
        "prompt/v1/system.old.md": "x",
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
        MODEL: "tool_choice: required",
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


@table(*FINDINGS)
def test_findings(lint, files, expected, remedy):
    report = lint(files)
    # Python versions disagree on where a trailing comma is.
    template = "{} {}:{}:{}" if ":" in expected else "{} {}"
    found = [template.format(rule, file.split("/")[-1], *at) for rule, file, *at in report.findings]
    assert ", ".join(found) == expected
    assert remedy in report["lint"][0]["remedy"]
    assert KEY[8:] not in json.dumps(report)
    assert report.code == any(each["level"] == "error" for each in report["lint"])


@pytest.mark.parametrize("files", NEAR_MISSES.values(), ids=NEAR_MISSES)
def test_near_misses(lint, files):
    assert lint(files)["lint"] == []


SECTIONS = dict(
    re.findall(r"^## (\S+)\n(.*?)(?=^## |\Z)", (ROOT / "docs/rules.md").read_text(), re.M | re.S)
)


def test_every_rule_is_tested_and_documented():
    assert (
        RULES.keys()
        == SECTIONS.keys()
        == {each.split()[0] for row in FINDINGS for each in row.cells["expected"].split(", ")}
    )


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("which", ["Bad", "Good"])
def test_documented_examples(lint, rule, which):
    blocks = re.findall(
        r"^(With|Bad|Good) `(.*?)`:\n\n```\w+\n(.*?)```", SECTIONS[rule], re.M | re.S
    )
    report = lint({path: text for label, path, text in blocks if label in ("With", which)})
    level = "warning" if "*Warning" in SECTIONS[rule] else "error"
    assert [(each["rule"], each["level"]) for each in report["lint"]] == [(rule, level)] * (
        which == "Bad"
    )


def test_a_finding_shows_its_line_and_one_broken_file_hides_no_other(lint, project):
    report = lint(
        {
            "tests/fixtures/a.json": "{",
            "tests/fixtures/b.jsonl": '{"input": \n{"input": 1}',
            USER: "Hi {{inptu}}",
        }
    )
    assert [each[0] for each in report.findings] == [
        "missing-variable",
        "parse-error",
        "parse-error",
        "check-vacuous",
    ]
    assert project.run("lint").says(
        "prompt/v1/user.md:1:4: error [missing-variable] {{inptu}} has no value"
    )
    assert project.run("lint").says("| Hi {{inptu}} Did you mean `input`?")


@pytest.mark.parametrize(
    "fault", [{"vars": {"spare": 1}}, {"sevrity": "low"}, {"checks": [{"regex": "("}]}]
)
def test_a_fault_shared_by_500_cases_is_one_finding(lint, fault):
    (finding,) = lint({CASES: [case(f"t{number}", **fault) for number in range(500)]})["lint"]
    assert finding["count"] == 500
    assert "500 cases" in finding["message"]


def test_ignoring_and_strict(lint, project):
    spare = {f"tests/fixtures/{name}/a.yaml": case(name, vars={"spare": 1}) for name in ("x", "y")}
    assert len(lint(spare)["lint"]) == 2
    assert project.run("lint").code == 0
    assert project.run("lint", "--strict").code == 1
    by_path = lint(
        {CONFIG: "lint: {ignore: [{rule: unused-variable, path: 'tests/**/x/*.yaml'}]}"} | spare
    )
    assert [each["file"] for each in by_path["lint"]] == ["tests/fixtures/y/a.yaml"]
    assert lint(
        {CONFIG: "lint: {ignore: [unused-variable, parse-error]}", SCHEMA: "{"}
    ).findings == [("parse-error", SCHEMA, 1, 2)]


def test_fabric_prompts_raise_no_error(project):
    prompts = json.loads((shared_data("fabric") / "system-prompts.json").read_text())
    project.write("prompts/model.yaml", "model: gpt-6-luna")
    for name, text in prompts.items():
        project.write_all(
            {f"prompts/{name}/v1/system.md": text, f"tests/fixtures/{name}/a.yaml": case("a")}
        )
    report = project.json("lint")
    assert len(prompts) == 97
    assert report.code == 0
    assert {each["rule"] for each in report["lint"]} <= {"invisible-character"}


def test_ifeval_has_exactly_two_impossible_cases(lint):
    report = lint(
        {"tests/fixtures/ifeval.jsonl": (shared_data("ifeval") / "cases.jsonl").read_bytes()}
    )
    found = [(each["rule"], *each["cases"]) for each in report["lint"]]
    assert found == [
        ("contradictory-checks", "ifeval-1627"),
        ("contradictory-checks", "ifeval-3718"),
    ]
