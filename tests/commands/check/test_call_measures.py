"""`latency` and `cost`, which measure the call itself."""

import re

from tests.support.cases import one_case
from tests.support.project import RECORDINGS
from tests.support.server import chat

HARD = "\n  - contains: a"


def test_a_slow_live_call_warns_and_its_replay_does_not(project, server):
    one_case(project, server, "latency: {min: 600000}" + HARD, "a")
    live, replay = project.run("check"), project.run("check")
    assert live.says("ms, expected at least")
    assert not replay.says("ms, expected at least")
    assert live.code == replay.code == 0


def priced(project, server):
    one_case(project, server, "cost: {max: 0.001}" + HARD, "a")
    project.write("promptreg.yaml", {"prices": {"bot": {"input": 1, "output": 1}}})


def test_a_cost_bound_fires_live_from_the_cache_and_in_a_clone(project, server):
    priced(project, server)
    runs = [project.run("check"), project.run("check")]
    project.run("record")
    runs.append(project.save().clone("ci").run("check", "--offline"))
    for ran in runs:
        assert ran.says("cost $0.0011, expected at most 0.001")
        assert ran.code == 0


def test_lines_without_tokens_say_so_and_stay_until_a_refresh(project, server):
    priced(project, server)
    project.run("record")
    counted = project.read(RECORDINGS)
    old = re.sub(r'"usage": {.*?}, ', "", counted)
    assert old != counted
    project.write(RECORDINGS, old)
    ran = project.run("check")
    assert ran.says("the cost is unknown, since the reply has no count of tokens")
    assert ran.code == 0  # nor does the cache's reply, with its tokens, make the line seem edited
    project.save().run("record")
    assert project.read(RECORDINGS) == old
    project.run("record", "--refresh")
    assert project.read(RECORDINGS) == counted


def test_the_same_reply_with_another_count_changes_no_line(project, server):
    priced(project, server)
    project.run("record")
    before = project.read(RECORDINGS)
    server.answer = chat("a")
    server.answer.body["usage"]["prompt_tokens_details"] = {"cached_tokens": 900}
    assert project.save().run("record", "--refresh").code == 0
    assert project.read(RECORDINGS) == before


def test_an_unknown_price_only_warns(project, server):
    ran = one_case(project, server, "cost: {max: 1}" + HARD, "a").run("check")
    assert ran.says("the cost is unknown")
    assert ran.code == 0


def test_a_column_named_cost_is_still_a_variable(project, server):
    project.set_up(server).write("prompt/v1/user.md", "{{input}}")
    project.write("tests/fixtures/more.csv", "id,input,cost,contains\nx,Hi,5,{{cost}}\n")
    assert project.run("lint").code == 0
