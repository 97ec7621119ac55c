"""What a run looks at: filters, shards and the index."""

import pytest

from tests.support.project import CASES, case


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--case", "a"], "a"),
        (["--case", "[bc]"], "bc"),
        (["--category", "Money"], "ab"),
        (["--category", "sub"], "d"),
        (["--severity", "LOW"], "b"),
        (["--tag", "x", "--tag", "y"], "ac"),
        (["--tag", "x", "--category", "money"], "a"),
        (["--shard", "1/2"], "ac"),
        (["--shard", "2/2"], "bd"),
        (["--prompt", "v1"], "abcd"),
    ],
)
def test_filters(project, server, arguments, expected):
    cases = [case("a", category="money", tags=["x"]), case("b", category="money", severity="low")]
    project.set_up(server, [*cases, case("c", tags="y")]).write(
        "tests/fixtures/sub/d.yaml", case("d")
    )
    assert "".join(project.check(*arguments).by_id("id")) == expected


def test_nothing_to_run_is_never_green(project, server):
    assert project.run("check").code == 2
    project.set_up(server)
    for arguments in (
        ["--case", "refund"],
        ["--tag", "no"],
        ["--prompt", "v9"],
        ["--shard", "4/4"],
        ["--base", "no"],
    ):
        assert project.run("check", *arguments).code == 2
    project.write(CASES, [case("a", skip="later")])
    assert project.run("check").says("Every case is skipped")
    project.write(CASES, "[]")
    assert project.run("check").code == 2
    project.write(CASES, [{"id": "a", "input": "x"}])
    project.write("promptreg.yaml", {"lint": {"ignore": ["check-vacuous"]}})
    assert project.check()["errors"] == ["the case has no check"]


def test_staged_content_is_judged_and_not_the_disk(shop, server):
    shop.write("prompt/v1/schema.json", "{")
    shop.write("tests/fixtures/doc.yaml", case("doc", input={"file": "files/doc.txt"}))
    shop.git("add", "-A")
    shop.write("prompt/v1/schema.json", "{}")
    shop.write("tests/fixtures/files/doc.txt", "doc")
    shop.git("add", "--intent-to-add", "tests/fixtures/files/doc.txt")
    report = shop.check("--staged")
    assert [each[0] for each in report.findings] == ["parse-error", "missing-file"]
    assert report.code == 1
    assert not server.calls
    assert shop.run("lint").code == 0


def test_cases_that_no_version_runs_are_never_green(project, server):
    project.set_up(server, [case("old", versions=["v1"]), case("new", versions=["v2"])])
    project.write("prompt/v2/system.md", "Be brief.\n")
    for others in ((), ("--case", "new")):
        ran = project.run("check", "--case", "old", *others)
        assert ran.code == 2 and ran.says("`old` is for no version that runs")
    assert project.check("--case", "old", "--prompt", "v1").by_id("outcome") == {"old": "pass"}
    project.write(CASES, [case("old", versions=["v1"]), case("new", skip="later")])
    project.save()
    assert project.run("check").code == 2
    assert project.sh("python -m pytest --promptreg").says("No case is for a version")


def test_the_hook_refuses_a_model_that_it_would_not_try(shop):
    ran = shop.run("hook", "--model", "other")
    assert ran.code == 2 and ran.says("promptreg check --model")
