"""How often the rule for a rise in cost errs, on simulated replies that are sometimes long."""

import random

import pytest

from promptreg.run import cost_rule


def is_over(chance, cases, growth, long, factor=1.5):
    def run():
        return tuple((100 + (2000 if chance.random() < long else 100)) * by for by in (1, growth))

    first = [run() for _ in range(cases)]
    if sum(now - factor * before for before, now in first) <= 0:
        return False
    fresh = {}
    for wanted in cost_rule.rounds(first, range(cases)):
        for number, count in wanted.items():
            runs = fresh.setdefault(number, [])
            runs += [run() for _ in range(len(runs), count)]
        before, now, is_sure = cost_rule.weigh(first, fresh, cases)
        if is_sure or now <= factor * before:
            return now > factor * before
    return False


@pytest.mark.parametrize("cases", [1, 3, 10, 50])
@pytest.mark.parametrize("long", [0.05, 0.2, 0.5])
def test_chance_alone_hardly_ever_counts(cases, long):
    chance = random.Random(cases)
    assert sum(is_over(chance, cases, 1, long) for _ in range(1000)) <= 8


@pytest.mark.parametrize("cases", [1, 3, 50])
def test_a_steady_model_is_held_to_the_limit_exactly(cases):
    chance = random.Random(cases)
    assert is_over(chance, cases, 1.51, 0) and not is_over(chance, cases, 1.5, 0)


def test_a_large_rise_shows_through_the_noise():
    chance = random.Random(0)
    assert sum(is_over(chance, 50, 4, 0.2) for _ in range(200)) > 180
