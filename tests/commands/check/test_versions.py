"""Which versions of a prompt run, and what each is compared with."""

from tests.support.cases import ignoring, low
from tests.support.project import CASES, SYSTEM, case


def test_new_version_is_compared_with_the_one_before(shop):
    shop.write("prompt/v9/system.md", "Nine.")
    shop.save().write("prompt/v10/system.md", ignoring("refunds"))
    shop.git("add", "-A")
    ran = shop.run("check", "--staged", "--changed")
    assert ran.code == 1
    assert ran.says("prompt/v10 against v9")
    assert ran.says("REGRESSED")


def test_promotion_is_compared_with_the_version_it_replaces(project, server):
    project.set_up(server, low(5), active=["v1"]).write("prompt/v2/system.md", ignoring("t0", "t1"))
    project.save().write("promptreg.yaml", {"active": ["v2"]})
    assert "prompt/v2 got worse in 2" in project.changed()["blocks"][0]


def test_inactive_version_runs_only_when_edited_and_blocks_only_on_regression(shop, server):
    shop.write(SYSTEM, ignoring("returns"))
    shop.write("prompt/v2/user.md", "{{topic}}")
    shop.write(CASES, [case(t, vars={"topic": t}) for t in ("refunds", "returns")])
    shop.write("tests/fixtures/new.yaml", {"vars": {"topic": "x"}, "checks": [{"contains": "x"}]})
    assert {each["version"] for each in shop.save().check()["cases"]} == {"v2"}
    shop.append(SYSTEM, "More.\n")
    report = shop.changed()
    assert report.code == 0
    assert report.by_id("outcome") == {"refunds": "pass", "returns": "fail"}
    shop.append(SYSTEM, "IGNORE refunds\n")
    assert shop.changed().blocking == ["refunds"]
