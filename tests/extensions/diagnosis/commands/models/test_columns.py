"""The figures that `check --model` gives for each model."""

import time

from tests.support.cases import low
from tests.support.models import column, failing, models
from tests.support.server import failure


def test_a_case_with_an_error_does_not_count_against_accuracy(project, server):
    def new(call):
        return failure(400) if call.user == "t0" else failing("t1")(call)

    server.answer = models(bot=failing("t1"), new=new)
    found = column(project.set_up(server, low(5)).check("--model", "new"), "new")
    assert [found[name] for name in ("passed", "failed", "errors", "accuracy")] == [3, 1, 1, 0.75]


def test_one_slow_case_of_five_shows_in_the_p95_and_not_in_the_median(project, server):
    def new(call):
        time.sleep(1 if call.user == "t4" else 0)
        return call.user

    server.answer = models(bot=failing(), new=new)
    usage = column(project.set_up(server, low(5)).check("--model", "new"), "new")["usage"]
    assert usage["measured"] == 5
    assert usage["p95_seconds"] >= 1
    assert usage["median_seconds"] < usage["p95_seconds"] - 0.25
