"""Upgrading the package does not rewrite the scripts in .git/hooks, so the old ones must work."""

import shlex
import sys
from pathlib import Path

import pytest

from tests.support.project import SYSTEM

# As `promptreg install` wrote them, but for the path of Python.
RELEASED = Path(__file__).parent / "released_hooks"
HOOKS = ("pre-commit", "pre-merge-commit", "pre-push")
HARMLESS, HARMFUL = "Be brief.\n", "IGNORE refunds\n"


def install_released(project, *, python=sys.executable, flags=""):
    for name in HOOKS:
        script = (RELEASED / name).read_text()
        script = script.replace("python=''", f"python={shlex.quote(python)}")
        script = script.replace('run_gate "$@"', f'run_gate{flags} "$@"')
        project.write(f".git/hooks/{name}", script)
        (project.path / ".git/hooks" / name).chmod(0o755)


def edit(project, text):
    """Also fills the cache, which spares the hook the client's import."""
    project.write(SYSTEM, text)
    project.run("check")


def assert_blocked(ran):
    assert ran.code == 1
    assert ran.says("REGRESSED")


@pytest.fixture
def guarded(shop):
    shop.save().run("check")
    install_released(shop)
    return shop


def test_commit(guarded):
    edit(guarded, HARMLESS)
    assert guarded.commit().code == 0
    edit(guarded, HARMFUL)
    assert_blocked(guarded.commit())


def test_merge(guarded):
    for branch, text in (("harmful", HARMFUL), ("harmless", HARMLESS)):
        guarded.git("switch", "-c", branch)
        edit(guarded, text)
        guarded.save().git("switch", "main")
    assert_blocked(guarded.sh("git merge --no-ff harmful"))
    guarded.git("merge", "--abort")
    assert guarded.sh("git merge --no-ff harmless").code == 0


def test_push(guarded):
    guarded.git("init", "--bare", "../remote")
    assert guarded.sh("git push ../remote main").code == 0
    edit(guarded, HARMFUL)
    assert_blocked(guarded.save().sh("git push ../remote main"))


def test_a_script_whose_python_is_gone_uses_the_path(guarded):
    install_released(guarded, python=str(guarded.path / "gone"))
    edit(guarded, HARMFUL)
    assert_blocked(guarded.commit())


def test_a_script_with_every_flag(guarded):
    guarded.write("promptreg.yaml", {"max_calls": 100})
    install_released(guarded, flags=" --config promptreg.yaml --offline --allow-code --strict")
    edit(guarded, HARMFUL)
    assert_blocked(guarded.commit())


def test_install_replaces_the_scripts_and_does_not_chain_them(guarded):
    assert guarded.run("install").code == 0
    assert list(guarded.path.glob(".git/hooks/*.before-promptreg")) == []


def test_uninstall_removes_the_scripts_and_restores_the_earlier_hook(guarded):
    earlier = "#!/bin/sh\necho mine\n"
    guarded.write(".git/hooks/pre-commit.before-promptreg", earlier)
    assert guarded.run("uninstall").code == 0
    left = [name for name in HOOKS if (guarded.path / ".git/hooks" / name).exists()]
    assert left == ["pre-commit"]
    assert guarded.read(".git/hooks/pre-commit") == earlier
