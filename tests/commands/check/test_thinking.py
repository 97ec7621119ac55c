"""The answer is graded without the thinking before it, and stored with it."""

import pytest

from tests.support.project import SYSTEM, case
from tests.support.server import chat


def outcome(project, server, reply, check, system="Be brief.", **fields):
    server.answer = lambda call: chat(reply)
    project.set_up(server, [case("a", checks=[check], **fields)]).write(SYSTEM, system)
    return project.check().by_id("outcome")["a"]


@pytest.mark.parametrize(
    ("reply", "check", "expected"),
    [
        ("<thought>Oslo?</thought>Bergen", {"contains": "Oslo"}, "fail"),
        ('<reasoning>Oslo?</reasoning>\n{"city": "Bergen"}', {"json": True}, "pass"),
        ("Oslo, perhaps. No.\n</think>\n\nBergen", {"equals": "Bergen"}, "pass"),
        ("<think>Oslo?", {"not_contains": "Bergen"}, "fail"),
        ("<thought>Oslo?</thought>", {"not_contains": "Bergen"}, "fail"),
        ("<think>Oslo?</think>", {"not_contains": "Bergen"}, "error"),
    ],
)
def test_only_the_answer_is_graded(project, server, reply, check, expected):
    assert outcome(project, server, reply, check) == expected


@pytest.mark.parametrize(("tag", "expected"), [("reasoning", "pass"), ("think", "fail")])
def test_a_block_that_the_prompt_asks_for_stays(project, server, tag, expected):
    reply, system = f"<{tag}>Oslo?</{tag}>Bergen", f"First write a <{tag}> block."
    assert outcome(project, server, reply, {"contains": "Oslo"}, system) == expected


def test_the_model_s_own_earlier_thinking_asks_for_nothing(project, server):
    check = {"equals": "Bergen"}
    then = [{"input": "Are you sure?", "checks": [check]}]
    assert outcome(project, server, "<thought>Oslo?</thought>Bergen", check, then=then) == "pass"


def test_the_reply_is_recorded_as_it_came(project, server):
    reply = "<thought>Oslo?</thought>It\u2019s **Bergen**"
    assert outcome(project, server, reply, {"equals": "It's Bergen"}) == "pass"
    assert project.run("record").code == 0
    assert reply in project.read("tests/recordings/v1.jsonl")
