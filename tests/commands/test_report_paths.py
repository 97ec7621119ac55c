"""A report is never written over the user's work."""

import pytest

from tests.support.project import SYSTEM, case


@pytest.mark.parametrize("command", ["check", "lint", "hook"])
@pytest.mark.parametrize(
    "path", [SYSTEM, "tests/fixtures/new.json", "link.md", "README.md", "a.txt"]
)
def test_it_is_refused_before_any_call(shop, server, command, path):
    shop.write_all({"README.md": "# Shop\n", "a.txt": "pyyaml\n"})
    shop.save().write("tests/fixtures/new.json", [case("new")])
    (shop.path / "link.md").symlink_to(SYSTEM)
    before, calls = shop.read(path), len(server.calls)
    ran = shop.run(command, "--report", f"../{path}", folder="tests")
    assert ran.code == 2 and ran.says(f"would overwrite ../{path}")
    assert shop.read(path) == before and len(server.calls) == calls


def test_the_untracked_prompt_of_a_named_project_is_kept(shop):
    shop.write_all({"svc/promptreg.yaml": {"prompts": "../texts"}, "texts/v1/system.md": "Hi."})
    ran = shop.run("lint", "--config", "svc", "--report", "texts/v1/system.md")
    assert ran.code == 2 and ran.says("promptreg reads")


def test_a_report_or_an_untracked_file_is_replaced(shop):
    names = [f"out.{each}" for each in ("json", "html", "md", "xml", "txt")]
    shop.write_all(dict.fromkeys(names, "Scratch."))
    for prompt, code in (("Hi.\n", 0), ("IGNORE refunds\n", 1), ("Hello.\n", 0)):
        shop.write(SYSTEM, prompt)
        assert shop.run("check", *(f"--report={each}" for each in names)).code == code
        shop.save()
    assert not any("Scratch." in shop.read(each) for each in names)


def test_a_run_with_no_verdict_leaves_no_report_of_an_earlier_one(shop):
    names = [f"out.{each}" for each in ("json", "html", "md", "xml", "txt")]
    flags = [f"--report={each}" for each in names]
    assert shop.run("check", *flags).code == 0
    shop.write("notes.md", "Scratch.")
    assert shop.run("check", "--case=none", *flags, "--report=notes.md").code == 2
    assert not any((shop.path / each).exists() for each in names)
    assert shop.read("notes.md") == "Scratch."


def test_a_new_report_stays_when_another_cannot_be_written(shop):
    shop.run("check", "--report=out.md")
    ran = shop.run("check", "--report=out.md", f"--report={SYSTEM}/out.md")
    assert ran.says("Cannot write") and "Passed" in shop.read("out.md")
