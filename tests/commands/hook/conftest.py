import os
import shutil
import subprocess

import pytest

from tests.support.project import ROOT, clean_environment


@pytest.fixture(scope="session")
def published(tmp_path_factory):
    """This checkout as a git repository of its own, for the runners to install from."""
    folder = tmp_path_factory.mktemp("published") / "promptreg"
    left_out = shutil.ignore_patterns(
        ".git", ".venv*", ".*cache", ".local-model", ".bench", "__pycache__"
    )
    shutil.copytree(ROOT, folder, ignore=left_out)
    command = "git init -q && git add -A && git commit -qm release"
    subprocess.run(command, shell=True, cwd=folder, env=clean_environment(), check=True)
    return folder


@pytest.fixture
def install(request):
    def install(project, runner, hook="promptreg"):
        if runner == "plain":
            assert project.run("install").code == 0
            return
        published = request.getfixturevalue("published")
        os.environ["PRE_COMMIT_HOME"] = str(published.parent / "pre-commit")
        os.environ["PREK_HOME"] = str(published.parent / "prek")
        rev = project.git("-C", published, "rev-parse", "HEAD")
        entry = {"repo": f"file://{published}", "rev": rev, "hooks": [{"id": hook}]}
        project.write(".pre-commit-config.yaml", {"repos": [entry]})
        ran = project.sh(f"{runner} install -t pre-commit -t pre-merge-commit -t pre-push")
        assert ran.code == 0, ran.output

    return install


@pytest.fixture
def guarded(shop, server, install, runner):
    install(shop, runner)
    assert shop.run("check").code == 0
    server.take()
    return shop.save()


@pytest.fixture
def settled(shop, server):
    shop.run("install")
    assert shop.commit().code == 0
    server.take()
    return shop
