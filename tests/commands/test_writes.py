"""A write that fails leaves the file as it was, and does not stand in the way of a retry."""

import os

NO_ROOM = "trap '' XFSZ; ulimit -f 1; "


def test_a_case_that_cannot_be_written_leaves_no_file(shop):
    add = f"promptreg add long --contains x --input {'x' * 3000}"
    ran = shop.sh(NO_ROOM + add, PYTHONDONTWRITEBYTECODE="1")
    assert ran.code == 3 and ran.says("Cannot write tests/fixtures/long.yaml")
    assert os.listdir(shop.path / "tests/fixtures") == ["cases.yaml"]
    assert shop.sh(add).code == 0


def test_a_report_that_cannot_be_written_leaves_the_old_one(shop):
    assert shop.run("record").code == 0
    shop.write("out/report.html", "old")
    ran = shop.sh(NO_ROOM + "promptreg check --report out/report.html", PYTHONDONTWRITEBYTECODE="1")
    assert ran.code == 3 and ran.says("Cannot write out/report.html")
    assert (shop.read("out/report.html"), os.listdir(shop.path / "out")) == ("old", ["report.html"])


def test_init_writes_all_of_its_files_or_none(project):
    project.write("tests", "a file where a folder is needed")
    assert project.run("init").code == 3
    assert project.git("ls-files", "--others") == "tests"
