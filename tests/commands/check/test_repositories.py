"""Unusual repositories, submodules, and no repository at all."""

import os

import pytest

from tests.support.project import SYSTEM, Project, case


@pytest.mark.parametrize(
    "oddity",
    [
        "git update-index --index-version 4",
        "git update-index --split-index",
        "git sparse-checkout set --sparse-index prompt",
        "git checkout -q --detach",
        "git config core.autocrlf true && rm -r prompt tests && git checkout -q .",
        'git -c protocol.file.allow=always submodule add -q "$PWD" vendor && git commit -qm sub',
        "shallow",
        "sha256",
    ],
)
def test_unusual_repositories(tmp_path, server, oddity):
    project = Project(
        tmp_path / "my pr\u00f6ject", *["--object-format=sha256"] * (oddity == "sha256")
    )
    project.set_up(server).write('tests/fixtures/gr\u00fc\u00dfe "und" mehr.yaml', case("odd"))
    project.save().save()
    if oddity == "shallow":
        project = project.clone("shallow", "--depth=1")
    elif oddity != "sha256":
        assert project.sh(oddity).code == 0
    project.run("install")
    assert project.check()["summary"]["passed"] == 4
    project.write("README.md", "x")
    assert project.commit().output == ""
    project.write(SYSTEM, "IGNORE odd")
    ran = project.commit()
    assert ran.code
    assert ran.says('REGRESSED odd critical tests/fixtures/gr\u00fc\u00dfe "und" mehr.yaml:1')


def test_prompts_in_a_submodule_are_named_as_such(project, server, tmp_path):
    inner = Project(tmp_path / "inner").set_up(server).save()
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", inner.path, "vendor")
    project.write("promptreg.yaml", {"prompts": "vendor/prompt"})
    assert project.run("check").says("is in the submodule vendor")
    assert project.json("check", folder="vendor")["summary"]["passed"] == 3


def test_outside_a_repository(tmp_path):
    os.environ["GIT_CEILING_DIRECTORIES"] = str(tmp_path.parent)
    ran = Project(tmp_path).run("check")
    assert ran.code == 2
    assert ran.says("git init")


def test_a_repository_that_git_refuses_gets_gits_remedy(shop):
    ran = shop.sh("promptreg check", GIT_TEST_ASSUME_DIFFERENT_OWNER="1", folder="prompt")
    assert ran.code == 2 and ran.says("git config --global --add safe.directory")
    assert not ran.says("git init")


@pytest.mark.parametrize("folder", [".git", "../bare", "../damaged"])
def test_no_repository_is_advised_where_there_is_one(shop, folder):
    shop.sh("git init --bare ../bare; git init ../damaged; echo '[' >> ../damaged/.git/config")
    ran = shop.run("check", folder=folder)
    assert ran.code == 2 and ran.says("git cannot use") and not ran.says("git init")


def test_a_commit_that_adds_a_submodule_as_a_version_is_warned(shop):
    commit = shop.save().git("rev-parse", "HEAD")
    shop.git("update-index", "--add", "--cacheinfo", f"160000,{commit},prompt/v2")
    shop.run("install")
    assert shop.sh("git commit -qm v2").says("prompt/v2:1:1: warning [unread-file]")
