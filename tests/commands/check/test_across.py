"""A fall that is spread over many cases, a schema's rate, and each case's steadiness."""

import json

import pytest

from tests.support.cases import many
from tests.support.noisy import at_first_only, one_in, scripted, shallow_replay, slipping
from tests.support.project import CASES, RECORDINGS, SYSTEM, case


def lines_of(project, role):
    lines = map(json.loads, filter(None, project.read(RECORDINGS).splitlines()))
    return [line for line in lines if line.get("role") == role]


def test_a_prompt_that_is_weaker_everywhere_is_blocked_by_every_command(project, server):
    ran = slipping(project, server, many(12), one_in(4)).run("check")
    assert ran.code == 1 and "REGRESSED" not in ran.output
    assert ran.says("less reliable: its must-pass cases passed 100% of 35 samples before, 74% now")
    assert project.sh("pytest -q --promptreg -p no:cacheprovider").says("less reliable")
    assert project.changed().code == 1
    project.write_all({SYSTEM: "Old.", "prompt/v2/system.md": "New."})
    project.write("prompt/v2/model.yaml", "seed: 0")
    assert project.json("compare", "v1", "v2").code == 1


@pytest.mark.parametrize(("slips", "code"), [(one_in(4), 1), (at_first_only, 0)])
def test_the_outcome_of_the_pairs_replays_with_a_base_and_without(project, server, slips, code):
    assert slipping(project, server, many(12), slips).check().code == code
    server.take()
    project.run("record", "--offline")
    assert lines_of(project, "pairs") and max(e["sample"] for e in lines_of(project, "model")) < 30
    assert shallow_replay(project.save()).code == code
    assert project.clone("whole").check("--offline", "--base", "HEAD~1").code == code
    assert project.run("record", "--offline").says("up to date") and not server.calls


def test_the_hook_records_the_pairs_that_cleared_an_edit(project, server):
    slipping(project, server, many(12), at_first_only, stage_recordings=True).run("install")
    assert project.commit().code == 0
    assert project.clone("ci").check("--offline", "--base", "HEAD~1").code == 0


def test_pairs_that_cannot_be_had_are_no_pass(project, server):
    slipping(project, server, many(12), one_in(4))
    report = project.check("--max-calls", "60")
    assert report.code == 3 and "more steady cases failed at first" in report["errors"][0]
    assert project.check("--offline").code == 3


def test_a_fall_that_was_forced_through_does_not_block_other_work(project, server):
    slipping(project, server, many(12), one_in(4), min_score=0.1).run("record")
    project.save().write("tests/fixtures/more.yaml", [case("t13")])
    assert project.changed().code == 0


def test_a_fall_that_was_forced_through_can_be_accepted(project, server):
    slipping(project, server, many(12), one_in(4)).run("record")
    ran = project.save().run("check", "--offline")
    assert ran.code == 1 and ran.says("accept it as it is with `promptreg record --refresh`")
    project.run("record", "--refresh")
    assert project.save().check("--offline").code == 0


def test_a_further_check_does_not_hide_a_fall(project, server):
    slipping(project, server, many(12), one_in(4))
    more = {"not_contains": "zzz"}
    project.write(CASES, [each | {"checks": [*each["checks"], more]} for each in many(12)])
    assert project.run("check").says("less reliable")
    project.run("record", "--offline")
    assert shallow_replay(project.save()).code == 1


def test_one_first_failure_draws_no_pairs(project, server):
    slipping(project, server, many(12), lambda number, sample: number == sample == 0).check()
    assert max(call.body["seed"] for call in server.calls) < 100


@pytest.mark.parametrize(("size", "code"), [(2, 1), (8, 0)])
def test_other_cases_block_only_if_the_fall_exceeds_the_limit(project, server, size, code):
    assert slipping(project, server, many(16, severity="low"), one_in(size)).check().code == code


def test_one_broken_reply_does_not_block(project, server):
    def once(number, sample):
        return number == sample == 0

    assert slipping(project, server, many(4, severity="low"), once, schema=True).check().code == 0
    project.run("record", "--offline")
    assert shallow_replay(project.save()).code == 0


def test_a_case_that_keeps_breaking_the_schema_regresses_at_any_severity(project, server):
    slipping(project, server, many(4, severity="low"), lambda n, sample: n == 0, schema=True)
    assert project.check().blocking == ["t0"]


def test_a_schema_that_breaks_more_often_blocks(project, server):
    ran = slipping(project, server, many(10, severity="low"), one_in(10), schema=True).run("check")
    assert ran.code == 1 and ran.says("less reliable: schema.json held for 100% of")


def test_a_drift_that_is_spread_over_the_cases_is_found_until_it_is_accepted(project, server):
    slipping(project, server, many(12), one_in(4)).write(SYSTEM, "Old.")
    assert project.check("--refresh").code == 0 and len(server.calls) == 12
    server.answer = lambda call: (
        "No." if (int(call.user[1:]) + call.body["seed"]) % 5 == 0 else call.user
    )
    ran = project.run("check", "--refresh")
    assert ran.code == 1 and ran.says("100% of 60 samples before, 80% now")
    assert project.run("record", "--refresh").code == project.save().check("--refresh").code == 0


def test_record_counts_five_samples_once_and_keeps_only_the_first_reply(project, server):
    scripted(project, server, "yynyy", "y", [case("a"), case("b", severity="low")])
    (line,) = lines_of(project, "steadiness")
    assert (line["case"], line["passes"], line["samples"]) == ("a", 4, 5)
    assert len(lines_of(project, "model")) == 2
    project.run("record")
    assert len(server.take()) == 2 and lines_of(project, "steadiness") == [line]
    project.write(CASES, [case("a", checks=[{"contains": "is a"}])])
    project.run("record")
    assert len(server.take()) == 4 and lines_of(project, "steadiness")[0]["passes"] == 5


def test_record_says_at_once_that_a_case_is_unsteady(shop, server):
    shop.write("prompt/v1/model.yaml", "seed: 0")
    server.answer = lambda call: "No." if call.body["seed"] == 3 else call.user
    assert shop.run("record").says("some cases are unsteady: refunds passed 4 of 5")


def test_record_counts_as_far_as_the_budget_allows(shop, server):
    assert shop.run("record", "--max-calls", "8").code == 0
    assert (len(server.calls), len(lines_of(shop, "steadiness"))) == (7, 1)
    shop.run("record")
    assert len(lines_of(shop, "steadiness")) == 3


def test_one_lucky_pass_does_not_clear_an_unreliable_case_but_a_repair_does(project, server):
    scripted(project, server, "yn", "y", stage_recordings=True).run("install")
    assert project.commit().says("1 old warning")
    assert project.check().warns("has unreliable cases, which guard nothing: a")
    project.run("record")
    assert not project.check().warns("unreliable")
