"""How many replies a case gets, and how they add up to an outcome."""

import pytest

from tests.support.cases import ignoring, low, one_case
from tests.support.noisy import scripted
from tests.support.project import CASES, SYSTEM, case
from tests.support.server import in_turn


@pytest.mark.parametrize(
    ("replies", "outcome", "calls"),
    [
        ("y", "pass", 1),
        ("nyyy", "pass", 4),
        ("nnn", "fail", 3),
        ("nnyyy", "pass", 5),
        ("nyynn", "fail", 5),
    ],
)
def test_a_case_with_no_base_is_decided_by_majority(project, server, replies, outcome, calls):
    server.answer = lambda call: replies[call.body["seed"] - 7]
    project.set_up(server, [case("a", checks=[{"equals": "y"}])]).write(
        "prompt/v1/model.yaml", "seed: 7"
    )
    project.check()
    project.run("record", "--offline")
    result = project.save().clone("ci").check("--offline").case("a")
    assert result["outcome"] == outcome
    assert len(server.calls) == calls
    assert result["flaky"] == bool(result["warnings"]) == (outcome == "pass" and calls > 1)


def test_other_severities_are_sampled_once(project, server):
    project.set_up(server, low(1)).write(SYSTEM, ignoring("t0"))
    assert project.check().code == 0
    assert len(server.calls) == 1


def test_samples_are_separate_calls_and_are_each_paid_once(project, server):
    server.answer = in_turn("yes", "no", "yes")
    repeated = case("a", checks=[{"equals": "yes"}], samples=3, min_pass=2)
    project.set_up(server, [repeated])
    for calls in (3, 0):
        result = project.check().case("a")
        assert result["passes"] == 2
        assert result["outcome"] == "pass"
        assert len(server.take()) == calls
    del repeated["min_pass"]
    project.write(CASES, [repeated | {"samples": 5}])
    assert project.check().case("a")["reasons"] == ['expected "yes", found "no" in 1 of 5 samples']
    assert len(server.take()) == 2


def test_a_final_failure_in_any_sample_fails_the_case(project, server):
    one_case(project, server, "json", in_turn("{}", "[]", "{}"), "samples: 3\nmin_pass: 1\n")
    project.write("promptreg.yaml", {"one_strike": ["schema"]})
    project.write("prompt/v1/schema.json", {"type": "object"})
    assert project.check().blocking == ["a"]


@pytest.mark.parametrize(
    ("now", "outcome", "calls"), [("y", "pass", 2), ("ynyy", "pass", 4), ("yn", "fail", 4)]
)
def test_min_samples_doubts_a_single_pass(project, server, now, outcome, calls):
    scripted(project, server, "y", now, [case("a")], min_samples=2)
    project.write(CASES, [case("a", id="new", checks=[{"contains": "is a"}])])
    assert project.check().case("new")["outcome"] == outcome
    assert len(server.calls) == calls


@pytest.mark.parametrize(
    ("one_strike", "code"), [(["schema", "safety", "refuses"], 1), (["safety"], 0)]
)
def test_one_strike_names_the_failures_with_no_second_chance(project, server, one_strike, code):
    one_case(project, server, "json", in_turn("[]", "{}"))
    project.write("prompt/v1/schema.json", {"type": "object"})
    project.write("promptreg.yaml", {"one_strike": one_strike})
    assert project.check().code == code


def test_a_schema_break_with_a_second_chance_still_blocks_when_it_repeats(project, server):
    one_case(project, server, "json", "[]").write("promptreg.yaml", {"one_strike": []})
    project.write("prompt/v1/schema.json", {"type": "object"})
    assert project.check().blocking == ["a"]


def test_loosening_the_sampling_warns(shop):
    shop.write("promptreg.yaml", {"min_samples": 2})
    shop.save().write("promptreg.yaml", {"one_strike": ["safety"]})
    report = shop.check()
    assert report.warns("`min_samples` fell from 2 to 1")
    assert report.warns("`one_strike` lost refuses")


def test_the_samples_flag_shows_each_pass_rate(project, server):
    scripted(project, server, "y", "yynyn")
    report = project.check("--samples", "5")
    assert report.by_id("samples") == {"a": 5, "b": 5}
    assert report.by_id("passes") == {"a": 3, "b": 5}
    assert len(server.calls) == 10
    project.run("record")
    assert not project.save().check("--samples", "5").warns("replies are missing")
    assert project.run("check", "--samples", "5").says("a 3 of 5 60%")


def test_samples_that_cannot_be_had_are_no_pass(shop):
    shop.run("record")
    assert shop.check("--offline", "--samples", "6").code == 3


def test_a_dry_run_gives_a_lower_bound(shop):
    assert shop.run("check", "--dry-run", "--samples", "2").says("at least 6 calls")
