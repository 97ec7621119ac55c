import random

import pytest

from promptreg.run.appeal_rule import AppealRule, points_to_regress
from promptreg.run.case_run import Sample
from promptreg.run.sampling import Decided, Draw

SAMPLES = {
    "y": Sample(None, [], "pass"),
    "n": Sample(None, [], "fail"),
    "!": Sample(None, [], "fail", is_final=True),
    "?": Sample(None, [], "error"),
}
REGRESSED = Decided("fail")
FLAKY = Decided("pass", flaky=True)
UNRELIABLE = Decided("fail", unreliable=True)


def play(rule, before, now):
    """The decision, and how many samples of base and target it took. Last letters repeat."""
    base, target = [], []
    while isinstance(step := rule.next(target, base), Draw):
        for drawn, script, count in ((base, before, step.base), (target, now, step.target)):
            for _ in range(count):
                drawn.append(SAMPLES[script[min(len(drawn), len(script) - 1)]])
    return step, len(base), len(target)


def one_at_a_time(points_needed, before, now):
    """The rule as docs/gate.md words it."""
    points = 0
    for turn, (old, new) in enumerate(zip(before, now, strict=True), 1):
        points += 1 if old == "y" else -1
        if before[:turn].count("n") == 8:
            return UNRELIABLE, turn, turn - 1
        if points >= points_needed:
            return REGRESSED, turn, turn - 1
        points += -3 if new == "y" else 1
        if now[:turn].count("y") == 4:
            return FLAKY, turn, turn
        if points >= points_needed:
            return REGRESSED, turn, turn
    raise AssertionError("it never ended")


def test_drawing_several_at_once_changes_no_decision_and_wastes_no_sample():
    rng = random.Random(0)
    for _ in range(2000):
        before, now = (rng.choices("yn", [rate, 1 - rate], k=60) for rate in (rng.random(), 0.2))
        points = rng.randint(14, 19)
        assert play(AppealRule(points), before, now) == one_at_a_time(points, before, now)


@pytest.mark.parametrize(("cases", "points"), [(0, 14), (49, 14), (50, 15), (200, 17), (500, 18)])
def test_more_cases_need_more_points(cases, points):
    assert points_to_regress(cases) == points


def test_a_failure_with_no_second_chance_ends_it():
    assert play(AppealRule(14), "n", "nn!y")[0] == REGRESSED


@pytest.mark.parametrize(("before", "now"), [("y?", "n"), ("n", "nn?")])
def test_a_missing_sample_decides_nothing(before, now):
    assert play(AppealRule(14), before, now)[0] == Decided("error")


def test_the_target_goes_on_alone_when_the_base_has_no_more():
    assert play(AppealRule(14, base_limit=1), "y", "n") == (REGRESSED, 1, 13)


def test_a_recorded_appeal_ends_as_it_did_when_fewer_points_are_needed():
    before, now = "y", "nnnnnnny"
    decided, base_samples, _ = play(AppealRule(17), before, now)
    assert decided == FLAKY
    assert play(AppealRule(14, base_samples, base_samples), before, now)[0] == FLAKY
