"""Names and line ends that macOS and Windows treat differently from Linux."""

import unicodedata

import pytest

from promptreg.snapshot import states
from promptreg.snapshot.repository import Repository
from tests.support.project import CASES, SYSTEM, case


@pytest.mark.parametrize("folder", [".git/r", ".GIT/r", ".git./r", "linked/r"])
def test_recordings_are_never_written_into_the_git_folder(shop, folder):
    (shop.path / "linked").symlink_to(".git")
    shop.write("promptreg.yaml", {"recordings": folder})
    assert shop.run("record").says("outside the work tree")
    assert not list(shop.path.rglob("v1.jsonl"))


@pytest.mark.parametrize("spelling", ["CAFÉ.txt", unicodedata.normalize("NFD", "café.txt")])
def test_a_reference_in_another_spelling_is_given_the_stored_one(shop, spelling):
    shop.write("tests/fixtures/files/café.txt", "refunds")
    shop.write(CASES, [case("refunds", input={"file": f"files/{spelling}"})])
    ran = shop.run("lint")
    assert ran.code == 1
    assert ran.says("in letter case and accents too: tests/fixtures/files/café.txt")


def test_config_is_found_under_any_name_that_the_disk_opens(shop):
    shop.write("promptreg.yaml", {"must_pass": ["critical"]})
    assert shop.run("lint", "--config", "PROMPTREG.yaml").code == 2
    # An ignored second name stands in for a disk that ignores letter case.
    shop.write(".gitignore", "PROMPTREG.yaml\n")
    (shop.path / "PROMPTREG.yaml").hardlink_to(shop.path / "promptreg.yaml")
    assert shop.run("lint", "--config", "PROMPTREG.yaml").code == 0


def test_prompts_whose_recordings_would_share_a_file_are_named(project):
    project.write("prompt/model.yaml", {"model": "bot"})
    for name, file in (("Desk", "v1.md"), ("desk", "v1/system.md")):
        project.write(f"prompt/{name}/{file}", "Be helpful.\n")
    assert ("name-clash", "tests/recordings/desk/v1.jsonl", 1, 1) in project.json("lint").findings


@pytest.mark.parametrize("autocrlf", ["true", "false"])
def test_an_edited_file_has_the_id_that_it_would_be_staged_with(shop, autocrlf):
    shop.save().git("config", "core.autocrlf", autocrlf)
    shop.write(SYSTEM, b"Be kind.\r\nBe brief.\r\n")
    on_disk = states.WorkTree(Repository(shop.path)).content_id(SYSTEM)
    shop.git("add", SYSTEM)
    assert on_disk == shop.git("rev-parse", f":{SYSTEM}")
