"""The manual's commands run as written, and its links lead somewhere."""

import re
import shlex

from promptreg.cli.dispatch import COMMANDS
from tests.support.cases import policy_bot
from tests.support.project import ROOT


def test_the_tutorial_runs_as_written(project, server):
    server.answer = policy_bot
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.S)
    folder, outputs = "..", []
    for command in "".join(blocks).replace("http://127.0.0.1:8089/v1", server.url).splitlines():
        if command.startswith("cd "):
            folder += "/" + command[3:]
            continue
        ran = project.sh(command, folder=folder)
        assert ran.code == command.endswith("# exits 1"), (command, ran.output)
        outputs.append(ran)
    for said in (
        "REGRESSED return-window",
        "1 of 2 changes broke return-window",
        "must be committed too",
    ):
        assert any(ran.says(said) for ran in outputs), said


def test_the_python_examples_run_as_written(shop):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)
    outputs = [shop.sh(shlex.join(["python", "-c", block])).output for block in blocks]
    assert outputs[0] == "bot How long does a refund take?\n"
    assert outputs[1].endswith("passed 0 3\n")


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
