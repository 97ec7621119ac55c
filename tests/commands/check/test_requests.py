"""What is sent is what the files say."""

import pytest

import promptreg
from tests.support.project import CASES, SYSTEM
from tests.support.requests import SCHEMA, sent
from tests.support.tables import row, table


def test_nothing_is_added(shop, server):
    shop.write(SYSTEM, b"\xef\xbb\xbf One\r\nTwo \r\n")
    shop.check("--case", "refunds")
    messages = [
        {"role": "system", "content": " One\nTwo \n"},
        {"role": "user", "content": "refunds"},
    ]
    assert server.calls[0].body == {"model": "bot", "messages": messages}


def test_settings_are_laid_over_each_other_and_typed_by_their_field(project, server):
    files = {
        "prompt/model.yaml": (
            f"model: 4\nbase_url: {server.url}/\ntop_p: 0.50\nseed: 1\nextra: {{a: 1, b: 2}}\n"
        ),
        "prompt/v1/model.json": {"temperature": 0, "seed": None, "stop": [1], "extra": {"b": 0.5}},
    }
    body = sent(project, server, files, input="x").body
    del body["messages"]
    assert body == {"model": "4", "top_p": 0.5, "temperature": 0, "stop": ["1"], "a": 1, "b": 0.5}


@table(
    row(
        "a value is not rendered again",
        style="double",
        template="Review: {{code}}",
        variables={"code": "{# x {{other}} {% y \\1", "other": "OOPS"},
        expected="Review: {# x {{other}} {% y \\1",
    ),
    row(
        "JSON braces are text",
        style="double",
        template='Like {"size":{"cm":4}} about {{ item }}',
        variables={"item": "hats"},
        expected='Like {"size":{"cm":4}} about hats',
    ),
    row(
        "nothing is HTML-escaped",
        style="double",
        template="{{q}}",
        variables={"q": 'Is 2 < 3 & "x" > y?'},
        expected='Is 2 < 3 & "x" > y?',
    ),
    row(
        "a list is written as JSON",
        style="double",
        template="{{q}}",
        variables={"q": ["\u00e9", True]},
        expected='["\u00e9", true]',
    ),
    row(
        "an escaped placeholder and an empty value",
        style="double",
        template="\\{{q}} [{{q}}]\n",
        variables={"q": ""},
        expected="{{q}} []\n",
    ),
    row(
        "single braces",
        style="single",
        template='{q} \\{q} {"a": 1} {{q}}',
        variables={"q": "{q}"},
        expected='{q} {q} {"a": 1} {{q}}',
    ),
    row(
        "format strings",
        style="format",
        template="{{x}} {n:.1f} {q[a]} {q}",
        variables={"n": 2, "q": {"a": "{n}"}},
        expected='{x} 2.0 {n} {"a": "{n}"}',
    ),
    row(
        "Jinja",
        style="jinja",
        template="{% for x in q %}<{{x}}>{% endfor %} {{q}} {{z | default('-')}}\n",
        variables={"q": ["{{z}}", 1]},
        expected='<{{z}}><1> ["{{z}}", 1] -\n',
    ),
    row("no templating", style="none", template="{{q}} {q}", variables={}, expected="{{q}} {q}"),
)
def test_templates(project, server, style, template, variables, expected):
    files = {"prompt/v1/user.md": template, "prompt/v1/model.yaml": {"template": style}}
    assert sent(project, server, files, vars=variables).user == expected
    assert promptreg.load(project.path / "prompt/v1").request(variables) == server.calls[0].body


@pytest.mark.parametrize(
    ("style", "template"),
    [
        ("jinja", "{{ input.__class__.__mro__ }}"),
        ("jinja", "{% include 'x' %}{{ input }}"),
        ("format", "{input.__class__}"),
    ],
)
def test_templates_cannot_reach_python(shop, server, style, template):
    shop.write_all({"prompt/v1/user.md": template, "prompt/v1/model.yaml": {"template": style}})
    assert shop.check().code == 1
    assert not server.calls


def test_yaml_words_reach_the_prompt_as_typed(project, server):
    cases = (
        "id: a\n"
        "vars: {a: NO, b: on, c: 0123, d: 12:30, e: 2.50, f: [1, 1.5, 1e3, true, True, ~]}\n"
        "checks: [equals: no]"
    )
    server.answer = "no"
    project.set_up(server).write_all(
        {CASES: cases, "prompt/v1/user.md": "{{a}} {{b}} {{c}} {{d}} {{e}} {{f}}"}
    )
    assert project.check().code == 0
    assert server.calls[0].user == 'NO on 0123 12:30 2.50 [1, 1.5, "1e3", true, "True", "~"]'


def test_history_goes_between_system_and_user(project, server):
    history = [{"role": "user", "content": "{{x}}"}, {"role": "assistant", "content": "Hello"}]
    assert sent(project, server, {}, input="Next", history=history).messages[1:3] == history
    assert (
        promptreg.load(project.path / "prompt/v1").request(input="Next", history=history)
        == server.calls[0].body
    )


@table(
    row("off", mode="off", written=SCHEMA, expected=None),
    row("JSON mode", mode="json", written=SCHEMA, expected={"type": "json_object"}),
    row(
        "schema",
        mode="schema",
        written=SCHEMA,
        expected={"type": "json_schema", "json_schema": {"name": "reply", "schema": SCHEMA}},
    ),
    row(
        "strict",
        mode="strict",
        written=SCHEMA,
        expected={
            "type": "json_schema",
            "json_schema": {"name": "reply", "schema": SCHEMA, "strict": True},
        },
    ),
    row(
        "a wrapped schema keeps its name and strictness",
        mode="schema",
        written={"name": "n", "strict": True, "schema": SCHEMA},
        expected={
            "type": "json_schema",
            "json_schema": {"name": "n", "schema": SCHEMA, "strict": True},
        },
    ),
)
def test_structured_output(project, server, mode, written, expected):
    files = {"prompt/v1/model.yaml": f"structured_output: {mode}", "prompt/v1/schema.json": written}
    assert sent(project, server, files, input="x").body.get("response_format") == expected
    assert project.check().case("a")["reasons"][0].startswith("breaks schema.json")
