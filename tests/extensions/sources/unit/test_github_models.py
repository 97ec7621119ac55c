"""The .prompt.yml files of GitHub Models."""

from tests.support.prompt_files import fault_in, prompt_in, sent_with, turns
from tests.support.tables import row, table

SCHEMA = """responseFormat: json_schema\njsonSchema: '{"name": "n", "schema": {"a": 0.5}}'"""


def file(rest="", content="Hi", role="user"):
    message = f"{{role: {role}, content: '{content}'}}"
    return {"a.prompt.yml": f"model: openai/m\nmessages: [{message}]\n{rest}"}


@table(
    row("not escaped", content="{{q}}", expected="<{{q}}>"),
    row("spaces", content="{{ q }}", expected="{{ q }}"),
    row("a backslash", content=r"\{{n}}", expected=r"\[1 map[a:true]]"),
)
def test_placeholders(tmp_path, content, expected):
    prompt = prompt_in(tmp_path, file(content=content))
    assert turns(prompt.render({"q": "<{{q}}>", "n": [1, {"a": True}]})) == [("user", expected)]


@table(
    row("unused", content="A", expected=[("system", "A"), ("user", "Q")]),
    row("used", content="A {{input}}", expected=[("system", "A Q")]),
)
def test_the_input_is_sent_once(tmp_path, content, expected):
    prompt = prompt_in(tmp_path, file(content=content, role="System"))
    assert turns(prompt.render({"input": "Q"})) == expected


@table(
    row("parameters", rest="modelParameters: {maxTokens: 9}", expected={"max_tokens": 9}),
    row(
        "JSON",
        rest="responseFormat: json_object",
        expected={"response_format": {"type": "json_object"}},
    ),
)
def test_settings(tmp_path, rest, expected):
    assert sent_with(prompt_in(tmp_path, file(rest))) == {"model": "openai/m", **expected}


def test_the_schema_keeps_its_wrapper(tmp_path):
    sent = sent_with(prompt_in(tmp_path, file(SCHEMA)))
    assert sent["response_format"]["json_schema"] == {"name": "n", "schema": {"a": 0.5}}


@table(
    row("no schema", files=file("responseFormat: json_schema"), expected="3 `jsonSchema` needs"),
    row("a format", files=file("responseFormat: xml"), expected="3 there is no"),
    row("a role", files=file(role="boss"), expected="2 message 1 is not"),
)
def test_faults(tmp_path, files, expected):
    assert fault_in(tmp_path, files).startswith(f"a.prompt.yml:{expected}")
