"""What an earlier installation noted in the git directory is not trusted by a later one."""

import shutil

import pytest

from tests.support.project import CASES, ROOT, case

HOOK = "python -P -m promptreg hook"


@pytest.fixture
def installation(tmp_path):
    shutil.copytree(ROOT / "promptreg", tmp_path / "site/promptreg")
    return tmp_path / "site"


def hook(project, installation, **environment):
    project.git("add", "-A")
    return project.sh(
        HOOK, GIT_INDEX_FILE=".git/index", PYTHONPATH=str(installation), **environment
    )


def upgrade(installation):
    """To a release with the same number, which allows no case with three samples."""
    limits = installation / "promptreg/limits.py"
    limits.write_text(limits.read_text() + "SAMPLES = 2\n")


def test_an_upgrade_ends_the_early_exit(shop, installation):
    def took_the_long_way():
        return "yaml" in hook(shop, installation, PYTHONPROFILEIMPORTTIME="1").output

    hook(shop.save(), installation)
    assert not took_the_long_way()
    upgrade(installation)
    assert took_the_long_way()


def test_an_upgrade_lints_settled_case_files_again(shop, installation):
    shop.write(CASES, [case("refunds", samples=3)])
    assert hook(shop, installation).code == 0
    shop.save()
    upgrade(installation)
    shop.write("tests/fixtures/more.yaml", [case("prices")])
    assert hook(shop, installation).says("`samples` must be 1 to 2")
