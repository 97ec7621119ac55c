"""`init --agents` tells a coding agent how to check, and what it may not do alone."""

import re

from tests.support.project import CASES, case


def test_it_adds_one_section_whose_command_blocks_a_weakening(shop):
    shop.write("AGENTS.md", "# Ours\r\nRun make.")
    assert shop.run("init", "--agents").says("Added a section to AGENTS.md")
    text = (shop.path / "AGENTS.md").read_bytes().decode()
    assert text.startswith("# Ours\r\nRun make.\r\n\r\n## Prompt checks\r\n")
    assert shop.run("init", "--agents").says("already has the section")
    assert (shop.path / "AGENTS.md").read_bytes().decode() == text
    (command,) = re.findall(r"```sh\r\n(.*)\r\n", text)
    shop.save().write(CASES, [case("refunds")])
    assert shop.sh(command).code == 1


def test_a_project_in_a_folder_names_its_configuration(project):
    project.write("bot/README.md", "Hello")
    project.run("init", "--agents", folder="bot")
    assert "--no-weakening --config bot/promptreg.yaml\n" in project.read("AGENTS.md")


def test_it_writes_through_no_link_that_leaves_the_repository(shop):
    shop.write("../notes.md", "Mine")
    (shop.path / "AGENTS.md").symlink_to("../notes.md")
    assert shop.run("init", "--agents").code == 2
    assert shop.read("../notes.md") == "Mine"
