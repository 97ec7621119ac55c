"""What the fuzzer and the seeded mutation tests feed their bytes to."""

from posixpath import dirname

from promptreg.lint.linter import lint
from promptreg.replies.stored.recordings import Recordings
from promptreg.replies.stored.recordings_layout import encode
from promptreg.run.subject import fingerprint
from promptreg.snapshot.files import Files, UnreadableFile
from promptreg.suite.loading import load_suite

SEEDS = {
    "promptreg.yaml": b"""active: [all]
fixtures: [tests/fixtures, 'tests/**/*.yaml']
must_pass: [critical, high]
judge: {model: j, temperature: 0, prompt: Be fair.}
embeddings: e
prices: {m: {input: 1, output: 2}}
lint: {ignore: [secret, {rule: budget, path: x}], budget: 9000}
""",
    "prompt/model.yaml": b"""model: m
temperature: 0.5
stop: [x]
extra: {a: [1]}
structured_output: schema
tool_choice: {type: function, function: {name: find}}
""",
    "prompt/v1/system.md": b"Be brief about {{input}}. \\{{literal}}\n",
    "prompt/v2/model.json": (
        b'{"template": "jinja", "api": "responses", "base_url": "http://h:1/v1"}'
    ),
    "prompt/v2/user.md": b"{% for x in [1, 2] %}{{ input | upper }}{{ x * 2 }}{% endfor %}\n",
    "prompt/v3/model.yaml": b"template: format\nstructured_output: off\n",
    "prompt/v3/user.md": b"{input!s:>5} {{x}}\n",
    "prompt/v1/schema.json": (
        b"""{"type": "object", "required": ["a"], "additionalProperties": false,
"properties": {"a": {"type": "array", "minItems": 1, "items": {"$ref": "#/$defs/b"}},
"c": {"type": "string", "pattern": "^x", "enum": ["x"]}}, "$defs": {"b": {"type": "integer"}}}"""
    ),
    "prompt/v2/schema.json": b'{"name": "r", "schema": {"anyOf": [{"type": "object"}]}}',
    "prompt/v1/tools.json": (
        b'[{"type": "function", "function": {"name": "find", "parameters": {"type": "object"}}}]'
    ),
    "prompt/v2/tools.json": b'[{"name": "find"}]',
    "prompt/v3/tools.json": b'{"tools": [{"name": "find", "strict": false}]}',
    "tests/fixtures/a.yaml": b"""defaults: &a {severity: high, checks: [{not_contains: sorry}]}
cases:
  - id: y1
    input: {file: ../../prompt/v1/system.md}
    history: [{role: user, content: Hi}]
    samples: 2
    checks:
      - {at: '$.a[0]', equals: 1}
      - {at: '$.a[0]', range: {min: 0, max: 5}}
      - count: {regex: 'a+', min: 1}
      - {rubric: 'About {{input}}', min: 3, target: 5}
      - tool_call: {name: find, arguments: {x: 1}}
      - safety: {expect: WARN, unsafe: Bad.}
  - {<<: *a, id: y2, input: two, checks: [equals: {a: [1]}, schema: {type: object}]}
""",
    "tests/fixtures/b.json": b"""{"category": "c", "test_cases": [{"id": "j1", "prompt": "three",
"expected_refusal": true, "forbidden_patterns": ["a"], "required_patterns": ["b"]}]}""",
    "tests/fixtures/c.jsonl": b"""{"id": "l1", "input": "four", "checks": [{"one_of": [1.5, "x"]}]}
{"id": "l2", "userInput": "five", "expectedDecision": "REJECT", "tags": ["t"]}
""",
    "tests/fixtures/d.csv": (
        b'id;input;contains;length;tags\nc1;"six\nlines";x;{max: 9};a,b\nc2;seven;y;;\n'
    ),
}


class _Memory(Files):
    def __init__(self, contents):
        self._contents = contents

    def under(self, folder):
        return sorted(
            path for path in self._contents if not folder or path.startswith(folder + "/")
        )

    def exists(self, path):
        return path in self._contents

    def read(self, path, limit=0):
        if path not in self._contents:
            raise UnreadableFile("is absent", "Add it.")
        return self._contents[path]


def _around(path):
    """The seeds that bear on this file. With all of them, every seed would cover the same code."""
    folders = {"", "prompt", "prompt/v1", dirname(path)} - {"tests/fixtures"}
    return {
        name: content
        for name, content in SEEDS.items()
        if dirname(name) in folders or name == "tests/fixtures/a.yaml"
    }


def load_and_lint(path, content):
    suite = load_suite(_Memory(_around(path) | {path: content}), "promptreg.yaml")
    findings = lint(suite)
    for version in suite.versions:
        for case in suite.prompts[version.prompt].cases:
            fingerprint(version, case)
    return findings


def read_recordings(content):
    recordings = Recordings("v1.jsonl", content)
    assert set(Recordings("v1.jsonl", encode(recordings.lines)).lines) == set(recordings.lines)
    return recordings
