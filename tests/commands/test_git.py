"""What goes through GitPython works wherever git itself does."""

import os
import sys

import pytest

from promptreg.errors import PromptregError
from promptreg.snapshot.repository import Repository
from tests.support.hooks import BREAKING, assert_blocked
from tests.support.project import RECORDINGS, SYSTEM, Project

NOT_UTF8 = os.fsdecode(b"caf\xe9")


def test_a_sha256_repository_is_guarded_from_commit_to_push(tmp_path, server):
    project = Project(tmp_path / "project", "--object-format=sha256").set_up(
        server, stage_recordings=True
    )
    project.git("init", "-q", "--bare", "--object-format=sha256", "../remote")
    project.git("remote", "add", "origin", "../remote")
    project.run("record")
    project.save().run("install")
    assert project.sh("git push origin main").code == 0
    before = project.read(RECORDINGS)
    project.write(SYSTEM, "Be brief.\n")
    # With -a, git commits the index that GIT_INDEX_FILE names, and not the usual one.
    assert project.sh("git commit -am brief").code == 0
    assert project.read(RECORDINGS) != before
    assert project.git("status", "--porcelain") == ""
    project.write(SYSTEM, BREAKING)
    assert_blocked(project.save().sh("git push origin main"))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_that_are_not_utf8_come_back_as_they_went(tmp_path):
    project = Project(tmp_path / NOT_UTF8)
    project.write_all({f"{NOT_UTF8}*": "x", f"{NOT_UTF8}-other": "y"})
    history = (repository := Repository(project.path)).history
    history.stage([f"{NOT_UTF8}*"])
    assert repository.run("ls-files", "-z") == f"{NOT_UTF8}*\0"
    project.git("commit", "-qm", "first")
    assert [each.subject for each in history.mainline([f"{NOT_UTF8}*"], 9)] == ["first"]
    assert history.work_trees() == [project.path]
    history.set_setting("promptreg.names", [NOT_UTF8, "two"])
    assert history.setting("promptreg.names") == [NOT_UTF8, "two"]


def test_a_filter_runs_in_the_locale_of_the_user(project):
    os.environ["LC_ALL"] = "C.UTF-8"
    project.git("config", "filter.locale.clean", "echo $LC_ALL")
    project.write_all({".gitattributes": "file filter=locale\n", "file": "x"})
    Repository(project.path).history.stage(["file"])
    assert project.git("show", ":file") == "C.UTF-8"


def test_a_missing_git_is_named(shop):
    ran = shop.sh(f"PATH=/nowhere {sys.executable} -m promptreg install")
    assert (ran.code, ran.says("git was not found. Install it")) == (3, True)


def test_a_git_that_goes_missing_during_a_run_is_named(shop):
    history = Repository(shop.path).history
    os.environ["PATH"] = "/nowhere"
    with pytest.raises(PromptregError, match="git was not found"):
        history.branch_tips()


def test_a_wrong_setting_for_gitpython_is_named(shop):
    ran = shop.sh("promptreg install", GIT_PYTHON_GIT_EXECUTABLE="/nowhere/git")
    assert (ran.code, ran.says("GIT_PYTHON_GIT_EXECUTABLE does not name")) == (3, True)
