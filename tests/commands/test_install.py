"""`promptreg install` and `uninstall`."""

import os
import sys

import pytest

from tests.support.project import SYSTEM, Project

OWN_HOOK = (
    '#!/bin/sh\necho "own $(basename "$0") $*" >> ran.log\ncat >> ran.log\nexit ${OWN_STATUS:-0}\n'
)


def put_hook(project, path, text=OWN_HOOK):
    project.write(path, text)
    (project.path / path).chmod(0o755)


def test_an_earlier_hook_still_runs_and_is_restored(shop):
    put_hook(shop, ".git/hooks/pre-commit")
    assert shop.run("install").says("Kept your pre-commit hook")
    assert shop.run("install").code == 0
    assert shop.commit(OWN_STATUS="1").code
    assert shop.commit().says("Passed")
    assert shop.read("ran.log").splitlines() == ["own pre-commit "] * 2
    shop.run("uninstall")
    assert shop.read(".git/hooks/pre-commit") == OWN_HOOK
    assert [
        each.name for each in (shop.path / ".git/hooks").glob("*") if each.suffix != ".sample"
    ] == ["pre-commit"]
    assert shop.run("uninstall").says("No promptreg hook")


def test_an_earlier_pre_push_hook_gets_its_arguments_and_input(shop):
    program = (
        f"#!{sys.executable}\nimport sys\nopen('ran.log', 'w').write(sys.argv[1] + "
        f"sys.stdin.read())\n"
    )
    put_hook(shop, ".git/hooks/pre-push", program)
    shop.save().run("install")
    shop.git("init", "-q", "--bare", "../remote")
    assert shop.sh("git push ../remote main").says("Passed")
    assert shop.read("ran.log").startswith("../remoterefs/heads/main ")


def test_core_hooks_path_is_used_from_a_subfolder(shop):
    shop.save().git("config", "core.hooksPath", ".githooks")
    shop.run("install", folder="prompt")
    assert not (shop.path / ".git/hooks/pre-commit").exists()
    shop.write(SYSTEM, "IGNORE refunds")
    assert shop.commit().says("REGRESSED")


def test_install_from_a_linked_worktree_guards_the_main_one(shop):
    shop.save().git("worktree", "add", "-q", "../linked")
    Project(shop.path.parent / "linked").run("install")
    shop.write(SYSTEM, "IGNORE refunds")
    assert shop.commit().says("REGRESSED")


def test_a_subfolder_configuration_is_written_into_the_hook(project, server):
    (project.path / "my app").mkdir()
    app = Project(project.path / "my app").set_up(server, concurrency=2)
    app.run("install")
    assert project.commit().says("my app/prompt/v1: 3 cases")
    app.write(SYSTEM, "IGNORE refunds")
    assert project.commit().says("promptreg blame refunds --config 'my app/promptreg.yaml'")


def subproject(project, server, name):
    (project.path / name).mkdir()
    return Project(project.path / name).set_up(server, concurrency=2)


def test_each_installed_project_stays_guarded(project, server):
    apps = [subproject(project, server, name) for name in ("a", "b c")]
    apps[0].run("install")
    for _ in range(2):
        assert apps[1].run("install").says("guard a/promptreg.yaml, b c/promptreg.yaml.")
    assert project.commit().output.count("Passed") == 2
    for app in apps:
        app.write(SYSTEM, "IGNORE refunds")
        ran = project.commit()
        assert ran.code
        assert ran.says(f"{app.path.name}/tests/fixtures/cases.yaml:1")
        project.git("reset", "-q", "--hard")


def test_a_moved_project_is_reported_until_it_is_installed_again(project, server):
    subproject(project, server, "old").run("install")
    assert project.commit().code == 0
    project.git("mv", "old", "new")
    stopped = project.commit()
    assert stopped.code and stopped.says("old/promptreg.yaml is gone")
    project.save()
    for text in ("one", "two"):
        project.write("README.md", text)
        ran = project.commit()
        assert ran.code == 0
        assert ran.says("old/promptreg.yaml is gone")
    project.run("install", folder="new")
    project.write(f"new/{SYSTEM}", "IGNORE refunds")
    ran = project.commit()
    assert ran.says("REGRESSED")
    assert not ran.says("is gone")


def test_a_configuration_left_out_of_the_commit_stops_it(project, server):
    subproject(project, server, "app").run("install")
    ran = project.sh("git add app/prompt app/tests && git commit -m first")
    assert ran.code
    assert ran.says("app/promptreg.yaml is not in the index")


@pytest.mark.parametrize("order", ["runner own runner", "own runner own", "runner own runner own"])
def test_installing_in_turn_with_pre_commit_runs_the_gate_once(shop, tmp_path, order):
    shop.write(".pre-commit-config.yaml", "repos: []\n")
    os.environ["PRE_COMMIT_HOME"] = str(tmp_path / "home")
    for who in order.split():
        assert shop.sh("pre-commit install" if who == "runner" else "promptreg install").code == 0
    ran = shop.commit()
    assert ran.code == 0, ran.output
    assert ran.output.count("3 cases") == 1, ran.output
    shop.write(SYSTEM, "IGNORE refunds")
    assert shop.commit().code
    shop.run("uninstall")
    assert shop.commit().code == 0


def test_a_repository_without_prompts_commits_in_silence(project):
    assert project.run("install").says("There is no prompt here yet")
    for text in ("one", "two"):
        project.write("README.md", text)
        ran = project.commit()
        assert ran.code == 0
        assert ran.output == ""
