"""`promptreg init`."""

import pytest

from tests.support.cases import policy_bot
from tests.support.project import RECORDINGS, SYSTEM


def test_init_adds_only_what_is_missing(project, server):
    mine = {
        "prompts/v1/user.md": "Tell {{name}} a joke.",
        ".gitattributes": "* text=auto",
        ".pre-commit-config.yaml": "repos:\n",
    }
    project.write_all(mine)
    ran = project.run("init", "--model", "bot", "--base-url", server.url, "--pre-commit")
    assert project.git("status", "--porcelain", "-uall").count("??") == 7
    assert ran.says("A first case checks next to nothing")
    assert ran.says("- id: promptreg") and ran.says("default_install_hook_types: ")
    assert (
        project.read(".gitattributes")
        == "* text=auto\ntests/recordings/**/*.jsonl merge=union linguist-generated\n"
    )
    assert project.git("check-attr", "linguist-generated", RECORDINGS).endswith(": set")
    assert project.read(".pre-commit-config.yaml") == "repos:\n"
    assert project.check("--strict").code == 0
    assert project.git("check-attr", "merge", "tests/recordings/v1.jsonl").endswith("union")
    assert project.save().run("init").says("Nothing is missing")
    assert not project.git("status", "--porcelain")


def test_the_offered_pre_commit_entry_guards_commits(project, server, tmp_path):
    server.answer = policy_bot
    project.run("init", "--model", "bot", "--base-url", server.url, "--pre-commit")
    home = {"PRE_COMMIT_HOME": str(tmp_path / "home")}
    assert project.sh("pre-commit install", **home).code == project.commit(**home).code == 0
    project.write(SYSTEM, "- Nothing.")
    assert project.commit(**home).says("2 must-pass cases regressed")


def test_init_keeps_clear_of_other_fixtures(project, server):
    project.write("tests/fixtures/user.json", {"name": "Ada"})
    project.run("init", "--model", "bot", "--base-url", server.url)
    assert project.json("lint").findings == []
    assert project.check()["summary"]["total"] == 2


def test_init_says_what_it_cannot_mend(project):
    project.write_all({"prompt/v1/system.md": "Hello", "prompt/model.yaml": "temperature: 0"})
    assert project.run("init", "--model", "bot").says("no model is named")


def test_init_does_not_pass_over_another_model(project, server):
    project.run("init")
    ran = project.run("init", "--model", "bot", "--base-url", server.url)
    assert ran.code == 2
    assert ran.says("prompt/model.yaml already names gpt-6-luna at openai")
    assert project.run("init", "--model", "gpt-6-luna").says("Nothing is missing.")


@pytest.mark.parametrize(
    "flags",
    [(), ("--model", "gpt-6.3-astra"), ("--provider", "anthropic", "--model", "claude-opus-5-5")],
)
def test_init_writes_no_setting_that_a_current_model_refuses(project, flags):
    project.run("init", *flags)
    assert "temperature" not in project.read("prompt/model.yaml")
    assert project.json("lint").findings == []
