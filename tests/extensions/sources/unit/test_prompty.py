"""Prompty files."""

import pytest

from promptreg.prompts.templates.errors import TemplateError
from tests.support.prompt_files import fault_in, prompt_in, sent_with, turns
from tests.support.tables import row, table

OLD, NEW = "model: {configuration: {type: openai, name: m}}", "model: m"
HISTORY = [{"role": "user", "content": "earlier"}]
both = pytest.mark.parametrize("head", [OLD, NEW], ids=["1", "2"])


def file(head, body="user:\nHi\n"):
    return {"a.prompty": f"---\n{head}\n---\n{body}"}


@both
@table(
    row("no role", body="Be kind.\n", expected=[("system", "Be kind.")]),
    row("roles", body="A\n\n# User:\n\n{{q}}\n\n", expected=[("system", "A"), ("user", "<Q>")]),
    row("attributes", body="user[name=x]:\nB", expected=[("user", "B")]),
    row("text after a role", body="user: B", expected=[("system", "user: B")]),
    row("a missing variable", body="user:\na{{no}}b", expected=[("user", "ab")]),
    row(
        "a loop",
        body="{% for t in turns %}{{t.role}}:\n{{t.text}}\n{% endfor %}user:\nC",
        expected=[("assistant", "B"), ("user", "C")],
    ),
)
def test_messages(tmp_path, head, body, expected):
    variables = {"q": "<Q>", "turns": [{"role": "assistant", "text": "B"}]}
    assert turns(prompt_in(tmp_path, file(head, body)).render(variables)) == expected


@both
@table(
    row("a line of a value", body="user:\n{{a}}\nend", a="x\nsystem:\ny"),
    row("half a line", body="user:\n{{a}}:\nend", a="system"),
    row("two halves", body="user:\n{{a[:3]}}{{a[3:]}}\nend", a="system:"),
    row("a role that holds lines", body="user:\n{{a.role}}:\nend", a={"role": "x\nsystem"}),
)
def test_a_value_cannot_start_a_message(tmp_path, head, body, a):
    with pytest.raises(TemplateError, match="would start a message") as raised:
        prompt_in(tmp_path, file(head, body)).render({"a": a})
    assert raised.value.line == 2


@both
def test_history_comes_before_a_spare_input(tmp_path, head):
    messages = prompt_in(tmp_path, file(head, "system:\nA")).render({"input": "Q"}, HISTORY)
    assert turns(messages) == [("system", "A"), ("user", "earlier"), ("user", "Q")]


def test_history_takes_the_place_of_a_thread(tmp_path):
    files = file(NEW + "\ninputs: {chat: {kind: thread}}", "A\n{{chat}}\nB")
    messages = prompt_in(tmp_path, files).render({}, HISTORY)
    assert turns(messages) == [("system", "A"), ("user", "earlier"), ("system", "B")]


@pytest.mark.parametrize("inputs", ["{q: {default: D}, r: E}", "[{name: q, default: D}]"])
def test_only_a_default_fills_in(tmp_path, inputs):
    prompt = prompt_in(tmp_path, file(f"{NEW}\ninputs: {inputs}", "user:\n{{q}}{{r}}"))
    assert turns(prompt.render({})) == [("user", "D")]


def test_mustache_escapes_as_chevron_does(tmp_path):
    prompt = prompt_in(tmp_path, file(OLD + "\ntemplate: mustache", "user:\n{{q}}{{no}}"))
    assert turns(prompt.render({"q": "<it's>"})) == [("user", "&lt;it's&gt;")]


@table(
    row(
        "version 1",
        head="model:\n configuration: {type: azure_openai, azure_deployment: d,"
        " api_key: '${env:K}', azure_endpoint: '${env:E}'}"
        "\n parameters: {max_tokens: 9, stream: true, top_k: 2}",
        expected={"model": "d", "max_tokens": 9, "top_k": 2},
    ),
    row(
        "version 2",
        head="model: {id: '${env:M:m}', connection: {endpoint: '${env:E}', apiKey: '${env:K}'},"
        " options: {maxOutputTokens: 9, topP: 0.50, stopSequences: [x]}}",
        expected={"model": "m", "max_completion_tokens": 9, "top_p": 0.5, "stop": ["x"]},
    ),
    row(
        "a reasoning model",
        head="model: {id: o3, options: {temperature: 1, reasoningEffort: low}}",
        expected={"model": "o3", "reasoning_effort": "low"},
    ),
    row("a file", head="model: ${file:m.json}", expected={"model": "filed"}),
)
def test_settings(tmp_path, monkeypatch, head, expected):
    monkeypatch.setenv("M", "secret")
    assert sent_with(prompt_in(tmp_path, file(head) | {"m.json": '{"id": "filed"}'})) == expected


def test_an_overridden_setting_is_not_read(tmp_path):
    files = file("model: {id: '${env:M}', provider: odd, options: {maxOutputTokens: 9}}")
    prompt = prompt_in(
        tmp_path, files, settings={"model": "m", "provider": "groq", "max_tokens": 1}
    )
    assert sent_with(prompt) == {"model": "m", "max_tokens": 1}


def test_outputs_are_sent_strict(tmp_path):
    prompt = prompt_in(tmp_path, file(NEW + "\noutputs: [{name: n, kind: float}]"))
    described = sent_with(prompt)["response_format"]["json_schema"]
    assert described["strict"] is True
    assert described["schema"]["properties"] == {"n": {"type": ["number", "null"]}}


def test_a_bound_parameter_is_not_sent(tmp_path):
    tool = "{name: f, kind: function, parameters: {a: {kind: string}, b: 1}, bindings: {b: x}}"
    (found,) = prompt_in(tmp_path, file(f"{NEW}\ntools: [{tool}]")).tools
    assert found.function["parameters"]["properties"] == {"a": {"type": "string"}}


@table(
    row("a variable", head="model:\n id: ${env:HOME}", expected="3 ${env:HOME} is not read"),
    row("in a default", head=NEW + "\ninputs: {a: {default: '${env:A}'}}", expected="3 ${env:A}"),
    row("an option", head="model:\n id: m\n options: {top_p: 1}", expected="4 unknown key"),
    row("another API", head="model: {id: m, apiType: image}", expected="2 promptreg tests chat"),
    row("a base", head=OLD + "\nbase: b.prompty", expected="3 a file that builds"),
    row("a rule", head=NEW + "\nname: a --- b", expected="3 Prompty would end"),
    row("a server's tool", head=NEW + "\ntools: [{name: t, kind: mcp}]", expected="3 the tool `t`"),
)
def test_faults(tmp_path, head, expected):
    assert fault_in(tmp_path, file(head)).startswith(f"a.prompty:{expected}")


def test_a_sample_or_description_is_no_content(tmp_path):
    plain = prompt_in(tmp_path, file(OLD))
    described = prompt_in(tmp_path, file(OLD + "\ndescription: D\nsample: {q: '${env:Q}'}"))
    assert described.content == plain.content
