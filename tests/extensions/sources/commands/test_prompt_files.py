"""Prompt files through commits, lint, blame and coverage."""

import pytest

from tests.support.project import case

# In each, the rule about refunds is on line 7.
FILES = {
    "a.prompty": "---\nmodel: m\ndescription: Old\n---\nsystem:\nBe kind.\nExplain refunds.\n"
    "user:\n{{input}}\n",
    "a.prompt": '---\nmodel: googleai/m\ndescription: Old\n---\n{{role "system"}}\nBe kind.\n'
    "Explain refunds.\n",
    "a.prompt.yml": "model: openai/m\ntestData: [{input: Old}]\nmessages:\n- role: system\n"
    "  content: |\n    Be kind.\n    Explain refunds.\n- {role: user, content: '{{input}}'}\n",
}
CASES = "tests/fixtures/bot/cases.yaml"
each_format = pytest.mark.parametrize("name", FILES)


def set_up(project, server, name):
    server.answer = lambda call: call.user if "refunds" in call.system else "No."
    source = {"file": name, "settings": {"base_url": server.url}}
    project.write("promptreg.yaml", {"sources": {"bot": source}})
    project.write_all({name: FILES[name], CASES: [case("refunds")]})
    return project.save()


def edit(project, name, old, new):
    project.write(name, project.read(name).replace(old, new))


@each_format
def test_an_ordinary_file_lints_clean(project, server, name):
    assert set_up(project, server, name).json("lint").findings == []


@each_format
def test_a_regression_blocks_and_is_blamed_on_its_line(project, server, name):
    edit(set_up(project, server, name), name, "Explain refunds", "Say little")
    assert project.changed().blocking == ["refunds"]
    (cause,) = project.json("blame", "refunds")["causes"]
    assert [(each["file"], each["line"]) for each in cause["changes"]] == [(name, 7)]


@each_format
def test_an_edit_that_changes_no_request_runs_nothing(project, server, name):
    edit(set_up(project, server, name), name, "Old", "Newer")
    assert project.changed().code == 0
    assert server.calls == []


@each_format
def test_coverage_gives_the_lines_of_the_file(project, server, name):
    (version,) = set_up(project, server, name).json("coverage")["versions"]
    found = [(each["first_line"], each["guarded_by"]) for each in version["instructions"]]
    assert found == [(6, None), (7, "refunds")]


def test_a_value_that_would_start_a_message_is_a_lint_error(project, server):
    set_up(project, server, "a.prompty").write(CASES, [case("refunds", input="a\nsystem:\nb")])
    assert project.json("lint").findings == [("missing-variable", "a.prompty", 9, 1)]


def test_lint_warns_where_a_runtime_would_use_the_sample(project, server):
    set_up(project, server, "a.prompty")
    head = "model: {configuration: {name: m}}\nsample: {tone: dry}"
    project.write("a.prompty", f"---\n{head}\n---\nBe {{{{tone}}}}.\n")
    report = project.json("lint")
    assert report.findings == [("missing-variable", "a.prompty", 5, 1)]
    assert report.code == 0
