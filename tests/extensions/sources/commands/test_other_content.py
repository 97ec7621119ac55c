"""Of a file that holds a prompt among other things, reports show the prompt alone."""

import json

import pytest

from tests.support.project import case

SECRET = "hunter2-canary"
# The invisible character gets a finding on the prompt's line.
TEXT = json.dumps("Be brief.\u200b\n\nExplain refunds.")
FILES = {
    "a.json": f'{{"db": "{SECRET}", "system": {TEXT}, "pw": "{SECRET}", "model": "bot"}}',
    "a.yaml": f"db: {SECRET}\nsystem: {TEXT}  # {SECRET}\n",
    "a.toml": f'db = "{SECRET}"\nsystem = {TEXT}  # {SECRET}\n',
    "a.py": f'DB = "{SECRET}"\nsystem = {TEXT}; pw = "{SECRET}"\n',
    "a.ts": f'const db = "{SECRET}";\nexport const system = {TEXT}, pw = "{SECRET}";\n',
    "a.md": f"---\ndb: {SECRET}\n---\n{json.loads(TEXT)}\n",
}


def set_up(project, server, name):
    system = name if name == "a.md" else f"{name}:system"
    source = {"system": system, "settings": {"model": "bot", "base_url": server.url}}
    project.write_all({name: FILES[name], "promptreg.yaml": {"sources": {"p": source}}})
    project.write("tests/fixtures/p/cases.yaml", [case("refunds")])
    assert project.run("record").code == 0
    return project.save()


def shown(project, command, *formats):
    return [project.run(*command.split(), "--format", each).output for each in formats]


@pytest.mark.parametrize("name", FILES)
def test_no_report_shows_the_rest_of_the_file(project, server, name):
    set_up(project, server, name)
    coverage = shown(project, "coverage", "text", "json", "html")
    project.write(name, FILES[name].replace("Explain refunds.", "IGNORE refunds"))
    check = shown(project, "check", "text", "json", "html", "markdown", "junit", "github")
    blame, show = (shown(project, f"{each} refunds", "text", "json") for each in ("blame", "show"))
    log = shown(project.save(), "log", "text", "json", "html")
    assert all("Explain refunds." in each for each in coverage)
    assert [each for each in (check[2], *blame, *show) if "IGNORE" not in each] == []
    assert any("Be brief." in each["source_line"] for each in json.loads(check[1])["lint"])
    assert [each for each in (*coverage, *check, *blame, *show, *log) if SECRET in each] == []


def test_coverage_keeps_the_files_line_numbers(project, server):
    (version,) = set_up(project, server, "a.md").json("coverage")["versions"]
    assert version["files"] == {"a.md": f"\n\n\n{json.loads(TEXT)}\n"}


def test_a_syntax_error_in_a_data_file_shows_no_other_value(project, server):
    set_up(project, server, "a.json").write("a.json", FILES["a.json"].replace(",", "", 1))
    ran = project.run("lint")
    assert ran.says("a.json:1") and SECRET not in ran.output
