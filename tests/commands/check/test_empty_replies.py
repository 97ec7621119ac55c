"""A model that says nothing fails a sample. It is not an outage."""

import json

import pytest

from tests.support.judge import judged
from tests.support.project import RECORDINGS, case
from tests.support.server import Response, chat, in_turn

HARMLESS = [{"not_contains": "x"}]


@pytest.mark.parametrize(
    ("api", "answer"),
    [
        ("chat", chat(None)),
        ("chat", chat("")),
        ("chat", chat(" \n")),
        ("responses", Response({"status": "completed", "output": []})),
    ],
)
def test_it_fails_and_is_cached_recorded_and_replayed(project, server, api, answer):
    server.answer = answer
    project.set_up(server, [case("a", checks=HARMLESS)])
    project.write("prompt/model.yaml", {"model": "bot", "base_url": server.url, "api": api})
    ran = project.run("check")
    assert ran.code == 1 and ran.says("the reply is empty")
    assert project.check("--offline").blocking == ["a"]
    assert project.run("record").code == 0
    assert json.loads(project.read(RECORDINGS).splitlines()[0])["format"] == 3
    assert project.save().clone("clone").check("--offline").case("a")["outcome"] == "fail"


def test_one_empty_reply_is_sampled_away(project, server):
    server.answer = in_turn(chat(""), "Fine.")
    report = project.set_up(server, [case("a", checks=HARMLESS)]).check()
    assert (report.code, report.case("a")["flaky"]) == (0, True)


def test_the_judge_is_not_asked_about_it(project, server):
    report = judged(project, server, {"safety": "REJECT"}, "Unused.", chat("")).check()
    assert report.blocking == ["a"]
    assert not any(call.is_judge for call in server.calls)
