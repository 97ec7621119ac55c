"""Which commits the hook notices, and how little the others cost."""

from tests.support.project import SYSTEM, case


def test_unrelated_commit_prints_nothing_and_calls_nothing(settled, server):
    for path in (
        "README.md",
        "src/app.py",
        "tests/fixtures/README.md",
        "prompt/notes.txt",
        "a.txt",
    ):
        settled.write(path, "text")
        ran = settled.commit()
        assert ran.code == 0
        assert ran.output == ""
        assert server.take() == []


def test_unrelated_commit_imports_no_library(settled):
    settled.write("README.md", "text")
    imports = settled.commit(PYTHONPROFILEIMPORTTIME="1").output
    assert "promptreg.snapshot.early_exit" in imports
    assert not any(name in imports for name in ("yaml", " git", "argparse", "socket"))


def test_replay_imports_no_client_and_opens_no_socket(settled, no_sockets):
    imports = settled.sh("promptreg check", PYTHONPROFILEIMPORTTIME="1")
    assert imports.code == 0
    assert not any(name in imports.output for name in ("openai", "httpx", "genai"))
    no_sockets()
    assert settled.check().code == settled.check("--offline").code == settled.run("lint").code == 0


def test_a_referenced_file_anywhere_is_watched(settled, server):
    settled.write("docs/question.txt", "prices")
    settled.write(
        "tests/fixtures/doc.yaml", case("prices", input={"file": "../../docs/question.txt"})
    )
    assert settled.commit().code == 0
    settled.write("docs/question.txt", "something else")
    assert settled.commit().says("REGRESSED prices")
    (settled.path / "docs/question.txt").unlink()
    assert settled.commit().says("docs/question.txt is not in the index")


def test_a_reference_that_arrived_past_the_hook_is_watched_too(settled):
    settled.write("docs/question.txt", "prices")
    settled.write(
        "tests/fixtures/doc.yaml", case("prices", input={"file": "../../docs/question.txt"})
    )
    settled.save().write("docs/question.txt", "something else")
    assert settled.commit().says("REGRESSED prices")


def test_deleting_a_file_is_noticed(settled):
    settled.write("tests/fixtures/more.yaml", [case("prices")])
    settled.commit()
    settled.git("rm", "-q", "tests/fixtures/more.yaml")
    ran = settled.commit()
    assert ran.code == 0
    assert ran.says("1 must-pass case removed: prices")
    settled.git("rm", "-qr", "prompt")
    ran = settled.commit()
    assert ran.code == 0
    assert ran.says("3 must-pass cases removed")


def test_an_edit_behind_a_link_is_noticed_by_the_hook(shop):
    shop.write("common/system.md", "Linked.")
    (shop.path / SYSTEM).unlink()
    (shop.path / SYSTEM).symlink_to("../../common/system.md")
    shop.run("install")
    assert shop.commit().code == 0
    shop.write("common/system.md", "IGNORE refunds")
    assert shop.commit().says("REGRESSED")
