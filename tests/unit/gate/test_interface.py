"""What is said of a change to a version's variables and tools."""

import pytest

from promptreg.gate.interface.versions import changes_between
from promptreg.snapshot.files import Folder
from promptreg.suite.loading import load_suite
from tests.support.project import Project


@pytest.fixture
def said(tmp_path):
    def said(old, new, style="double", variables=None):
        project = Project(tmp_path)
        project.write("prompt/model.yaml", {"model": "bot", "template": style})
        for version, files in (("v1", old), ("v2", new)):
            files = {"user.md": files} if isinstance(files, str) else {"system.md": "Hi."} | files
            project.write_all({f"prompt/{version}/{name}": each for name, each in files.items()})
        if variables:
            project.write(
                "tests/fixtures/c.yaml", [{"vars": variables, "checks": [{"contains": "x"}]}]
            )
        (prompt,) = load_suite(Folder(tmp_path), "promptreg.yaml").prompts.values()
        assert not any(each.damaged for each in prompt.versions)
        return [(each.level, each.what) for each in changes_between(*prompt.versions, prompt.cases)]

    return said


def required(*names):
    return [("breaking", f"the variable `{name}` is now required") for name in names]


@pytest.mark.parametrize(
    ("style", "old", "new", "names"),
    [
        ("double", "{{a}}", "{{a}} {{b}} {{c}}", "bc"),
        ("double", "{{a}} {{b}}", "Only {{b}}", ""),
        ("double", "{{a}}", r"{{a}} \{{b}}", ""),
        ("double", {}, "Answer: {{input}}", ""),
        ("double", "{{a}}", {"system.md": "{{a}}"}, ["input"]),
        ("format", "{a:.2f}", "{a:.2f} {b}", "b"),
        ("jinja", "{{ a }}", "{{ a }} {{ b | default('') }}", ""),
        ("jinja", "{{ a }}", "{{ a }}{% if b is defined %}{{ b }} {{ c }}{% endif %}", ""),
        ("jinja", "{{ a | default('') }}", "{{ a }}", "a"),
        (
            "jinja",
            "{% if a is defined %}x{% endif %}",
            "{% if a is defined %}{{b}}{% endif %}",
            "b",
        ),
        ("jinja", "{{ a.name }}", "{{ a.name }} {{ b }}", "b"),
        ("jinja", "{{ a }}", "{% if a == 'gold' %}{{ b }}{% endif %}", "b"),
        ("jinja", "{{ a }}", "{{ a }}{% if a == 'gold' and b > 1 %}!{% endif %}", "b"),
        ("jinja", "{{ a }}", "{% if a == 'gold' %}{{ b | default(0) }}{% endif %}", ""),
        ("jinja", "{{ a }}", "{% if a == 'gold' and b is defined and b %}{{ b }}{% endif %}", ""),
        ("jinja", "{{ a }}", "{{ a }}{% set b = b | default(0) %}{{ b }}", ""),
        ("jinja", "{{ a }}", "{{ a }}{{ b if b is defined else 0 }}", ""),
        ("jinja", "{{ a }}", "{{ a }}{{ [b, c] | select('defined') | join }}", ""),
        ("mustache", "{{a}}", "{{a}} {{#b}}{{c}}{{/b}}", ""),
        ("handlebars", "{{a}}", "{{a}} {{#if b}}{{b}}{{/if}} {{c}}", "c"),
    ],
)
def test_a_variable_is_newly_required_if_an_old_call_lacks_it(said, style, old, new, names):
    assert said(old, new, style) == required(*names)


def test_a_case_shows_what_may_be_left_out_where_values_have_a_structure(said):
    new = "{{ a.name }} {{ b | default('') }} {{ c }}"
    assert said("{{ a.name }}", new, "jinja", {"a": {"name": "x"}, "c": 1}) == required("c")


def test_an_optional_variable_becomes_required_beside_one_with_a_structure(said):
    old, new = "{{ a.name }} {{ b | default('') }}", "{{ a.name }} {{ b }}"
    assert said(old, new, "jinja", {"a": {"name": "x"}, "b": 1}) == required("b")


def test_a_key_that_an_old_call_lacks_is_breaking(said):
    ((level, what),) = said("{{ a.name }}", "{{ a.tier }}", "jinja", {"a": {"name": "x"}})
    assert level == "breaking" and what.startswith("a call that worked now") and "tier" in what
    assert said("{{ a.name }}", "{{ a.tier }}", "jinja", {"a": {"name": "x", "tier": 1}}) == []


def test_a_renamed_optional_variable_warns(said):
    assert said("{{ plan | default('') }}", "{{ tier | default('') }}", "jinja") == [
        ("warning", "the variable `plan` is no longer read (`tier` is new)")
    ]


def tool(name="find", **parameters):
    schema = {"type": "object", "properties": parameters, "required": list(parameters)}
    return {"type": "function", "function": {"name": name, "parameters": schema}}


TEXT = {"type": "string"}


@pytest.mark.parametrize(
    ("new", "changes"),
    [
        ([tool("pay"), tool(id=TEXT)], [("breaking", "the tool `pay` is new")]),
        ([tool()], [("breaking", "a call to `find` no longer has `id`")]),
        (
            [{"type": "function", "name": "find"}],
            [("breaking", "a call to `find` no longer has `id`")],
        ),
        (
            [tool(id={"type": "integer"})],
            [("breaking", "`id` in a call to `find` is now an integer, not a string")],
        ),
        (
            [{"name": "find", "parameters": {"properties": {"id": TEXT}}}],
            [("breaking", "`id` in a call to `find` may now be absent")],
        ),
        (
            [tool("seek", id=TEXT)],
            [("breaking", "the tool `seek` is new"), ("warning", "the tool `find` is gone")],
        ),
        (
            [{"type": "function", **tool(id=TEXT, more=TEXT)["function"]}],
            [("warning", "a call to `find` may now have `more`")],
        ),
        ([{"type": "function", **tool(id=TEXT)["function"]}], []),
        ([tool(key=TEXT)], [("breaking", "a call to `find` no longer has `id` (`key` is new)")]),
    ],
)
def test_a_change_to_the_tools_is_named(said, new, changes):
    assert said({"tools.json": [tool(id=TEXT)]}, {"tools.json": new}) == changes


def test_a_first_schema_is_compatible(said):
    assert said({}, {"schema.json": {"type": "object"}}) == []


def test_the_wrapper_of_a_schema_is_no_part_of_it(said):
    schema = tool(id=TEXT)["function"]["parameters"]
    assert said({"schema.json": schema}, {"schema.json": {"name": "x", "schema": schema}}) == []
