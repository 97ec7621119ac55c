"""`add --from --expect`: which logged replies may stand as the right ones."""

import json

import pytest

from tests.support.logs import added, answered, asking, said
from tests.support.project import SYSTEM

TECH = said("assistant", "tech")
LIMITED = {"error": {"message": "Rate limit reached"}}


def call(response, text="a", **fields):
    return {"request": {"messages": asking(text)}, "response": response, **fields}


def chat(reason="stop", message=TECH, **fields):
    return {"choices": [{"message": message, "finish_reason": reason, **fields}]}


def span(attributes=None, **fields):
    return {"attributes": {"gen_ai.input.messages": asking("a"), **(attributes or {})}, **fields}


def asked(custom_id, text):
    return {"custom_id": custom_id, "body": {"messages": asking(text)}}


def result(custom_id, label):
    body = chat(message=said("assistant", label)) if label else LIMITED
    return {"custom_id": custom_id, "response": {"body": body}}


def labels(desk, log, *flags):
    ran, cases = added(desk, log, "--expect", *flags)
    return ran, [case.get("expected") for case in cases]


SPOKEN = {"gen_ai.output.messages": [TECH]}
CHOICE = {"name": "gen_ai.choice", "body": {"message": TECH, "finish_reason": "length"}}
NUMBERED = {"gen_ai.completion.0.content": "tech", "gen_ai.completion.0.finish_reason": "length"}
UNUSABLE = {
    "was cut off": [
        call(chat("length")),
        call(json.dumps(chat("length"))),
        call("tech", finish_reason="FinishReason.MAX_TOKENS"),
        call(TECH | {"stop_reason": "max_tokens"}),
        call({"output": [TECH], "incomplete_details": {"reason": "max_output_tokens"}}),
        call([TECH | {"status": "incomplete"}]),
        span({"gen_ai.output.messages": [TECH | {"finish_reason": "length"}]}),
        span(SPOKEN | {"gen_ai.response.finish_reasons": ["length"]}),
        span(NUMBERED),
        span(events=[CHOICE]),
    ],
    "was refused or filtered": [
        call(chat("content_filter")),
        call(TECH | {"stop_reason": "refusal"}),
        call(chat(message=said("assistant", None) | {"refusal": "No"})),
        call({"output": [said("assistant", [{"type": "refusal", "refusal": "No"}])]}),
    ],
    "call failed": [
        call("Too many requests", status_code=429),
        call(json.dumps(LIMITED)),
        call(None, error="timeout"),
        span(SPOKEN, status={"code": 2}),
    ],
    "has `weight: 0`": [{"messages": [*asking("a"), TECH | {"weight": 0}]}],
}


@pytest.mark.parametrize(
    ("why", "record"), [(why, record) for why in UNUSABLE for record in UNUSABLE[why]]
)
def test_a_reply_that_went_wrong_is_not_expected(desk, why, record):
    ran, found = labels(desk, [record])
    assert found == [None] and ran.says(why) and not ran.says("no label")


def test_what_only_looks_like_trouble_is_expected(desk):
    own = {"status": "failed", "error": "card declined", "finish_reason": "length"}
    earlier = [said("user", "Hi"), TECH | {"weight": 0}]
    log = [
        call(json.dumps(own), "a"),
        call(chat(stop_reason=128009), "b", status=200, error=None),
        {"messages": [*asking("c", history=earlier), TECH | {"weight": 1}]},
    ]
    assert labels(desk, log)[1] == [own, "tech", "tech"]


@pytest.mark.parametrize("flags", [(), ("--limit", "1")])
def test_a_retry_gives_the_label(desk, flags):
    ran, found = labels(desk, [call(LIMITED), call(chat()), call(chat("length"))], *flags)
    assert found == ["tech"] and not ran.says("No `expected`")


@pytest.mark.parametrize("reply", ["<think>Hm.</think>\ntech", "**tech**", "_tech_", '"tech"'])
def test_a_label_is_read_as_check_reads_it(desk, server, reply):
    server.answer = reply
    _, (case,) = added(desk, [answered("a", reply)], "--expect")
    assert case["expected"] == "tech"
    assert desk.check().case(case["id"])["outcome"] == "pass"


def test_reasoning_that_the_prompt_asks_for_is_part_of_the_answer(desk):
    desk.append(SYSTEM, "Use <reasoning>.")
    assert labels(desk, [answered("a", "<reasoning>Hm.</reasoning>\ntech")])[1] == [None]


def test_replies_that_disagree_are_told_and_neither_is_expected(desk):
    replies = [("a", "tech"), ("a", "billing"), ("a", "tech"), ("b", "tech"), ("b", "**Tech**")]
    ran, found = labels(desk, [answered(*each) for each in replies])
    assert found == [None, "tech"] and ran.output.count("two answers") == 1
    assert ran.says('two answers: "tech", and "billing" at log.jsonl:2.')


def test_a_reply_that_disagrees_with_an_existing_case_is_told(desk):
    ran, found = labels(desk, [{"messages": [*asking("Hi", "Al"), TECH]}])
    assert found == [] and ran.says('first has two answers: "billing", and "tech"')


def test_a_batch_has_retries_and_conflicts_too(desk):
    log = [asked("1", "a"), asked("2", "b"), asked("3", "b")]
    log += [result("1", None), result("2", "x"), result("3", "y"), result("1", "tech")]
    ran, found = labels(desk, log)
    assert found == ["tech", None] and ran.says('"x", and "y"')


def test_a_result_never_goes_to_another_request_with_its_id(desk):
    log = [asked("1", "a"), asked("1", "b"), result("1", "x"), result("1", "y")]
    log += [asked("2", "c"), result("2", None), asked("2", "d"), result("2", "z")]
    ran, found = labels(desk, log)
    assert found == [None, None, None, "z"] and ran.says("2 cases: two requests have its")
