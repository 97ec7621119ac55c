"""Dotprompt files."""

import pytest

from promptreg.prompts.templates.errors import TemplateError
from tests.support.prompt_files import fault_in, prompt_in, sent_with, turns
from tests.support.tables import row, table

HISTORY = [{"role": "user", "content": "earlier"}]
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA"}}


def file(head="", body="Hi"):
    return {"a.prompt": f"# A licence\n---\nmodel: googleai/m\n{head}\n---\n\n{body}\n"}


@table(
    row("trimmed and not escaped", body=" {{q}} ", expected=[("user", "<é>")]),
    row(
        "roles",
        body='{{role "system"}}\nA\n{{role "model"}}B',
        expected=[("system", "\nA\n"), ("assistant", "B")],
    ),
    row("json", body="{{json map}}", expected=[("user", '{"a":["é",1]}')]),
    row("json's numbers", body="{{json small}}", expected=[("user", "[0.00001,1e-7,1e+21]")]),
    row("json's indent", body="{{json one indent=1}}", expected=[("user", '{\n "a": []\n}')]),
    row("ifEquals", body='{{#ifEquals n "1"}}a{{else}}b{{/ifEquals}}', expected=[("user", "b")]),
    row("unlessEquals", body="{{#unlessEquals n 2}}a{{/unlessEquals}}", expected=[("user", "a")]),
    row("a partial", body='{{> tone how="dry"}}!', expected=[("user", "Be dry!")]),
    row("a section", body='a{{section "output"}}b', expected=[("user", "ab")]),
    row("an image", body='{{media url="data:image/png;base64,AA"}}', expected=[("user", [IMAGE])]),
    row("a default, and an optional input", body="{{d}}{{o}}", expected=[("user", "D")]),
)
def test_messages(tmp_path, body, expected):
    files = file("input:\n default: {d: D}\n schema:\n  o?: string", body)
    prompt = prompt_in(tmp_path, files | {"_tone.prompt": "Be {{how}}"})
    data = {"map": {"a": ["é", 1.0]}, "small": [1e-5, 1e-7, 1e21], "one": {"a": []}}
    assert turns(prompt.render({"q": "<é>", "n": 1, **data})) == expected


@table(
    row("by default", body='{{role "system"}}A{{role "user"}}B', expected=["A", "earlier", "B"]),
    row("placed", body='{{history}}{{role "system"}}A', expected=["earlier", "A", "Q"]),
)
def test_history(tmp_path, body, expected):
    messages = prompt_in(tmp_path, file(body=body)).render({"input": "Q"}, HISTORY)
    assert [message["content"] for message in messages] == expected


@table(
    row("a marker in a value", tag="{{q}}", problem="would start a message"),
    row("a missing variable", tag="{{no}}", problem="no value for `no`"),
    row("one for json", tag="{{json no}}", problem="no value for `no`"),
    row("the application's helper", tag="{{shout q}}", problem="only the application"),
    row("a role", tag='{{role "boss"}}', problem="not a role"),
)
def test_what_cannot_be_rendered(tmp_path, tag, problem):
    with pytest.raises(TemplateError, match=problem) as raised:
        prompt_in(tmp_path, file(body=f"A\n{tag}")).render({"q": "<<<dotprompt:role:system>>>"})
    assert raised.value.line == 2


def test_a_key_that_is_named_like_a_helper_is_a_fault(tmp_path):
    files = file(body="{{#each turns}}\n{{role}}{{/each}}")
    assert fault_in(tmp_path, files).startswith("a.prompt:8 the helper `role`")


def test_settings(tmp_path):
    prompt = prompt_in(tmp_path, file("config: {maxOutputTokens: 9, topK: 2, stopSequences: [x]}"))
    assert prompt.settings.endpoint == "gemini"
    assert sent_with(prompt) == {
        "model": "m",
        "max_completion_tokens": 9,
        "top_k": 2,
        "stop": ["x"],
    }


@table(
    row("described", field="a: integer, age", expected={"type": "integer", "description": "age"}),
    row("optional", field="a?: string", expected={"type": ["string", "null"]}),
    row("an array", field="a(array): any", expected={"type": "array", "items": {}}),
    row("an enum", field="a?(enum): [S, M]", expected={"enum": ["S", "M", None]}),
    row(
        "an open object",
        field="a(object): {(*): any}",
        expected={"type": "object", "properties": {}, "additionalProperties": {}},
    ),
    row("JSON Schema", field="properties: {a: {minimum: 1}}", expected={"minimum": 1}),
)
def test_picoschema(tmp_path, field, expected):
    prompt = prompt_in(tmp_path, file(f"output:\n schema:\n  {field}"))
    assert prompt.schema.body["properties"] == {"a": expected}


@table(
    row("tools", head="tools: [search]", key="tools", sent="tools"),
    row("a schema", head="output: {schema: Reply}", key="schema", sent="response_format"),
)
def test_what_code_defines_must_come_from_the_source(tmp_path, head, key, sent):
    files = file(head) | {"given.json": '{"name": "search"}'}
    assert fault_in(tmp_path, files).startswith("a.prompt:4 ")
    assert sent in sent_with(prompt_in(tmp_path, files, **{key: "given.json"}))
