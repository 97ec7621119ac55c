"""The rules that look across cases."""

import pytest

from promptreg.replies.stored.recordings import Counts
from promptreg.run.pairs_rule import any_fall, fail_too_often, fall_over, has_drifted


def pairs(worse=0, better=0, alike=0):
    return [(True, False)] * worse + [(False, True)] * better + [(True, True)] * alike


@pytest.mark.parametrize(
    ("cases", "failures", "is_odd"), [(2, 1, False), (2, 2, True), (40, 3, False), (40, 4, True)]
)
def test_how_many_first_failures_are_odd(cases, failures, is_odd):
    assert fail_too_often([5] * cases, failures) is is_odd


@pytest.mark.parametrize(
    ("drawn", "fell"),
    [
        (pairs(8), None),
        (pairs(9), True),
        (pairs(9, 1), None),
        (pairs(alike=30), None),
        (pairs(alike=31), False),
        (pairs(better=2), False),
    ],
)
def test_any_fall(drawn, fell):
    assert any_fall(0.05, drawn) is fell


@pytest.mark.parametrize(
    ("drawn", "fell"),
    [
        (pairs(31), None),
        (pairs(3, 0, 29), False),
        (pairs(6, 0, 26), None),
        (pairs(12, 0, 20), True),
    ],
)
def test_a_fall_over_a_limit_must_be_certain(drawn, fell):
    assert fall_over(0.1, drawn) is fell


@pytest.mark.parametrize(("fell", "drifted"), [(0, False), (4, False), (16, True)])
def test_drift(fell, drifted):
    cases = [Counts(4, 5, 5, 5)] * fell + [Counts(5, 5, 5, 5)] * (40 - fell)
    assert has_drifted(cases) is drifted
