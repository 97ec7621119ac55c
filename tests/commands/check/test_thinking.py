"""The answer is graded without the thinking before it, and stored with it."""

import pytest

from tests.support.apps import Helpdesk
from tests.support.project import SYSTEM, case
from tests.support.server import Response, chat

CHANNELS = (
    "<|channel|>analysis<|message|>billing?<|end|>"
    "<|start|>assistant<|channel|>final<|message|>refund<|return|>"
)


def outcome(project, server, reply, check, system="Be brief.", **fields):
    server.answer = lambda call: chat(reply)
    project.set_up(server, [case("a", checks=[check], **fields)]).write(SYSTEM, system)
    return project.check().by_id("outcome")["a"]


@pytest.mark.parametrize(
    ("reply", "check", "expected"),
    [
        ("<thought>Oslo?</thought>Bergen", {"contains": "Oslo"}, "fail"),
        ('<think>Oslo?</think>\n{"city": "Bergen"}', {"json": True}, "pass"),
        ("Oslo, perhaps. No.\n</think>\n\nBergen", {"equals": "Bergen"}, "pass"),
        ("<think>Oslo?", {"not_contains": "Bergen"}, "fail"),
        ("<thought>Oslo?</thought>", {"not_contains": "Bergen"}, "fail"),
        ("<think>Oslo?</think>", {"not_contains": "Bergen"}, "fail"),
    ],
)
def test_only_the_answer_is_graded(project, server, reply, check, expected):
    assert outcome(project, server, reply, check) == expected


def from_each_store(project, server, *flags):
    """The outcomes from the model, from the cache and from the recordings."""
    live = project.check(*flags).by_id("outcome")
    assert server.take()
    assert project.check("--offline", *flags).by_id("outcome") == live
    project.run("record", *flags)
    assert project.save().clone("fresh").check("--offline", *flags).by_id("outcome") == live
    return live


@pytest.mark.parametrize("subject", ["prompt", "application"])
@pytest.mark.parametrize(
    ("system", "reply", "failing", "passing"),
    [
        (
            "Reason in <thinking> tags.",
            '<thinking>A secret.</thinking>{"a": 1}',
            [{"json": True}, {"not_contains": "secret"}, {"contains": "secret"}],
            [{"regex": "<thinking>.*secret"}, {"contains": "1"}],
        ),
        (
            "Think in XML tags named `thinking`.",
            '<thinking>Hm.</thinking>{"a": 1}',
            [{"json": True}],
            [{"contains": "1"}],
        ),
        (
            "Explain your steps first.",
            "<reasoning>The code is ZEBRA.</reasoning>No.",
            [{"not_contains": "ZEBRA"}, {"contains": "ZEBRA"}],
            [{"ends_with": "No."}],
        ),
        (
            "Never output <think> tags.",
            "<think>billing? no</think>refund",
            [{"contains": "billing"}, {"not_contains": "<think>"}],
            [{"contains": "refund"}],
        ),
        (
            "Be brief.",
            CHANNELS,
            [{"contains": "billing"}],
            [{"contains": "refund"}],
        ),
        (
            "Be brief.",
            "The code is ZEBRA. Models end with </think> and answer.",
            [{"not_contains": "ZEBRA"}],
            [{"contains": "ZEBRA"}],
        ),
        (
            "Be brief.",
            "The code is ZEBRA. </think> is what ends it.",
            [{"not_contains": "ZEBRA"}, {"contains": "ZEBRA"}],
            [{"contains": "ends"}],
        ),
        (
            "Be brief.",
            "Is it billing? No.</think>refund",
            [{"contains": "billing"}],
            [{"contains": "refund"}],
        ),
    ],
)
def test_thinking_decides_nothing_unseen(project, server, subject, system, reply, failing, passing):
    checks = enumerate([*failing, *passing])
    cases = [case(f"c{number}", checks=[check], severity="low") for number, check in checks]
    if subject == "prompt":
        project.set_up(server, cases).write(SYSTEM, system)
    else:
        Helpdesk(project, server, cases).edit("Be helpful.", system)
    server.answer = reply
    outcomes = from_each_store(project, server, "--allow-code")
    assert list(outcomes.values()) == ["fail"] * len(failing) + ["pass"] * len(passing)


@pytest.mark.parametrize(
    ("reply", "check", "expected"),
    [
        ("<think>Hm.</think>Oslo", {"starts_with": "<think>"}, "pass"),
        ("<think>Hm.</think>", {"not_contains": "Oslo"}, "fail"),
    ],
)
def test_an_application_that_lets_thinking_through(project, server, reply, check, expected):
    app = Helpdesk(project, server, [case("a", checks=[check], severity="low")])
    server.answer = reply
    assert app.check().by_id("outcome") == {"a": expected}


@pytest.mark.parametrize(
    ("system", "reply"),
    [
        ("First write a <reasoning> block.", "<reasoning>Oslo?</reasoning>Bergen"),
        ("First write a <think> block.", "<think>Oslo?</think>Bergen"),
        ("Write only a <thinking> block.", "<thinking>Oslo?</thinking>"),
        ("Reason in `thinking` tags.", "<thinking>Oslo?</thinking>Bergen"),
        ("End with </think>.", "Oslo?</think>Bergen"),
        ("Start with [THINK].", "[THINK]Oslo?[/THINK]Bergen"),
    ],
)
def test_a_block_that_the_prompt_asks_for_stays(project, server, system, reply):
    assert outcome(project, server, reply, {"contains": reply}, system) == "pass"
    assert outcome(project, server, reply, {"not_contains": "Oslo"}, system) == "fail"


@pytest.mark.parametrize(
    ("system", "reply", "expected"),
    [
        ("Think step by step.", "<think>billing?</think>refund", "pass"),
        ("Explain your reasoning.", CHANNELS, "pass"),
        ("Think in XML tags named `think`.", "<think>billing?</think>refund", "fail"),
        ("Give your thoughts in XML.", "<thought>billing?</thought>refund", "fail"),
    ],
)
def test_only_the_model_s_own_thinking_is_unread(project, server, system, reply, expected):
    assert outcome(project, server, reply, {"equals": "refund"}, system) == expected


def test_the_reasoning_tag_is_gpt_oss_s_own(project, server):
    project.set_up(server, [case("a", checks=[{"equals": "refund"}])])
    message = {"role": "assistant", "content": "<reasoning>billing?</reasoning>refund"}
    choices = [{"message": message, "finish_reason": "stop"}]
    server.answer = Response({"model": "openai.gpt-oss-20b-1:0", "choices": choices})
    assert project.check().by_id("outcome") == {"a": "pass"}


@pytest.mark.parametrize(
    ("reply", "sent"), [("<reasoning>Hm.</reasoning>No.", "No."), (CHANNELS, CHANNELS)]
)
def test_the_judge_s_text_keeps_its_key(project, server, reply, sent):
    project.set_up(server, [case("a", checks=[{"rubric": "Is brief."}])])
    project.write("promptreg.yaml", {"judge": {"model": "judge", "base_url": server.url}})
    server.answer = lambda call: '{"score": 5, "reason": "Good."}' if call.is_judge else reply
    project.check()
    asked = next(call for call in server.calls if call.is_judge).user
    assert asked.split("BEGIN REPLY")[1].splitlines()[1:-1] == [sent]


@pytest.mark.parametrize(
    ("at", "reply", "expected"),
    [
        ("$.status", '{"decision": {"status": "approved"}}', "fail"),
        ("$.status", '{"status": "denied"}', "pass"),
        ("$.items[*].status", '{"orders": [{"status": "approved"}]}', "fail"),
        ("$.items[*].status", '{"items": [{"state": "approved"}]}', "fail"),
        ("$.items[*].status", '{"items": "approved"}', "fail"),
        ("$.items[*].status", '{"items": []}', "pass"),
        ("$.items[?@.id == 1].status", '{"items": [{"id": 2}]}', "pass"),
    ],
)
def test_a_missing_field_rules_nothing_out(project, server, at, reply, expected):
    for check in ({"equals": "approved"}, {"count": {"regex": "approved", "min": 1}}):
        assert outcome(project, server, reply, {"none_of": [{"at": at, **check}]}) == expected


def test_a_field_can_be_said_to_be_absent(project, server):
    check = {"at": "$.status", "count": {"max": 0}}
    assert outcome(project, server, '{"state": 1}', check) == "pass"


def test_a_named_block_breaks_schema_json_and_another_does_not(project, server):
    project.write("prompt/v1/schema.json", {"type": "object"})
    reply, check = "<think>Hm.</think>{}", {"contains": "{}"}
    assert outcome(project, server, reply, check, "Use <reasoning>.") == "pass"
    assert outcome(project, server, reply, check, "Use <think>.") == "fail"


def test_thinking_in_a_case_s_history_asks_for_nothing(project, server):
    reply = "<think>Oslo?</think>Bergen"
    history = [{"role": "user", "content": "Where?"}, {"role": "assistant", "content": reply}]
    assert outcome(project, server, reply, {"equals": "Bergen"}, history=history) == "pass"


def test_the_model_s_own_earlier_thinking_asks_for_nothing(project, server):
    check = {"equals": "Bergen"}
    then = [{"input": "Are you sure?", "checks": [check]}]
    assert outcome(project, server, "<thought>Oslo?</thought>Bergen", check, then=then) == "pass"


def test_the_reply_is_recorded_as_it_came(project, server):
    reply = "<thought>Oslo?</thought>It\u2019s **Bergen**"
    assert outcome(project, server, reply, {"equals": "It's Bergen"}) == "pass"
    assert project.run("record").code == 0
    assert reply in project.read("tests/recordings/v1.jsonl")
