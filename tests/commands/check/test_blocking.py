"""What blocks and what is excused."""

from tests.support.cases import ignoring
from tests.support.project import CASES, SYSTEM, case
from tests.support.server import failure, shop_bot


def test_old_failure_is_excused_in_a_commit_but_not_in_ci(shop):
    shop.write(SYSTEM, ignoring("refunds"))
    shop.save().append(SYSTEM, "More.\n")
    report = shop.changed()
    assert report.code == 0
    assert report.case("refunds")["excuse"] == "already failing in the base"
    assert shop.check().blocking == ["refunds"]


def test_a_check_that_newly_fails_in_an_old_failure_blocks(project, server):
    project.set_up(server, [case("refunds", checks=[{"contains": "never"}, {"contains": "About"}])])
    project.save().write(SYSTEM, ignoring("refunds"))
    report = project.changed()
    assert report.blocking == ["refunds"]
    assert report.case("refunds")["warnings"] == ['newly fails: missing "About"']


def test_known_failure_excuses_unless_the_base_had_it_and_passed(shop):
    shop.save().write(SYSTEM, ignoring("refunds"))
    shop.write(CASES, [case("refunds", known_failure="accepted"), case("shipping")])
    report = shop.changed()
    assert report.code == 0
    assert report.warns("marked as a known failure: refunds")
    assert shop.save().check().code == 0
    shop.write(SYSTEM, ignoring())
    assert "can go" in shop.changed().case("refunds")["warnings"][0]
    shop.save().write(SYSTEM, ignoring("refunds"))
    report = shop.changed()
    assert report.blocking == ["refunds"]
    assert "new `known_failure` text" in report["advice"][1]
    shop.write(CASES, [case("refunds", known_failure="accepted again"), case("shipping")])
    assert shop.changed().code == 0


def test_new_failing_must_pass_case_blocks(shop):
    shop.save().write("tests/fixtures/new.yaml", case("prices", checks=[{"contains": "never"}]))
    report = shop.changed()
    assert report.blocking == ["prices"]
    assert report.case("prices")["change"] == "new"


def test_schema_break_blocks_at_any_severity_once_it_is_weighed(project, server):
    server.answer = lambda call: "prose" if "Chat" in call.system else "{}"
    project.set_up(
        server, [{"id": "a", "input": "x", "severity": "low"}, {"id": "b", "input": "y"}]
    )
    project.write("prompt/v1/schema.json", {"type": "object"})
    project.save().write(SYSTEM, "Chat.")
    report = project.changed()
    assert report.blocking == ["a", "b"]
    assert report.by_id("samples") == {"a": 6, "b": 6}
    project.save().write(SYSTEM, "Chat more.")
    report = project.changed()
    assert (report.code, report.blocking) == (3, [])
    assert report["errors"][0].startswith("nothing guards prompt/v1")


def test_passing_run_makes_no_call_for_the_base(shop, server):
    shop.save().write(SYSTEM, "New.")
    report = shop.changed()
    assert [call.system for call in server.calls] == ["New."] * 3
    assert set(report.by_id("change").values()) == {None}


def test_blocked_wins_over_an_error(shop, server):
    server.answer = lambda call: failure(400) if call.user == "returns" else shop_bot(call)
    shop.write(SYSTEM, ignoring("refunds"))
    report = shop.check()
    assert report.code == 1
    assert report["summary"]["errors"] == 1
    assert report["summary"]["pass_rate"] == 0.333


def test_a_base_that_cannot_be_had_excuses_nothing(shop):
    shop.write(SYSTEM, ignoring("refunds"))
    shop.save().append(SYSTEM, "More.")
    shop.run("record")
    report = shop.changed("--offline")
    assert report.blocking == ["refunds"]
    assert report.case("refunds")["change"] is None
    assert report.warns("could not be had for refunds")


def test_a_base_that_does_not_load_never_blocks_its_repair(shop):
    good = shop.read(CASES)
    shop.write(CASES, "- id: [")
    shop.save().write(CASES, good)
    report = shop.changed()
    assert report.code == 0
    assert report["summary"]["passed"] == 3
    assert "do not load" in report["notes"][0]
