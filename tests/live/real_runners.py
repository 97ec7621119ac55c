"""Commits, merges and pushes under the real husky and lefthook: `make test-runners`."""

import os
import shlex
import sys

import pytest
import yaml

from tests.contract.test_hooks import RELEASED
from tests.support.hooks import BREAKING, HARMLESS, assert_blocked, assert_passed
from tests.support.project import CASES, ROOT, SYSTEM, case
from tests.support.pushes import add_remote, branch_with

PROGRAMS = ROOT / ".venv/runners/node_modules/.bin"


@pytest.fixture(autouse=True)
def runners_on_the_path(isolated, tmp_path):
    assert PROGRAMS.is_dir(), "run `make test-runners`"
    for name in [name for name in os.environ if name.startswith(("HUSKY", "LEFTHOOK"))]:
        del os.environ[name]
    os.environ["PATH"] = f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"
    os.environ["XDG_CONFIG_HOME"] = str(tmp_path / "config")
    os.environ["NO_COLOR"] = "1"


def succeed(project, command):
    ran = project.sh(command)
    assert ran.code == 0, ran.output


def use_husky(project):
    succeed(project, "husky")
    project.write(".husky/pre-push", "cat >/dev/null\nexit 0\n")
    project.run("install")
    succeed(project, "husky")  # as the next `npm install` does


def use_husky_by_hand(project):
    succeed(project, "husky")
    for name in ("pre-commit", "pre-merge-commit", "pre-push"):
        project.write(f".husky/{name}", "promptreg hook\n")


def use_lefthook(project):
    project.write("lefthook.yml", "")
    project.write("lefthook.yml", project.run("install").stdout.partition("\n\n")[2])
    succeed(project, "lefthook install")


@pytest.fixture(params=[use_husky, use_husky_by_hand, use_lefthook])
def guarded(shop, request):
    request.param(shop)
    shop.run("check")
    return add_remote(shop)


def edit(project, prompt):
    project.write(SYSTEM, prompt)
    project.run("check")


def test_commit(guarded):
    edit(guarded, BREAKING)
    assert_blocked(guarded.commit())
    edit(guarded, HARMLESS)
    assert_passed(guarded.commit())


def test_merge(guarded):
    branch_with(guarded, "bad", BREAKING)
    branch_with(guarded, "good", HARMLESS)
    assert_blocked(guarded.sh("git merge --no-ff bad"))
    guarded.git("merge", "--abort")
    assert_passed(guarded.sh("git merge --no-ff good"))


def test_a_push_of_branches_that_are_not_checked_out(guarded):
    branch_with(guarded, "a-good", HARMLESS)
    branch_with(guarded, "b-bad", BREAKING)
    assert_blocked(guarded.sh("git push origin a-good b-bad"))
    assert_passed(guarded.sh("git push origin a-good"))


def test_a_push_that_loses_medium_cases(guarded):
    guarded.write(CASES, [case(topic, severity="medium") for topic in "wxyz"])
    guarded.save().git("push", "--no-verify")
    edit(guarded, "IGNORE x\nIGNORE y\nIGNORE z\n")
    ran = guarded.save().sh("git push")
    assert ran.code
    assert ran.says("score 4/4 -> 1/4. Blocked")


def test_a_forced_push(guarded):
    guarded.save().git("push", "--no-verify")
    guarded.git("reset", "--hard", "HEAD~1")
    edit(guarded, BREAKING)
    assert_blocked(guarded.save().sh("git push --force"))


def test_a_commit_and_a_push_that_only_delete_a_file(guarded):
    guarded.write("question.txt", "refunds")
    guarded.write(CASES, [case("refunds", input={"file": "../../question.txt"})])
    guarded.save().git("push", "--no-verify")
    guarded.git("rm", "question.txt")
    assert guarded.commit().says("Blocked")
    assert guarded.save().sh("git push").says("Blocked")


def test_a_push_without_a_commit_ignores_the_work_tree(guarded):
    guarded.git("push", "--no-verify", "origin", "main:old")
    guarded.write(SYSTEM, BREAKING)
    succeed(guarded, "git push origin :old")
    succeed(guarded, "git push")


def test_install_after_husky_erased_the_releases_hook(shop):
    succeed(shop.save(), "husky")
    hook = shop.path / ".husky/_/pre-commit"
    hook.rename(hook.with_name("pre-commit.before-promptreg"))
    hook.write_text((RELEASED / "pre-commit").read_text())
    hook.chmod(0o755)
    succeed(shop, "husky")
    assert shop.run("install").code == 0
    edit(shop, BREAKING)
    assert_blocked(shop.commit())


def test_husky_in_a_folder_of_another_name(shop):
    succeed(shop.save(), "husky web/hooks")
    shop.run("install")
    succeed(shop, "husky web/hooks")
    edit(shop, BREAKING)
    assert_blocked(shop.commit())


@pytest.mark.parametrize("in_a_terminal", [False, True])
def test_lefthook_without_use_stdin_stops_the_push(shop, in_a_terminal):
    use_lefthook(shop)
    shop.write("lefthook.yml", shop.read("lefthook.yml").replace("use_stdin: true", ""))
    add_remote(shop).save()
    spawn = "import pty, sys; sys.exit(bool(pty.spawn(['git', 'push'])))"
    ran = shop.sh(shlex.join([sys.executable, "-c", spawn]) if in_a_terminal else "git push")
    assert ran.code
    assert ran.says("Add `use_stdin: true`")


@pytest.mark.parametrize("parallel", [False, True])
def test_lefthook_gives_the_lines_to_each_command(shop, parallel):
    use_lefthook(shop)
    config = yaml.safe_load(shop.read("lefthook.yml"))
    commands = config["pre-push"]["commands"]
    commands["another"] = commands["promptreg"] | {"run": "cat >/dev/null # {files}"}
    config["pre-push"]["parallel"] = parallel
    shop.write("lefthook.yml", config)
    branch_with(add_remote(shop), "side", BREAKING)
    assert_blocked(shop.sh("git push origin side"))
