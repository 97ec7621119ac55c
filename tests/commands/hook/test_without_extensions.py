"""A project of prompt folders needs nothing in promptreg/extensions/."""

import shlex
import shutil
import sys

import pytest

from promptreg.cli.commands.demo import _store_replies
from tests.support.project import ROOT, SYSTEM

SHOP = ROOT / "examples/shop"
PYTHON = f"{shlex.quote(sys.executable)} -P"


@pytest.fixture
def core(project, tmp_path, monkeypatch):
    """The shop example. Each process that the test starts gets a package with no extensions."""
    left_out = shutil.ignore_patterns("extensions", "__pycache__")
    shutil.copytree(ROOT / "promptreg", tmp_path / "core/promptreg", ignore=left_out)
    shutil.copytree(ROOT / "hooks", tmp_path / "core/hooks")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "core"))
    monkeypatch.setenv("PROMPTREG_OFFLINE", "1")
    assert project.sh(f"{PYTHON} -c 'import promptreg.extensions' 2>/dev/null").code == 1
    shutil.copytree(SHOP, project.path, dirs_exist_ok=True)
    return project.save()


def promptreg(project, line):
    ran = project.sh(f"{PYTHON} -m promptreg {line}")
    assert ran.code == 0, ran.output
    return ran


def test_the_shop_is_guarded(core):
    _store_replies(core.path)
    promptreg(core, "lint --strict")
    promptreg(core, "install")
    before = core.git("rev-parse", "HEAD")

    core.write(SYSTEM, core.read("story/edit.md"))
    blocked = core.commit()
    assert blocked.code == 1 and blocked.says("REGRESSED ref-003"), blocked.output
    assert core.git("rev-parse", "HEAD") == before

    core.write(SYSTEM, core.read("story/repair.md"))
    promptreg(core, "record")
    passed = core.commit()
    assert passed.code == 0 and passed.says("Passed."), passed.output
    assert "tests/recordings/v1.jsonl" in core.git("diff", "--name-only", before, "HEAD")

    replay = "check --offline --report out.html --report out.md --report out.xml --report out.json"
    assert promptreg(core.clone("fresh"), replay).says("Passed.")


def test_the_other_commands_of_the_core_run(core):
    for command in ("", "lint", "hook", "check", "record", "install", "add"):
        assert promptreg(core, f"{command} --help").says("usage: promptreg")
    core.write("prompt/v1/messages.yaml", "- [user, Hello]\n- [assistant, Good day]\n")
    assert promptreg(core, "add late --input Late? --contains sorry").says("--case late")
    script = "import promptreg; print(promptreg.load('prompt/v1').request(input='Hi'))"
    assert core.sh(f"{PYTHON} -c {shlex.quote(script)}").says("Good day")
