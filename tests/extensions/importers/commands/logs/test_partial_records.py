"""`add --from`: records that are wrapped, incomplete, or more than the model's first reply."""

import json
import random

import pytest

from tests.extensions.importers.commands.logs.test_expected import (
    SPOKEN,
    TECH,
    call,
    chat,
    labels,
    span,
)
from tests.support.logs import added, asking, said

SYSTEM, USER = asking("a")
LOOKUP = {"type": "function_call", "call_id": "1", "name": "lookup", "arguments": "{}"}


def numbered(*messages):
    attributes = {
        f"gen_ai.prompt.{number}.{key}": value
        for number, message in enumerate(messages)
        for key, value in message.items()
    }
    return {"attributes": attributes | {"gen_ai.completion.0.content": "tech"}}


def otlp(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


def item(text, **fields):
    content = [{"type": "output_text", "text": text}]
    return {"type": "message", "role": "assistant", "content": content, **fields}


@pytest.mark.parametrize(
    "record",
    [
        otlp(numbered(SYSTEM, USER) | {"droppedAttributesCount": 4}),
        span(SPOKEN, dropped_attributes_count="2"),
        span(SPOKEN, droppedEventsCount=1),
        span(SPOKEN, events=[{"name": "x", "droppedAttributesCount": 1}]),
        numbered(SYSTEM, USER, {"role": "user"}),
        numbered(SYSTEM, {}, USER),
        call("tech", truncated=True),
        {"input_truncated": True, "data": call("tech")},
        call("tech", text="a... (litellm_truncated skipped 900 chars)"),
        call("redacted-by-litellm"),
        call("bil...[truncated]"),
    ],
)
def test_an_incomplete_record_gives_no_expected(desk, record):
    ran, found = labels(desk, [record])
    assert found == [None]
    assert ran.says("the record is incomplete")


def test_a_whole_record_still_gives_it_after_an_incomplete_one(desk):
    dropped = numbered(SYSTEM, USER) | {"droppedAttributesCount": 4}
    whole = span({"gen_ai.output.messages": [said("assistant", "billing")]})
    assert labels(desk, [dropped, whole | {"droppedAttributesCount": 0}])[1] == ["billing"]


def event(kind, **body):
    return {"id": "e", "type": kind, "body": {"id": "g1", **body}}


@pytest.mark.parametrize(
    "log",
    [
        [{"batch": [event("generation-create", input=asking("a"), output=TECH)]}],
        [
            {"batch": [event("trace-create", input=asking("a"), output="shipped")]},
            {"batch": [event("generation-create", input=asking("a"))]},
            {"batch": [event("generation-update", output=TECH)]},
        ],
        [{"data": [{"type": "GENERATION", "input": asking("a"), "output": "tech"}], "meta": {}}],
        [{"logEvents": [{"message": json.dumps(call(chat()))}]}],
        [{"batches": [{"scopeSpans": [{"spans": [span(SPOKEN)]}]}]}],
    ],
)
def test_records_are_found_within_a_wrapper(desk, log):
    assert labels(desk, log)[1] == ["tech"]


def test_any_wrapping_gives_the_same_cases(desk):
    chance = random.Random(1)
    log = []
    for number in range(60):
        record = call(f"label{number}", text=f"t{number}")
        for _ in range(chance.randrange(5)):
            inner = chance.choice([record, [record], [7, record], json.dumps(record)])
            record = {chance.choice(["batch", "data", "items", "message"]): inner, "at": 1}
        log.append(record)
    assert labels(desk, log)[1] == [f"label{number}" for number in range(60)]


def test_a_tools_arguments_are_no_request(desk):
    tool = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.call.arguments": call("tech")}
    assert labels(desk, [otlp({"attributes": tool}), {"attributes": tool}])[1] == []


COMMENTARY = item("Checking the ticket", phase="commentary")


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ([COMMENTARY, item("billing", phase="final_answer")], "billing"),
        ([COMMENTARY], None),
        ([{"type": "file_search_call", "status": "completed"}, item("billing")], "billing"),
        ([{"type": "reasoning"}, {"type": "web_search_call"}, item("billing")], "billing"),
        ([{"type": "mcp_list_tools"}, {"type": "mcp_call"}, item("billing")], "billing"),
        ([item("One moment"), item("please"), LOOKUP], None),
        ([item("One moment"), {"type": "shell_call", "call_id": "1"}], None),
    ],
)
def test_a_responses_reply_is_read_as_check_reads_it(desk, output, expected):
    assert labels(desk, [call({"output": output})])[1] == [expected]


def test_commentary_in_a_fine_tuning_file_is_no_answer(desk):
    assert labels(desk, [{"input": [*asking("a"), COMMENTARY, item("billing")]}])[1] == ["billing"]


@pytest.mark.parametrize("operation", ["invoke_agent", "invoke_workflow"])
@pytest.mark.parametrize("order", [1, -1])
def test_an_agents_last_word_is_not_expected_of_the_first_reply(desk, operation, order):
    desk.write("prompt/v1/tools.json", [{"name": "lookup", "parameters": {"type": "object"}}])
    calling = {"role": "assistant", "parts": [{"type": "tool_call", "name": "lookup"}]}
    model = span({"gen_ai.operation.name": "chat", "gen_ai.output.messages": [calling]})
    agent = span(SPOKEN | {"gen_ai.operation.name": operation})
    _, (case,) = added(desk, [model, agent][::order], "--expect")
    assert "expected" not in case
    assert case["checks"] == [{"tool_call": "lookup"}]


@pytest.mark.parametrize(
    ("text", "is_password"),
    [
        ("postgres://app:hunter2@db/shop", True),
        ("redis://:s3cret@10.0.0.1:6379", True),
        ("https://me:p%40ss@example.com/a", True),
        ("jdbc:mysql://db/shop?user=app&password=hunter2", True),
        ("Server=db;Pwd=hunter2", True),
        ("postgres://app:${PASSWORD}@db/shop", False),
        ("https://example.com:8080?to=@me and ssh://git@host:22/a", False),
    ],
)
def test_a_password_in_an_address_gets_a_warning(desk, text, is_password):
    ran, _ = added(desk, [call("tech", text=f"It fails at {text} today")])
    assert ran.says("what looks like a password") is is_password
    assert not ran.says("e-mail")
