"""Seeded simulations of flaky replies: how often the gate and blame are wrong.

usage: python -m benchmarks.simulate [RUNS]
"""

import random
import sys
from collections import Counter

from benchmarks import gate_errors
from promptreg.extensions.diagnosis.search import Search


def blame_rates(runs, flip, guilty_lines=1):
    """blame's search over 16 changes, where each sample's verdict flips with chance `flip`."""
    rng = random.Random(0)
    totals = Counter(right=0, wrong=0, cannot_tell=0)
    for _ in range(runs):
        guilty = frozenset(rng.sample(range(16), guilty_lines))
        drawn = {}

        def oracle(edits, count, guilty=guilty, drawn=drawn):
            samples = drawn.setdefault(edits, [])
            while len(samples) < count:
                samples.append((guilty <= edits) == (rng.random() < flip))
            return samples[:count]

        found = Search(16, oracle).culprits()
        totals["cannot_tell" if found is None else "right" if found == guilty else "wrong"] += 1
        totals["calls"] += sum(map(len, drawn.values()))
    return {name: total / runs for name, total in totals.items()}


def _show(title, rates):
    print(
        title + ": " + ", ".join(f"{name} {rate:.4g}" for name, rate in rates.items()), flush=True
    )


if __name__ == "__main__":
    for flip in (0, 0.1, 0.5):
        for guilty_lines in (1, 2):
            _show(
                f"blame, {guilty_lines} guilty, flip {flip}",
                blame_rates(10_000, flip, guilty_lines),
            )
    for name, population in gate_errors.populations().items():
        for title, rates in gate_errors.table(
            population, int(sys.argv[1]) if sys.argv[1:] else 1000
        ):
            _show(f"{name}: {title}", rates)
