"""How many replies a case gets, and how they add up to an outcome."""

import pytest

from tests.support.cases import ignoring, low, one_case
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
def test_confirming(project, server, replies, outcome, calls):
    server.answer = lambda call: replies[call.body["seed"] - 7]
    project.set_up(server, [case("a", checks=[{"equals": "y"}])]).write(
        "prompt/v1/model.yaml", "seed: 7"
    )
    project.run("record")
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
    project.write("prompt/v1/schema.json", {"type": "object"})
    assert project.check().blocking == ["a"]
