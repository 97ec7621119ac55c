"""Random team histories. `make test-histories` plays many more.

At every step, `play` asserts that no checked push newly breaks a must-pass case, that no harmless
step is blocked, and that the hook's notes and memo change no verdict.
"""

import pytest

from tests.support.histories.history import EDITS, STEPS, play

ALWAYS = {*STEPS, *EDITS, "--no-verify", "ran without the shortcuts too"}
VERDICTS = {"commit blocked", "push blocked", "push passed"}
INHERITED = {"merged with an old failure", "pushed with an old failure"}


@pytest.mark.parametrize(
    ("seed", "wanted"),
    [(0, VERDICTS | INHERITED), (1, {"recordings staged", "recorded for a push"} | INHERITED)],
    ids=["without recordings", "with recordings"],
)
def test_a_random_history_keeps_the_gates_promises(tmp_path, server, seed, wanted):
    counts = play(seed, STEPS.total(), tmp_path, server)
    assert [name for name in ALWAYS | wanted if not counts[name]] == []
