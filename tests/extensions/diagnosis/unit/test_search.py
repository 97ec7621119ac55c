"""The search for the edits that broke a case."""

import math
import random

from benchmarks.simulate import blame_rates
from promptreg.extensions.diagnosis.search import Search


def test_planted_sets_come_back_in_a_logarithmic_number_of_calls():
    rng = random.Random(6)
    for _ in range(300):
        size = rng.choice([1, 2, 5, 16, 100, 4096])
        guilty = frozenset(rng.sample(range(size), min(size, rng.randint(1, 3))))
        asked = {}

        def oracle(edits, count, guilty=guilty, asked=asked):
            asked[edits] = max(count, asked.get(edits, 0))
            return [not guilty <= edits] * count

        assert Search(size, oracle).culprits() == guilty
        assert sum(asked.values()) <= 6 + len(guilty) * (math.ceil(math.log2(size)) + 6)


def test_noise_rarely_names_a_wrong_line():
    rates = blame_rates(runs=1000, flip=0.1)
    assert rates["wrong"] <= 0.05
    assert rates["right"] >= 0.7
