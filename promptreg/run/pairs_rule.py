"""Whether an edit has made a whole prompt less reliable, though no one case has regressed.

Pairs of fresh samples, one of the base and one of the target, are drawn over many cases. The rules
are pure. docs/flaky.md has them in words.
"""

from collections.abc import Callable, Sequence
from math import log, sqrt

from promptreg.replies.stored.recordings import Counts

# Whether the base's sample passed, and whether the target's did.
Pair = tuple[bool, bool]
# Given the pairs so far: True if the prompt is less reliable, False if not, None to go on.
PairsRule = Callable[[Sequence[Pair]], bool | None]

# How many fresh pairs there are after each round of calls.
ROUNDS = (32, 80, 200)
# Fresh samples are numbered from here, so that no appeal and no `samples` has seen them.
FIRST_FRESH_SAMPLE = 100
# The fall in pass rate that a drift run allows. Cases tend to be let in on a good day.
_DRIFT_ALLOWED = 0.03


def fail_too_often(records: Sequence[int], failures: int) -> bool:
    """Whether more cases failed their first sample than chance explains.

    Each of `records` says how many samples a case has passed, with no failure among them.
    """
    expected = sum(0.3 / (samples + 3) for samples in records)
    return failures >= 2 and failures >= expected + 1.5 * sqrt(expected)


def _changes(pairs: Sequence[Pair]) -> tuple[int, int]:
    """Returns how many got worse, and how many better."""
    return pairs.count((True, False)), pairs.count((False, True))


def any_fall(slope: float, pairs: Sequence[Pair]) -> bool | None:
    """Finds a fall at odds of 100 to 1, and gives up on one that is under `slope`."""
    worse, better = _changes(pairs)
    if worse * log(1.7) + better * log(0.3) >= log(100):
        return True
    return False if worse - better < slope * len(pairs) - 1.5 else None


def fall_over(allowed: float, pairs: Sequence[Pair]) -> bool | None:
    """Finds a fall that certainly exceeds `allowed`. It looks only after each round."""
    if len(pairs) not in ROUNDS:
        return None
    worse, better = _changes(pairs)
    excess = worse - better - allowed * len(pairs)
    spread = sqrt(worse + better - (worse - better) ** 2 / len(pairs))
    return False if excess <= 0 else excess >= 2.5 * spread or None


def has_drifted(cases: Sequence[Counts]) -> bool:
    """Holds fresh samples to the records by Mantel and Haenszel's test, at two deviations."""
    lost = variance = 0.0
    for passes, samples, base_passes, base_samples, *_ in cases:
        total, passed = samples + base_samples, passes + base_passes
        scale = samples * base_samples / total
        lost += scale * (base_passes / base_samples - passes / samples - _DRIFT_ALLOWED)
        variance += scale * passed * (total - passed) / (total * (total - 1))
    return lost > 0 and lost >= 2 * sqrt(variance)


def counts_of(pairs: Sequence[Pair]) -> Counts:
    passes, base_passes = (sum(pair[side] for pair in pairs) for side in (1, 0))
    return Counts(passes, len(pairs), base_passes, len(pairs), _changes(pairs)[0])
