"""`install` and `uninstall` where husky or lefthook owns the hooks. Neither is needed here."""

import sys

import pytest
import yaml

from promptreg.cli.hooks.hook_files import HOOKS
from tests.contract.test_hooks import RELEASED
from tests.support.hooks import BREAKING, HARMLESS, assert_blocked, assert_passed
from tests.support.project import ROOT, SYSTEM, Project
from tests.support.pushes import add_remote, branch_with

# All that husky's generated hooks do.
GENERATED = '#!/bin/sh\nexec sh -e ".husky/$(basename "$0")" "$@"\n'


def turn_husky_on(project):
    project.git("config", "core.hooksPath", ".husky/_")
    project.write(".husky/_/.gitignore", "*")
    for name in HOOKS:
        project.write(f".husky/_/{name}", GENERATED)
        (project.path / ".husky/_" / name).chmod(0o755)
    return project


@pytest.fixture
def husky(shop):
    shop.save().run("check")
    return turn_husky_on(shop)


def edit(project, prompt):
    project.write(SYSTEM, prompt)
    project.run("check")


@pytest.mark.parametrize("own", ["npm test\n", "#!/bin/sh\nnpm test", "# caf\u00e9\n\nexit 0\n"])
def test_uninstall_leaves_the_users_script_as_it_was(husky, own):
    husky.write(".husky/pre-commit", own)
    husky.run("install")
    husky.run("uninstall")
    assert husky.read(".husky/pre-commit") == own


def test_uninstall_leaves_nothing_of_its_own(husky):
    husky.run("install")
    husky.run("uninstall")
    assert husky.git("status", "--porcelain") == ""
    assert "promptreg" not in husky.read(".git/config")


def test_installing_twice_changes_nothing(husky):
    husky.run("install")
    husky.save().run("install")
    assert husky.git("status", "--porcelain") == ""


def test_the_scripts_hold_no_path_of_this_machine(husky):
    husky.run("install")
    assert sys.prefix not in husky.read(".husky/pre-push")


def test_the_installing_python_is_used_when_promptreg_is_not_on_the_path(husky):
    husky.run("install")
    edit(husky, HARMLESS)
    assert_passed(husky.commit(PATH="/usr/bin:/bin"))


@pytest.mark.parametrize("own", ["exit 0", "exec true", "cd tests"])
def test_the_gate_runs_however_the_users_lines_end(husky, own):
    husky.write(".husky/pre-commit", own)
    husky.run("install")
    edit(husky, BREAKING)
    assert_blocked(husky.commit())


@pytest.mark.parametrize("own", ["false\ntrue", "false && true", "exit 7"])
def test_a_failure_of_the_users_lines_still_stops_the_commit(husky, own):
    husky.write(".husky/pre-commit", own)
    husky.run("install")
    assert husky.commit().code == 1


def test_the_gate_sees_what_the_users_lines_stage(husky):
    husky.write(".husky/pre-commit", f"echo IGNORE refunds >> {SYSTEM}\ngit add -A\n")
    husky.run("install")
    assert_blocked(husky.commit())


def test_the_users_lines_and_the_gate_both_get_the_pushed_refs(husky):
    husky.write(".husky/pre-push", '{ echo "$1"; cat; } > ../seen\n')
    husky.run("install")
    branch_with(add_remote(husky), "side", BREAKING)
    assert_blocked(husky.sh("git push origin side"))
    assert husky.read("../seen").startswith("origin\nrefs/heads/side ")


def test_each_project_keeps_its_flags_and_gets_the_pushed_refs(project, server):
    turn_husky_on(project)
    for name, flags in (("a", ["--strict", "--allow-code"]), ("b c", [])):
        (project.path / name).mkdir()
        Project(project.path / name).set_up(server, concurrency=2).run("install", *flags)
    assert "--config a/promptreg.yaml --allow-code --strict" in project.read(".husky/pre-push")
    add_remote(project).write(f"b c/{SYSTEM}", BREAKING)
    assert project.save().sh("git push").says("REGRESSED refunds critical b c/tests")


@pytest.mark.parametrize("command", ["install", "uninstall"])
@pytest.mark.parametrize("in_place", [(RELEASED / "pre-commit").read_text(), GENERATED])
def test_what_the_release_left_in_huskys_folder_is_cleared(husky, command, in_place):
    husky.write(".husky/_/pre-commit", in_place)
    husky.write(".husky/_/pre-commit.before-promptreg", GENERATED)
    assert husky.run(command).code == 0
    assert husky.read(".husky/_/pre-commit") == GENERATED
    assert not list(husky.path.glob(".husky/_/*.before-promptreg"))


def test_half_a_block_is_left_for_the_user(husky):
    husky.write(".husky/pre-push", "# promptreg: begin\nnpm test\n")
    assert husky.run("install").says("only part of promptreg's block")
    assert not (husky.path / ".husky/pre-commit").exists()


def test_a_fresh_clone_is_guarded_before_and_after_husky_takes_over(shop):
    shop.write(".husky/pre-commit", "true\n")
    shop.save().run("install")
    edit(shop, BREAKING)
    assert_blocked(shop.commit())
    assert_blocked(turn_husky_on(shop).commit())


def test_install_declines_under_lefthook_and_prints_the_manuals_entry(shop):
    shop.write("lefthook.yml", "")
    ran = shop.run("install")
    assert ran.code == 2
    assert ran.stdout.partition("\n\n")[2] in (ROOT / "docs/hook-runners.md").read_text()
    assert not (shop.path / ".git/hooks/pre-commit").exists()


def test_the_lefthook_entry_carries_the_flags(shop):
    shop.write(".lefthook.yaml", "")
    printed = shop.run("install", "--offline", "--hook", "pre-push").stdout
    entry = yaml.safe_load(printed.partition("\n\n")[2])
    assert entry["pre-push"]["commands"]["promptreg"] == {
        "run": "promptreg hook --offline '{1}' # {files}",
        "files": "echo .lefthook.yaml",
        "use_stdin": True,
    }


def test_uninstall_points_to_lefthooks_entries(shop):
    shop.write("lefthook.yml", "pre-commit: {commands: {gate: {run: promptreg hook}}}")
    assert shop.run("uninstall").says("lefthook.yml still runs promptreg")
