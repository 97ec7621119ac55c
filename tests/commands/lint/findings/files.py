"""Findings about files: their syntax, keys, names and stray content."""

from tests.support.lint import CONFIG, KEY, MODEL, SCHEMA, USER, checks, finds
from tests.support.project import CASES, SYSTEM, case

FILE_FINDINGS = [
    finds("front matter", {SYSTEM: "---\ntitle: Bot\n---\nHi."}, "front-matter system.md:1:1"),
    finds("one name", {"tests/fixtures/Cases.yaml": [case("late")]}, "name-clash cases.yaml:1:1"),
    finds("no case", {"tests/fixtures/new.yaml": ""}, "empty-case-file new.yaml:1:1"),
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
        "wrong-type cases.yaml:3:11",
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
        "wrong-type model.yaml:2:7",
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
        "misnamed-file shema.json:1:1",
        remedy="`schema.json`",
    ),
    finds(
        "schema outside a version",
        {"prompt/schema.json": "{}"},
        "misnamed-file schema.json:1:1",
        remedy="each version",
    ),
    finds(
        "unknown extension",
        {"prompt/v1/user.j2": "{{input}}"},
        "misnamed-file user.j2:1:1",
        remedy="`user.md`",
    ),
    finds(
        "key in settings",
        {MODEL: f"api_key: {KEY[8:]}"},
        "unknown-key model.yaml:1:1",
        "secret model.yaml:1:10",
    ),
    finds("check with no kind", checks("{soft: true}"), "missing-key cases.yaml:3:5"),
    finds("tool call with no name", checks("tool_call: {}"), "missing-key cases.yaml:3:16"),
    finds("stray file", {"prompt/v1/examples.md": "x"}, "unread-file examples.md:1:1"),
    finds(
        "reference to a key that is gone",
        {"a.yaml": "greeting: Hi", CONFIG: "sources:\n  a: {system: 'a.yaml:greting'}"},
        "source-unresolved promptreg.yaml:2:15",
        remedy="`greeting`",
    ),
    finds(
        "text that is chosen as the code runs",
        {"a.py": "A = 'a'\nif b:\n  A = 'c'", CONFIG: "sources:\n  a: {system: 'a.py:A'}"},
        "source-dynamic a.py:3:1",
        remedy="into a constant",
    ),
    finds(
        "wording that a case stands in for",
        {
            "a.py": "def a(input='Be very brief.'):\n  return f'Hi. {input}'",
            CONFIG: "sources:\n  a: {system: 'a.py:a', settings: {model: gpt-6-luna}}",
            "tests/fixtures/a/cases.yaml": "input: Hello\nchecks: [{contains: Hi}]",
        },
        "source-unguarded a.py:1:1",
        remedy="to a template",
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
        "attachment that is no image",
        {CASES: "attachments: files/a.png\nchecks: [json]", "tests/fixtures/files/a.png": "<svg>"},
        "attachment-invalid cases.yaml:1:14",
        remedy="Save it as PNG",
    ),
    finds(
        "content parts in quotes",
        {CASES: """input: '[{"type": "text", "text": "Hi"}]'\nchecks: [{contains: Hi}]"""},
        "parts-as-text cases.yaml:1:1",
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
