"""Installing, and its flags, hold for one clone, wherever the scripts are."""

import os

import pytest

from tests.commands.test_install import put_hook
from tests.commands.test_install_edits import edit, install_former
from tests.commands.test_install_runners import turn_husky_on
from tests.support.hooks import BREAKING, assert_blocked
from tests.support.project import CASES, SYSTEM, Project, case

CHECK = "open({!r}, 'w')\ndef holds(reply, case):\n    return True\n"


@pytest.fixture
def other(shop, server, tmp_path):
    shop.save().run("check")
    return Project(tmp_path / "other").set_up(server).save()


def share(folder, tmp_path):
    os.environ["GIT_CONFIG_GLOBAL"] = str(tmp_path / "gitconfig")
    (tmp_path / "gitconfig").write_text(f"[core]\nhooksPath = {folder}\n")


@pytest.fixture
def folder(tmp_path):
    share(tmp_path / "hooks", tmp_path)
    return tmp_path / "hooks"


def add_code(project):
    """Returns the file that shows that the code ran."""
    trace = project.path.parent / "code-ran"
    project.write("tests/own.py", CHECK.format(str(trace)))
    project.write(CASES, [case("refunds", checks=[{"python": "../own.py:holds"}])])
    return trace


@pytest.mark.parametrize("way", ["global", "global, in the work tree", "local", "link"])
def test_another_repository_is_left_alone(shop, other, server, tmp_path, way):
    if way.startswith("global"):
        share((tmp_path if way == "global" else shop.path) / "hooks", tmp_path)
    for each in (shop, other):
        if way == "local":
            each.git("config", "core.hooksPath", "../hooks")
        elif way == "link":
            assert each.sh("mkdir -p ../hooks; rm -r .git/hooks; ln -s ../../hooks .git").code == 0
    assert shop.run("install", "--allow-code").says("Other clones may use that folder")
    trace = add_code(other)
    server.take()
    ran = other.commit()
    assert (ran.code, ran.output, server.take(), trace.exists()) == (0, "", [], False)
    edit(shop, BREAKING)
    assert_blocked(shop.commit())


def test_each_clone_has_its_own_flags(shop, other, folder):
    other.run("install")
    shop.run("install", "--allow-code")
    trace = add_code(other)
    assert other.commit().says("--allow-code") and not trace.exists()
    add_code(shop)
    assert shop.commit().code == 0 and trace.exists()


def test_a_linked_worktree_has_its_clones_flags(shop, other, folder):
    shop.run("install", "--allow-code")
    shop.git("worktree", "add", "-q", "../linked")
    linked = Project(shop.path.parent / "linked")
    trace = add_code(linked)
    assert linked.commit().code == 0 and trace.exists()
    linked.write("README.md", "text")
    assert "yaml" not in linked.commit(PYTHONPROFILEIMPORTTIME="1").output


def test_an_earlier_shared_hook_runs_everywhere_without_promptreg(shop, other, folder):
    put_hook(shop, "../hooks/pre-commit", "#!/bin/sh\necho mine\nexit 1\n")
    shop.run("install")
    other.write("README.md", "text")
    ran = other.commit(PATH="/usr/bin:/bin")
    assert (ran.code, ran.output) == (1, "mine\n")


def test_uninstall_leaves_the_other_clone_guarded(shop, other, folder):
    for each in (shop, other):
        each.run("install")
        edit(each, BREAKING)
    assert shop.run("uninstall").says("Turned off pre-commit")
    assert "promptreg" not in shop.read(".git/config")
    assert shop.commit().code == 0
    assert_blocked(other.commit())
    other.run("uninstall", "--shared")
    assert list(folder.iterdir()) == []


def test_a_former_shared_script_runs_no_code_until_it_is_installed_again(shop, other, folder):
    install_former(shop, " --allow-code", folder="../hooks")
    trace = add_code(other)
    ran = other.commit()
    assert ran.code and ran.says("Run `promptreg install`") and not trace.exists()
    shop.run("install", "--allow-code")
    assert other.commit().output == "" and not trace.exists()


@pytest.mark.parametrize("place", [".githooks", "{}/.githooks", ".husky/_", "{}/.husky/_"])
def test_committed_scripts_guard_a_clone_that_ran_no_install(shop, place):
    def turn_on(project):
        if "husky" in place:
            turn_husky_on(project)
        project.git("config", "core.hooksPath", place.format(project.path))

    shop.write(".githooks/README.md", "Our hooks")
    turn_on(shop.save())
    assert shop.run("install").says("Commit them")
    clone = shop.save().clone("clone")
    turn_on(clone)
    clone.write(SYSTEM, BREAKING)
    assert_blocked(clone.commit())


def test_an_unrelated_commit_starts_one_interpreter_for_all_projects(project, server):
    for name in "ab":
        (project.path / name).mkdir()
        Project(project.path / name).set_up(server, concurrency=2).run("install")
    assert project.commit().code == 0
    project.write("README.md", "text")
    imports = project.commit(PYTHONPROFILEIMPORTTIME="1").output
    assert imports.count("promptreg.snapshot.early_exit") == 1 and "yaml" not in imports
