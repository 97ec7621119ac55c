"""The manual's commands run as written, and its links lead somewhere."""

import json
import re
import shlex

import pytest

from promptreg.cli.dispatch import COMMANDS
from tests.support.cases import policy_bot
from tests.support.examples import example
from tests.support.logs import as_lines, said
from tests.support.project import CASES, ROOT, SYSTEM
from tests.support.walkthroughs import PAGES, assert_runs_as_shown


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_walkthrough_prints_what_its_page_shows(project, server, page):
    assert_runs_as_shown(page, project, server)


def readme_block(holding):
    blocks = re.findall(r"```\w+\n(.*?)```", (ROOT / "README.md").read_text(), re.S)
    (block,) = (each for each in blocks if holding in each)
    return block


def test_the_readmes_first_steps_guard_a_repository(project, server):
    server.answer = policy_bot
    project.write("README.md", "An application.")
    ran = project.save().sh("set -e\n" + readme_block("promptreg init"), OPENAI_BASE_URL=server.url)
    assert ran.code == 0, ran.output
    assert project.clone("ci").check("--offline").code == 0
    project.write(SYSTEM, "- Be brief.")
    commit = project.commit(OPENAI_BASE_URL=server.url, OPENAI_API_KEY="key")
    assert commit.says("must-pass cases regressed")


def test_the_readmes_pre_commit_entry_blocks_a_regression(project, server, tmp_path):
    server.answer = policy_bot
    project.run("init", "--model", "bot", "--base-url", server.url)
    project.write(".pre-commit-config.yaml", readme_block("repo: local"))
    home = {"PRE_COMMIT_HOME": str(tmp_path / "home")}
    assert project.sh("pre-commit install", **home).code == project.commit(**home).code == 0
    project.write(SYSTEM, "- Be brief.")
    commit = project.commit(**home)
    assert commit.code and commit.says("must-pass cases regressed")


def test_the_readmes_case_loads_and_its_output_is_the_demos(shop):
    shop.write(CASES, readme_block("checks:"))
    assert shop.run("lint", "--strict").code == 0
    demo = shop.sh("promptreg demo")
    for line in readme_block("REGRESSED").splitlines():
        assert demo.says(line), line


def test_the_python_examples_run_as_written(shop):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)
    outputs = [shop.sh(shlex.join(["python", "-c", block])).output for block in blocks]
    assert outputs[0] == "bot How long does a refund take?\n"
    assert outputs[1].endswith("passed 0 3\n")


def test_the_page_on_datasets_shows_what_its_commands_print(project, server):
    system = example(project, server, "expenses").read("prompt/v1/system.md")

    def logged(note, *values):
        reply = dict(zip(("merchant", "total", "currency", "category"), values, strict=True))
        asked = [said("system", system), said("user", f"Expense note: {note}")]
        return {"messages": [*asked, said("assistant", json.dumps(reply))]}

    soup = logged("Soup at Café Ladle, €6.50", "Café Ladle", 6.5, "EUR", "meals")
    note = "Cab with Redline, $31, receipt sent to ada@example.com"
    cab = logged(note, "Redline", 31, "USD", "transport")
    project.write("requests.jsonl", as_lines([soup, soup, cab]))
    page = (ROOT / "docs/datasets.md").read_text()
    blocks = re.findall(r"```console\n\$ promptreg (.*?)\n(.*?)```", page, re.S)
    assert len(blocks) == 2
    for command, output in blocks:
        ran = project.run(*shlex.split(command))
        assert ran.code == 0 and ran.says(output), ran.output
    (first_case,) = re.findall(r"```yaml\n(- id: requests.*?)```", page, re.S)
    assert project.read("tests/fixtures/requests.yaml").startswith(first_case)


@pytest.mark.parametrize(
    "page, project_name",
    [("checks", "shop"), ("hooks", "shop"), ("providers", "shop"), ("sources", "library")],
)
def test_a_reference_page_shows_what_its_command_prints(project, server, page, project_name):
    example(project, server, project_name).save()
    text = (ROOT / f"docs/{page}.md").read_text()
    ((command, output),) = re.findall(r"```console\n\$ promptreg (.*?)\n(.*?)```", text, re.S)
    ran = project.run(*shlex.split(command))
    assert ran.says(output), ran.output


def anchors_in(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text().lower())
    return {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings}


def test_the_manual_names_every_command_and_links_to_what_exists(project):
    manual = (ROOT / "docs/commands.md").read_text()
    for name in COMMANDS:
        assert f"`{name}" in manual
        assert project.run(name, "--help").says(f"usage: promptreg {name}")
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for path, _, anchor in (
            link.partition("#") for link in re.findall(r"\]\((?!http)(.*?)\)", page.read_text())
        ):
            linked = page.parent / path if path else page
            assert linked.exists(), (page, path)
            assert not anchor or anchor in anchors_in(linked), (page, anchor)
