"""The styles `mustache` and `handlebars`."""

import pytest

from promptreg.prompts.templates.errors import MissingVariable, TemplateError
from tests.support.loading import loaded
from tests.support.prompt_files import fault_in, prompt_in
from tests.support.tables import row, table

MODEL = {"model": "m"}
VALUES = {"tag": "<a>", "names": ["x", "y"], "user": {"name": "Ann"}, "yes": True}
both = pytest.mark.parametrize("ending", ["mustache", "hbs"])


def template(folder, ending, text, **partials):
    files = {f"{name}.{ending}": each for name, each in {"main": text, **partials}.items()}
    return prompt_in(folder, files, "user", settings=MODEL).user


@both
@table(
    row("escaped", text="{{tag}}", expected="&lt;a&gt;"),
    row("raw", text="{{{tag}}}{{&tag}}", expected="<a><a>"),
    row("a key", text="{{user.name}}", expected="Ann"),
    row("a loop", text="{{#names}}\n- {{.}}\n{{/names}}\n", expected="- x\n- y\n"),
    row("only tested", text="{{#no}}a{{/no}}{{^no}}b{{/no}}", expected="b"),
    row("a comment", text="a{{! no }}b", expected="ab"),
    row("Python's attributes", text="{{tag.__class__}}{{user.items}}", expected=""),
    row("an indented partial", text="a\n  {{> part}}\nb", expected="a\n  Ann\n  c\nb"),
)
def test_what_both_render(tmp_path, ending, text, expected):
    assert template(tmp_path, ending, text, part="{{user.name}}\nc\n").render(VALUES) == expected


@table(
    row("else if", text="{{#if no}}a{{else if yes}}b{{/if}}", expected="b"),
    row("each", text="{{#each names as |n|}}{{@index}}{{n}}{{/each}}", expected="0x1y"),
    row("a step up", text="{{#with user}}{{../yes}} {{name}}{{/with}}", expected="true Ann"),
    row("length", text="{{names.length}}{{#if names.length}}!{{/if}}", expected="2!"),
    row("a list", text="{{names}}", expected="x,y"),
    row("lookup", text="{{lookup names 1}}", expected="y"),
    row("an escaped tag", text=r"\{{no}}", expected="{{no}}"),
)
def test_handlebars(tmp_path, text, expected):
    assert template(tmp_path, "hbs", text).render(VALUES) == expected


@both
@pytest.mark.parametrize("text", ["{{no}}", "{{no.key}}", "{{#yes}}{{no}}{{/yes}}", "{{> part}}"])
def test_a_printed_variable_is_needed(tmp_path, ending, text):
    with pytest.raises(MissingVariable, match="`no`"):
        template(tmp_path, ending, text, part="{{no}}").render(VALUES)


@both
def test_placeholders_include_those_of_partials(tmp_path, ending):
    found = template(tmp_path, ending, "a {{b.c}} {{#d}}{{/d}}{{> part}}", part="{{e}}")
    assert found.placeholders == {"b": 2, "d": 10, "e": 0}


def test_handlebars_takes_no_key_of_an_item_for_a_variable(tmp_path):
    found = template(tmp_path, "hbs", "{{#each a}}{{b}}{{../c}}{{@root.d}}{{/each}}")
    assert list(found.placeholders) == ["a", "c", "d"]


@table(
    row("mustache", ending="mustache", start="{{#n}}", end="{{/n}}"),
    row("handlebars", ending="hbs", start="{{#each @root.n}}", end="{{/each}}"),
)
@pytest.mark.parametrize(("inner", "problem"), [("", "steps"), ("x" * 9999, "MiB")], ids=["0", "x"])
def test_loops_are_bounded(tmp_path, monkeypatch, ending, start, end, inner, problem):
    monkeypatch.setattr("promptreg.limits.TEMPLATE_STEPS", 10_000)
    monkeypatch.setattr("promptreg.limits.FILE_BYTES", 100_000)
    with pytest.raises(TemplateError, match=problem):
        template(tmp_path, ending, start * 6 + inner + end * 6).render({"n": [1] * 99})


@both
def test_an_endless_partial_is_an_error(tmp_path, ending):
    with pytest.raises(TemplateError, match="partials"):
        template(tmp_path, ending, "{{> part}}", part="a{{> part}}").render({})


@both
@pytest.mark.parametrize("line", ["{{#a}}", "{{/a}}", "{{> absent}}", "{{#a}}{{else b c}}{{/a}}"])
def test_a_fault_names_its_line(tmp_path, ending, line):
    fault = fault_in(tmp_path, {f"a.{ending}": f"{{{{z}}}}\n{line}\nb\n"}, "user", settings=MODEL)
    assert fault.startswith(f"a.{ending}:2 ")


@pytest.mark.parametrize("style", ["mustache", "handlebars"])
def test_a_version_folder_prints_a_list_as_json(project, style):
    files = {"prompt/v1/model.yaml": f"model: m\ntemplate: {style}"}
    (version,) = loaded(project, files, "{{{names}}} {{tag}}").versions
    assert version.user.render(VALUES) == '["x", "y"] &lt;a&gt;'
