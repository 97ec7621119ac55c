"""`promptreg compare`."""

from tests.support.cases import ignoring
from tests.support.project import SYSTEM


def test_compare_two_versions(shop):
    shop.write(SYSTEM, ignoring("returns", "shipping"))
    shop.write("prompt/v2/system.md", ignoring("refunds", "shipping"))
    report = shop.json("compare", "v1", "v2")
    assert report.by_id("change") == {
        "refunds": "regressed",
        "shipping": "unchanged",
        "returns": "fixed",
    }
    assert report.code == 1
    assert report.blocking == ["refunds"]
    assert shop.json("compare", "v2", "v1").blocking == ["returns"]
    assert shop.run("compare", "v1", "v3").code == 2


def test_compare_refuses_versions_that_share_no_case(project, server):
    project.set_up(server).write("prompt/v1/user.md", "{{question}}")
    project.write("prompt/v2/user.md", "{{input}}")
    ran = project.run("compare", "v1", "v2")
    assert ran.code == 2
    assert ran.says("no case whose variables suit both v1 and v2")
