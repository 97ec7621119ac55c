"""Random team histories. `make test-histories` plays many more.

At every step, `play` asserts that no checked push newly breaks a must-pass case, that no harmless
step is blocked, and that the hook's notes change no verdict.
"""

import pytest

from tests.support.histories.history import EDITS, STEPS, play

ALWAYS = {*STEPS, *EDITS, "--no-verify", "ran without the shortcuts too"}
VERDICTS = {"commit blocked", "push blocked", "push passed"}
INHERITED = {"merged in another's failure", "main refused another's failure"}
RECORDED = {"recordings staged", "recorded for a push", "pushed with an old failure"}


# After a change to the steps, choose seeds that reach all of these again.
@pytest.mark.parametrize(
    ("seed", "wanted"),
    [(16, VERDICTS | INHERITED), (15, RECORDED)],
    ids=["without recordings", "with recordings"],
)
def test_a_random_history_keeps_the_gates_promises(tmp_path, server, seed, wanted):
    counts = play(seed, STEPS.total(), tmp_path, server)
    assert [name for name in ALWAYS | wanted if not counts[name]] == []


def test_a_history_in_which_people_defer_keeps_them_too(tmp_path, server):
    counts = play(11, STEPS.total(), tmp_path, server)
    wanted = ("commit deferred", "push deferred", "built on a deferred break")
    assert [name for name in wanted if not counts[name]] == []
