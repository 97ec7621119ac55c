"""The package, installed outside the checkout, and the demo and the tutorial from it."""

import os
import sys

import pytest

from tests.support.project import ROOT, Project
from tests.support.walkthroughs import assert_runs_as_shown


def as_wheel(folder):
    built = Project(ROOT).sh(f"{sys.executable} -m build --wheel --outdir {folder}")
    assert built.code == 0, built.output
    return f"{folder}/*.whl"


def as_git_url(folder):
    """Commits the work tree elsewhere, so that uncommitted edits are tested too."""
    copy = Project(folder / "source")
    copy.git(f"--work-tree={ROOT}", "add", "--all")
    copy.git("commit", "-q", "-m", "Copy")
    return f"git+file://{copy.path}"


@pytest.mark.parametrize("packed", [as_wheel, as_git_url])
def test_an_installed_copy_runs_the_demo_and_the_tutorial(project, server, tmp_path, packed):
    environment = tmp_path / "venv"
    for command in (
        f"{sys.executable} -m venv {environment}",
        f"{environment}/bin/pip install -q {packed(tmp_path)}",
    ):
        ran = project.sh(command)
        assert ran.code == 0, ran.output
    demo = project.sh(f"{environment}/bin/promptreg demo")
    assert demo.code == 0, demo.output
    for said in ("smollm2-360M", "REGRESSED ref-003", "FIXED oos-002", "score 2/3 -> 2/3. Blocked"):
        assert demo.says(said)
    assert demo.says("1 of 6 changes broke ref-003")
    assert demo.says("score 2/3 -> 3/3. Passed.")
    path = f"{environment}/bin{os.pathsep}{os.environ['PATH']}"
    assert_runs_as_shown(ROOT / "docs/tutorial.md", project, server, PATH=path)
    assert project.sh(f"{environment}/bin/promptreg install").code == 0
    assert str(environment) in project.git("config", "--local", "promptreg.python")
    assert os.access(project.path / ".git/hooks/pre-push", os.X_OK)
    project.write("prompt/v1/system.md", "Hello")
    assert project.commit().says("no model is named")
