"""`latency` and `cost`, which only a live call has."""

import pytest

from tests.support.cases import one_case

HARD = "\n  - contains: a"


@pytest.mark.parametrize(
    ("check", "said"),
    [("latency: {min: 600000}", "ms, expected at least"), ("cost: {max: 0}", "cost $")],
)
def test_a_live_call_warns_and_its_replay_does_not(project, server, check, said):
    one_case(project, server, check + HARD, "a")
    project.write("promptreg.yaml", {"prices": {"bot": {"input": 1, "output": 1}}})
    live, replay = project.run("check"), project.run("check")
    assert live.says(said)
    assert not replay.says(said)
    assert live.code == replay.code == 0


def test_an_unknown_price_only_warns(project, server):
    ran = one_case(project, server, "cost: {max: 1}" + HARD, "a").run("check")
    assert ran.says("the cost is unknown")
    assert ran.code == 0


def test_a_column_named_cost_is_still_a_variable(project, server):
    project.set_up(server).write("prompt/v1/user.md", "{{input}}")
    project.write("tests/fixtures/more.csv", "id,input,cost,contains\nx,Hi,5,{{cost}}\n")
    assert project.run("lint").code == 0
