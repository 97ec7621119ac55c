"""Where prompts, cases and configuration may lie."""

import pytest

from tests.support.project import case


def test_layouts(project, server):
    project.write_all(
        {
            "prompts/model.yml": {"model": "top", "base_url": server.url},
            "prompts/v1.2.md": "Old.",
            "prompts/v1.10.txt": "Lone.",
            "prompts/support/model.json": {"model": "own"},
            "prompts/support/V2/System.TXT": "Named.",
            "prompts/support/V2/user.md": " \n",
            "tests/fixtures/a.yaml": case("a"),
            "tests/fixtures/support/billing/a.yaml": case("a"),
            "tests/fixtures/files/ignored.json": "{",
            "tests/fixtures/.hidden.yaml": "{",
            "tests/fixtures/ignored.yaml": "{",
            ".gitignore": "ignored.yaml",
        }
    )
    found = [
        (each["prompt"], each["version"], each["category"]) for each in project.check()["cases"]
    ]
    assert found == [("default", "v1.10", ""), ("support", "v2", "billing")]
    assert {(call.body["model"], call.system) for call in server.calls} == {
        ("top", "Lone."),
        ("own", "Named."),
    }
    assert [each["path"] for each in project.json("record")["files"]] == [
        "tests/recordings/v1.10.jsonl",
        "tests/recordings/support/v2.jsonl",
    ]
    project.write("promptreg.yaml", "active: [v1.2, support/v2]")
    assert [each["version"] for each in project.check()["cases"]] == ["v1.2", "v2"]
    assert len(project.check("--prompt", "support")["cases"]) == 1


def test_a_subfolder_has_its_own_configuration(shop, server):
    files = {
        "app/promptreg.yaml": "prompts: llm\nfixtures: ['evals/**/*.case.yaml']",
        "app/llm/v1.md": "Own.",
    }
    files |= {"app/llm/model.yaml": shop.read("prompt/model.yaml"), "app/evals/other.yaml": "{"}
    shop.write_all(files | {"app/evals/deep/x.case.yaml": case("own")})
    for report in (
        shop.check("--config", "app/promptreg.yaml"),
        shop.json("check", folder="app/evals"),
    ):
        assert report.by_id("outcome") == {"own": "pass"}
    assert shop.run("check", "--config", "nowhere.yaml").code == 2


@pytest.mark.parametrize("target", [[], ["--staged"], ["--rev", "HEAD"]])
def test_links_resolve_alike_everywhere(shop, server, target):
    shop.write_all({"common/system.md": "Linked.", "common/cases/a.yaml": case("linked")})
    (shop.path / "prompt/v2").mkdir()
    (shop.path / "prompt/v2/system.md").symlink_to("../../common/system.md")
    (shop.path / "tests/fixtures/more").symlink_to("../../common/cases")
    (shop.path / "common/cases/loop").symlink_to(".")
    assert len(shop.save().check(*target)["cases"]) == 4
    assert server.calls[0].system == "Linked."
    (shop.path.parent / "outside.md").write_text("private")
    (shop.path / "prompt/v2/user.md").symlink_to("../../../outside.md")
    (shop.path / "prompt/v2/tools.json").symlink_to("tools.json")
    shop.write(
        "tests/fixtures/big.csv",
        "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n",
    )
    ran = shop.save().run("check", *target)
    for said in (
        "symbolic link that leaves the repository",
        "loop of symbolic links",
        "Git LFS pointer",
    ):
        assert ran.says(said), ran.output
