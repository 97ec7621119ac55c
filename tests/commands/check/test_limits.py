"""Oversized and explosive input is refused, with no traceback and no hang."""

import pytest

from tests.support.project import CASES, RECORDINGS, SYSTEM, case

USER = "prompt/v1/user.md"
JINJA = {"prompt/v1/model.yaml": "template: jinja"}
SLOW, STUCK = "^(a|aa)+$", '"' + "a" * 60 + '!"'


def checking(check):
    return {CASES: [case("a", checks=[check])]}


def alias_bomb():
    levels = (f"  l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 10)}]\n" for n in range(1, 10))
    return "vars:\n  l0: &l0 x\n" + "".join(levels)


def reference_bomb():
    levels = {f"l{n}": {"allOf": [{"$ref": f"#/$defs/l{n + 1}"}] * 2} for n in range(60)}
    return {"$ref": "#/$defs/l0", "$defs": levels | {"l60": {}}}


def limit(*, files=dict, reply="", said):
    """`files` is a function, so that a huge file is built only when its test runs."""
    return files, reply, said


LIMITS = {
    "file": limit(files=lambda: {SYSTEM: "x" * (16 * 2**20 + 1)}, said="larger than 16 MiB"),
    "recordings": limit(
        files=lambda: {RECORDINGS: b"\n" * (256 * 2**20 + 1)}, said="larger than 256 MiB"
    ),
    "cases": limit(
        files=lambda: {"tests/fixtures/a.jsonl": '{"input": 1}\n' * 100_001},
        said="more than 100,000 cases",
    ),
    "yaml nesting": limit(files=lambda: {CASES: "input: " + "[" * 100_000}, said="100 levels"),
    "json nesting": limit(
        files=lambda: {"prompt/v1/schema.json": '{"not":' * 101 + "{}" + "}" * 101},
        said="100 levels",
    ),
    "json recursion": limit(
        files=lambda: {"tests/fixtures/a.json": "[" * 1_000_000}, said="100 levels"
    ),
    "aliases": limit(files=lambda: {CASES: alias_bomb()}, said="1,000,000 values"),
    "alias loop": limit(files=lambda: {CASES: "input: &a [*a]"}, said="names nothing"),
    "reply": limit(reply="x" * (8 * 2**20), said="over 8 MiB"),
    "reply nesting": limit(
        files=lambda: checking("json"), reply="[" * 101 + "]" * 101, said="100 levels"
    ),
    "regex": limit(files=lambda: checking({"not_regex": SLOW}), reply=STUCK[1:], said="over 1 s"),
    "regex size": limit(
        files=lambda: checking({"regex": "((a{1000}){1000}){1000}"}), said="repeats over"
    ),
    "path regex": limit(
        files=lambda: checking({"json": True, "at": "$[?match(@, '(a|aa)+')]"}),
        reply=f"[{STUCK}]",
        said="over 1 s",
    ),
    "schema pattern": limit(
        files=lambda: {
            "prompt/v1/schema.json": {
                "$schema": "http://json-schema.org/draft-07/schema#",
                "items": {"$ref": "#"},
                "pattern": SLOW,
            }
        },
        reply=f"[{STUCK}]",
        said="over 1 s",
    ),
    "schema keys": limit(
        files=lambda: checking(
            {"schema": {"unevaluatedProperties": False, "patternProperties": {SLOW: {}}}}
        ),
        reply=f"{{{STUCK}: 1}}",
        said="over 1 s",
    ),
    "schema references": limit(
        files=lambda: {"prompt/v1/schema.json": reference_bomb()}, reply="1", said="over 5 s"
    ),
    "schema loop": limit(
        files=lambda: {"prompt/v1/schema.json": {"$ref": "#"}}, reply="1", said="cannot be applied"
    ),
    "jinja size": limit(files=lambda: JINJA | {USER: "{{ input * 10**10 }}"}, said="too large"),
    "jinja loops": limit(
        files=lambda: (
            JINJA | {USER: "{{input}}" + "{% for a in range(9999) %}" * 3 + "{% endfor %}" * 3}
        ),
        said="steps",
    ),
}


@pytest.mark.parametrize("name", LIMITS)
def test_limits_are_refused_within_a_cap_on_memory_and_processor_time(project, server, name):
    files, server.answer, said = LIMITS[name]
    project.set_up(server, [case("a")]).write_all(files())
    ran = project.sh("ulimit -v 1500000 && ulimit -t 40 && promptreg check")
    (project.path / RECORDINGS).unlink(missing_ok=True)
    assert ran.code in (1, 3), ran.output[:2000]
    assert ran.says(said), ran.output[:2000]


def test_an_oversized_blob_does_not_spoil_the_next_read(shop):
    shop.write_all({SYSTEM: "x" * (16 * 2**20 + 1), CASES: "["})
    assert [each[0] for each in shop.changed().findings] == ["missing-file", "parse-error"]
