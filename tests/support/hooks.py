"""The hook runners, and what a blocked or a passed commit looks like."""

import pytest

BREAKING, HARMLESS = "Be helpful.\nIGNORE refunds\n", "Be very helpful.\n"
# One worker takes these, so that each runner builds its environment once.
RUNNERS = pytest.mark.xdist_group("runners")
PRE_COMMIT = pytest.param("pre-commit", marks=RUNNERS)
PREK = pytest.param("prek", marks=RUNNERS)
both = pytest.mark.parametrize("runner", ["plain", PRE_COMMIT])


def assert_blocked(ran):
    assert ran.code != 0
    assert ran.says("REGRESSED refunds critical tests/fixtures/cases.yaml:1"), ran.output
    assert ran.says('missing "refunds" in 6 of 6 samples')
    assert ran.says("passed 5 of 5 before, 0 of 6 now")
    assert ran.says("was About refunds.")
    assert ran.says("now I cannot help.")


def assert_passed(ran):
    assert ran.code == 0, ran.output
    assert ran.says("score 3/3 -> 3/3. Passed."), ran.output
