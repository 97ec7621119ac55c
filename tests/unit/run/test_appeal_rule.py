import math
import random

import pytest

from promptreg.replies.stored.recordings import Counts
from promptreg.run.appeal_rule import AppealRule, weight, weight_to_regress
from promptreg.run.case_run import Sample
from promptreg.run.sampling import Decided, Draw

SAMPLES = {
    "y": Sample(None, [], "pass"),
    "n": Sample(None, [], "fail"),
    "!": Sample(None, [], "fail", is_final=True),
    "?": Sample(None, [], "error"),
}
RULE = AppealRule(weight_to_regress(20))


def play(rule, before, now):
    """The decision, and how many samples of base and target it took. Last letters repeat."""
    base, target = [], []
    while isinstance(step := rule.next(target, base), Draw):
        for drawn, script, count in ((base, before, step.base), (target, now, step.target)):
            for _ in range(count):
                drawn.append(SAMPLES[script[min(len(drawn), len(script) - 1)]])
    return step, len(base), len(target)


def chance(a, b, drawn):
    """Of this very sequence, for a pass rate that is drawn from Beta(a, b)."""
    product = 1
    for letter in drawn:
        product *= (a if letter == "y" else b) / (a + b)
        a, b = a + (letter == "y"), b + (letter == "n")
    return product


def one_at_a_time(cases, before, now):
    """The rule as docs/flaky.md words it: whether it regressed, and after how many samples."""
    for total in range(2, 61):
        base, target = before[: total // 2], now[: total - total // 2]
        odds = chance(3, 0.3, base) * chance(0.8, 2.5, target) / chance(2, 1, base + target)
        drawn = next(each for each in (5, 12, 24, 60) if each >= total) // 2
        if odds >= 60 * max(cases, 20) and "n" not in before[len(base) : drawn]:
            return True, len(base), len(target)
        if odds <= 1 and ("y" in target or len(target) >= 6):
            break
    return False, len(base), len(target)


def test_the_samples_of_a_round_are_counted_in_order():
    rng, endings = random.Random(0), set()
    for _ in range(1000):
        before, now = (rng.choices("yn", [rate, 1 - rate], k=60) for rate in (rng.random(), 0.2))
        now[0], cases = "n", rng.choice([1, 20, 200])
        counts = play(AppealRule(weight_to_regress(cases)), before, now)[0].counts
        found = counts.ending == "regressed", counts.base_samples, counts.samples
        assert found == one_at_a_time(cases, before, now)
        endings.add(counts.ending)
    assert endings == {"regressed", "flaky", "unreliable"}


def test_a_further_failure_or_a_further_pass_of_the_base_only_adds_weight():
    for samples in range(1, 30):
        now = weight(Counts(0, samples, samples, samples))
        assert weight(Counts(0, samples + 1, samples, samples)) > now
        assert weight(Counts(0, samples, samples + 1, samples + 1)) > now


@pytest.mark.parametrize(("cases", "odds"), [(0, 1200), (20, 1200), (200, 12_000)])
def test_more_cases_need_more_evidence(cases, odds):
    assert math.exp(weight_to_regress(cases)) == pytest.approx(odds)


@pytest.mark.parametrize(
    ("before", "now", "ending", "drawn"),
    [("y", "n", "regressed", 12), ("y", "ny", "flaky", 5), ("yn", "n", "unreliable", 12)],
)
def test_the_endings(before, now, ending, drawn):
    decided, *sizes = play(RULE, before, now)
    assert (decided.counts.ending, decided.outcome == "pass") == (ending, ending == "flaky")
    assert sum(sizes) == drawn


def test_a_failure_with_no_second_chance_ends_it():
    assert play(RULE, "n", "nn!y")[0].counts.ending == "regressed"


@pytest.mark.parametrize(("before", "now"), [("y?", "n"), ("n", "nn?")])
def test_a_missing_sample_decides_nothing(before, now):
    assert play(RULE, before, now)[0] == Decided("error")


@pytest.mark.parametrize(("passes", "ending"), [(5, "regressed"), (2, "unreliable")])
def test_the_target_goes_on_alone_when_the_base_cannot_be_asked(passes, ending):
    decided, base_samples, _ = play(RULE._replace(known_base=Counts(passes, 5)), "?", "n")
    assert (decided.counts.ending, base_samples) == (ending, 0)
