"""`init --pre-commit` guards commits, merges and pushes under the real runners."""

import os
import shutil

import pytest

from tests.support.cases import policy_bot
from tests.support.project import RECORDINGS, SYSTEM
from tests.support.pushes import add_remote, branch_with

BROKEN, BLOCKED = "- Nothing.", "2 must-pass cases regressed"
PREK_TOML = '[[repos]]\nrepo = "builtin"\nhooks = [{ id = "check-merge-conflict" }]\n'


@pytest.fixture
def init(project, server, tmp_path):
    server.answer = policy_bot
    os.environ.update(PRE_COMMIT_HOME=str(tmp_path / "one"), PREK_HOME=str(tmp_path / "two"))
    flags = ("--model", "bot", "--base-url", server.url, "--pre-commit")
    return lambda folder="": project.run("init", *flags, folder=folder)


@pytest.fixture
def editor(tmp_path):
    """The environment of an editor that was not started from a shell."""
    (folder := tmp_path / "bin").mkdir()
    for name in ("git", "sh", "bash", "env", "cat", "dirname"):
        (folder / name).symlink_to(shutil.which(name))
    return {"PATH": str(folder)}


@pytest.mark.parametrize("runner", ["pre-commit", "prek"])
def test_from_an_editor_it_guards_commits_merges_and_each_pushed_ref(project, init, editor, runner):
    init()
    assert project.sh(f"{runner} install").code == project.commit(**editor).code == 0
    assert project.git("ls-files", RECORDINGS)
    add_remote(project).git("switch", "-qc", "a-good")
    project.append(SYSTEM, "Be kind.\n")
    ran = project.commit(**editor)
    assert ran.code == 0 and len([*filter(str.strip, ran.output.splitlines())]) <= 5, ran.output
    project.git("switch", "-q", "main")
    branch_with(project, "b-bad", BROKEN)
    ran = project.sh("git push origin a-good b-bad", **editor)
    assert ran.code and ran.says(BLOCKED), ran.output
    ran = project.sh("git push origin a-good", **editor)
    assert (ran.code, ran.output.count("score 2/2")) == (0, 1), ran.output
    assert project.sh("git merge --no-ff b-bad", **editor).says(BLOCKED)


def test_without_our_own_script_the_entry_checks_the_push(project, init):
    init()
    add_remote(project).sh("pre-commit install --overwrite")
    branch_with(project, "bad", BROKEN)
    assert project.sh("git push origin bad").says(BLOCKED)
    project.git("config", "--unset", "promptreg.python")
    assert project.sh("git push origin bad").says(BLOCKED)


def test_an_entry_with_other_flags_is_not_left_to_our_script(project, init):
    init()
    project.append(".pre-commit-config.yaml", "        args: [--strict]\n")
    project.run("record")
    add_remote(project).sh("pre-commit install")
    project.append(SYSTEM, "Be\u200b kind.\n")
    project.run("record")
    ran = project.save().sh("git push")
    assert ran.code and ran.says("under --strict"), ran.output


def test_our_script_keeps_its_flags(project, init):
    project.run("install", "--strict")
    init()
    assert project.git("config", "promptreg.pre-push") == "hook --strict"


def test_prek_toml_gets_an_entry_of_its_own(project, init, editor):
    project.write_all({"prek.toml": PREK_TOML, "my app/README.md": "Hello"})
    project.sh("prek install -t pre-push")
    said = init("my app").stdout
    assert not (project.path / ".pre-commit-config.yaml").exists() and "twice" not in said
    top, _, *entry, last = said.split("at its top:\n")[1].splitlines()
    assert last == "Then run `prek install`."
    project.write("prek.toml", "\n".join([top, PREK_TOML, *entry, ""]))
    assert project.sh("prek install").code == project.commit(**editor).code == 0
    add_remote(project).write(f"my app/{SYSTEM}", BROKEN)
    assert project.commit(**editor).says(BLOCKED)
    ran = project.save().sh("git push", **editor)
    assert ran.code and ran.output.count("score 2/2 -> 0/2") == 1, ran.output


def test_a_teammate_is_not_told_to_add_the_entry_that_is_there(project, init):
    init()
    ran = project.save().clone("teammate").run("init", "--pre-commit")
    assert ran.says("pre-commit install") and not ran.says("repo: local"), ran.output
