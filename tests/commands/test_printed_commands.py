"""Every command that is printed runs as it is shown, whatever the id or the path holds."""

import os
import random
import re
import shutil
import subprocess

import pytest

from promptreg import shell
from promptreg.report.terminal import Page
from tests.support.project import CASES, SYSTEM, Project, case
from tests.support.recordings import STEADINESS_SAMPLES
from tests.support.server import failure

IDS = ["-ve", "--", "it's $HOME", "two  spaces", "a`b", "tab\there", "##[x]", "long " * 30 + "id"]


def printed(ran, start):
    return re.findall(f"`(promptreg {start}[^`]*)`", ran.output)


def labelled(case_id):
    return [case("a", id=case_id, checks=[{"equals": "old"}]), case("old")]


@pytest.fixture
def router(server):
    server.answer = lambda call: "new" if "Reroute" in call.system and call.user == "a" else "old"
    return server


@pytest.mark.parametrize("case_id", IDS)
def test_the_commands_after_a_block(project, router, case_id):
    project.set_up(router, labelled(case_id), concurrency=2).save().write(SYSTEM, "Reroute.\n")
    ran = project.run("check", "--changed", "--config", "promptreg.yaml", "--allow-code")
    (blame,), (why, update) = printed(ran, "blame"), printed(ran, "accept")
    assert project.sh(blame).says("+ Reroute.")
    for command in (why, update):
        assert project.sh(command).code == 0
        assert project.check("--changed").code == 0
        project.git("restore", CASES)
    summary = project.run("check", "--changed", "--format", "markdown")
    assert project.sh(printed(summary, "accept")[1]).says("now expects")


def test_accept_names_the_prompt_if_two_have_the_id(project, router):
    project.write("prompt/model.yaml", {"model": "bot", "base_url": router.url})
    for name in ("-first", "second"):
        project.write(f"prompt/{name}/v1/system.md", "Route.\n")
        project.write(f"tests/fixtures/{name}/cases.yaml", labelled("a"))
    project.save().write("prompt/-first/v1/system.md", "Reroute.\n")
    assert project.sh(printed(project.run("check", "--changed"), "accept")[0]).code == 0
    assert project.check("--changed").code == 0


def test_accept_names_a_version_that_is_not_active(project, router):
    project.set_up(router, labelled("a")).write("prompt/v2/system.md", "Route.\n")
    project.save().write(SYSTEM, "Reroute.\n")
    ran = project.run("check", "--changed")
    assert project.sh(printed(ran, "accept")[-1]).says("now expects")


def test_a_commit_from_inside_another_project(project, router):
    project.set_up(router, labelled("a"), concurrency=2).write("sub/promptreg.yaml", "{}\n")
    project.save().run("install")
    project.write(SYSTEM, "Reroute.\n")
    ran = project.sh("git commit -am x", folder="sub")
    assert project.sh(printed(ran, "accept")[0], folder="sub").says("is now a known failure")


def test_the_rest_of_a_refresh_is_that_case_alone(project, server):
    project.set_up(server, [case("a", id="a*"), case("ab")]).run("record")
    server.answer = lambda call: failure(400) if call.user == "a" else "ab"
    ran = project.run("record", "--refresh")
    server.answer = "a"
    server.take()
    assert project.sh(ran.advised_command).code == 0
    assert [call.user for call in server.calls] == ["a"] * STEADINESS_SAMPLES


def test_the_command_after_add_is_for_the_same_project(project, server):
    Project(project.path / "my app").set_up(server, concurrency=2)
    shutil.rmtree(project.path / "my app/.git")
    ran = project.run("add", "new", "--input", "hi", "--contains", "hi", "--config", "my app")
    assert project.sh(printed(ran, "check")[0]).says("score 1/1"), ran.output


def test_any_word_comes_through_a_page_and_a_shell():
    rng = random.Random(1)
    alphabet = "a1 -=#[`'\"$\\%!*<\n\t\x1b\u00a0\u202e\u00e9\udcff"
    words = ["".join(rng.choices(alphabet, k=rng.randrange(8))) for _ in range(300)]
    page = Page(width=40)
    for word in words:
        page.prose(f"Now run `git {shell.word(word)}`, please.")
    script = "".join(f"printf '%s\\0' {e}\n" for e in re.findall("`git ([^`]*)`", str(page)))
    output = subprocess.run(["bash"], input=script.encode(), capture_output=True).stdout
    assert output.split(b"\0")[:-1] == list(map(os.fsencode, words))
