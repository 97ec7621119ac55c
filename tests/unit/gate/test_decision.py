"""The pure rules that block or excuse a case."""

import random

import pytest

from promptreg.gate.verdict import decision
from promptreg.gate.verdict.decision import Rules, Standing, is_old_failure


def random_standing(rng, outcomes):
    outcome = rng.choice(outcomes)
    return Standing(
        outcome,
        rng.random() < 0.5,
        outcome == "fail" and rng.random() < 0.3,
        rng.choice(["", "", "a", "b"]),
    )


def test_properties_of_the_ruling():
    rng = random.Random(1)
    for _ in range(5000):
        now = random_standing(rng, ["pass", "fail", "skip", None])
        base = rng.choice([None, random_standing(rng, ["pass", "fail", "skip", None])])
        rules = Rules(rng.random() < 0.5, rng.random() < 0.8, rng.random() < 0.8)
        ruling = decision.rule_on(now, base, rules)
        liable = now.outcome == "fail" and (now.must_pass or now.breaks_schema)
        assert not (ruling.blocking and ruling.excuse)
        assert liable or not ruling.blocking
        if liable and rules.active:
            assert ruling.blocking or ruling.excuse
        if liable and not now.marker and base and base.outcome == "pass":
            assert ruling.blocking
        if ruling.blocking:
            assert not decision.rule_on(now._replace(marker="new"), base, rules).blocking
        if base and base.outcome is None and not decision.depends_on_base(now, base, rules):
            for outcome, broken in (("pass", False), ("fail", False), ("fail", True)):
                known = base._replace(outcome=outcome, breaks_schema=broken)
                assert decision.rule_on(now, known, rules).blocking == ruling.blocking


@pytest.mark.parametrize(
    ("outcome", "change", "excuse", "is_old"),
    [
        ("fail", "unchanged", "", True),
        ("fail", "new", "known failure", True),
        ("fail", None, "", False),
        ("fail", "regressed", "known failure", False),
        ("pass", "unchanged", "", False),
    ],
)
def test_what_an_old_failure_is(outcome, change, excuse, is_old):
    assert is_old_failure(outcome, change, excuse) is is_old
