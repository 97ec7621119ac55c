"""`add --from`: one conversation gives the same case in every shape of log."""

import gzip
import json

import openai
import pytest

from tests.support.logs import INSTRUCTIONS, LOG, added, answered, as_lines, asking, said

HISTORY = [said("user", "Hello"), said("assistant", "How can I help?")]
MESSAGES = asking("Where is my parcel?", history=HISTORY)
REPLY = said("assistant", "shipping")
COMPLETION = {"choices": [{"message": REPLY}]}
CASE = {
    "severity": "medium",
    "history": HISTORY,
    "vars": {"name": "Bo", "text": "Where is my parcel?"},
    "expected": "shipping",
}


def with_parts(messages, key, kind, text_key):
    return [{"role": m["role"], key: [{"type": kind, text_key: m["content"]}]} for m in messages]


def otlp(attributes):
    pairs = [{"key": key, "value": {"stringValue": text}} for key, text in attributes.items()]
    spans = [{"name": "GET /", "attributes": []}, {"name": "chat bot", "attributes": pairs}]
    return {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}


def numbered(prefix, messages):
    return {f"{prefix}.{n}.{key}": m[key] for n, m in enumerate(messages) for key in m}


def event(name, **body):
    return {"name": name, "attributes": {"gen_ai.event.content": json.dumps(body)}}


ATTRIBUTES = {
    "gen_ai.system_instructions": [{"type": "text", "content": INSTRUCTIONS}],
    "gen_ai.input.messages": with_parts(MESSAGES[1:], "parts", "text", "content"),
    "gen_ai.output.messages": with_parts([REPLY], "parts", "text", "content"),
}
AS_TEXT = {key: json.dumps(value) for key, value in ATTRIBUTES.items()}
NUMBERED = numbered("gen_ai.prompt", MESSAGES) | numbered("gen_ai.completion", [REPLY])
EVENTS = [event(f"gen_ai.{each['role']}.message", content=each["content"]) for each in MESSAGES]
SHAPES = {
    "fine-tuning": [{"messages": [*MESSAGES, REPLY]}],
    "request and response": [{"request": {"messages": MESSAGES}, "response": COMPLETION}],
    "bodies as text": [
        {
            "request": {"body": json.dumps({"messages": MESSAGES})},
            "response": json.dumps(COMPLETION),
        }
    ],
    "batch": [
        {"custom_id": "1", "url": "/v1/chat/completions", "body": {"messages": MESSAGES}},
        {"custom_id": "1", "response": {"status_code": 200, "body": COMPLETION}},
    ],
    "responses": [
        {
            "instructions": INSTRUCTIONS,
            "input": with_parts(MESSAGES[1:], "content", "input_text", "text"),
            "output": with_parts([REPLY], "content", "output_text", "text"),
        }
    ],
    "system apart": [{"system": INSTRUCTIONS, "messages": MESSAGES[1:], "response": REPLY}],
    "span": [{"name": "chat bot", "attributes": ATTRIBUTES}],
    "span with text": [{"name": "chat bot", "attributes": AS_TEXT}],
    "otlp": [otlp(AS_TEXT)],
    "numbered attributes": [otlp(NUMBERED)],
    "events": [{"events": [*EVENTS, event("gen_ai.choice", message=REPLY)]}],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_gives_the_same_case(desk, shape):
    ran, (case,) = added(desk, SHAPES[shape], "--expect")
    assert (ran.code, case) == (0, {"id": case["id"], **CASE}), ran.output
    assert not ran.says("Skipped") and not ran.says("another system prompt")


def test_what_the_sdk_sent_is_sent_again(desk, server):
    server.answer = "shipping"
    messages = [said(m["role"], m["content"] + "\n" * (m not in HISTORY)) for m in MESSAGES]
    with openai.OpenAI(base_url=server.url, api_key="none") as client:
        response = client.chat.completions.create(model="bot", messages=messages)
    (sent,) = server.take()
    _, (case,) = added(
        desk, [{"request": sent.body, "response": response.model_dump()}], "--expect"
    )
    assert desk.check("--case", "log-*").by_id("outcome") == {case["id"]: "pass"}
    assert [call.messages for call in server.take()] == [sent.messages]


def test_earlier_tool_calls_are_kept(desk):
    call = {"id": "7", "type": "function", "function": {"name": "find", "arguments": '{"n": 1}'}}
    history = [
        said("user", "Find it"),
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "7", "content": "lost"},
    ]
    ran, (case,) = added(desk, [{"messages": asking("Well?", history=history)}])
    assert (ran.code, case["history"]) == (0, history), ran.output


def test_a_log_as_windows_saves_it(desk):
    text = as_lines([answered("Caf\u00e9", "billing"), answered("Two", "billing")])
    ran, cases = added(desk, "\ufeff" + text.replace("\n", "\r\n\r\n"))
    assert [case["vars"]["text"] for case in cases] == ["Caf\u00e9", "Two"]
    assert not ran.says("Skipped")


def test_a_packed_log_and_standard_input(desk):
    desk.write("old.jsonl.gz", gzip.compress(as_lines([answered("One", "a")]).encode()))
    ran = desk.sh("promptreg add --from old.jsonl.gz --from -", stdin=as_lines(SHAPES["otlp"]))
    assert ran.code == 0 and ran.says("Added 2 cases."), ran.output


def test_lines_that_cannot_be_used_are_counted_with_their_place(desk):
    picture = [{"type": "image_url", "image_url": {"url": "data:,"}}]
    unusable = [{"level": "info"}, {"messages": "hi"}, {"messages": [said("user", picture)]}]
    log = as_lines([answered("One", "a"), *unusable]).encode() + b'\xff\n{"messages": [\n{\n'
    ran, cases = added(desk, log)
    assert (ran.code, len(cases)) == (0, 1)
    for told in (
        "1 (at log.jsonl:2): no request with messages",
        "1 (at log.jsonl:3): the messages are not a list",
        "1 (at log.jsonl:4): a message holds an image",
        "1 (at log.jsonl:5): not UTF-8",
        "2 (first at log.jsonl:6): not a whole JSON value",
    ):
        assert ran.says(told), ran.output


@pytest.mark.parametrize(
    ("content", "told"), [(b"", "No request in"), ("{}\n".encode("utf-16"), "not UTF-8 text")]
)
def test_a_log_with_nothing_to_take_is_an_error(desk, content, told):
    ran, cases = added(desk, content)
    assert (ran.code, cases) == (2, []) and ran.says(told), ran.output


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["--from", "absent.jsonl"], "Cannot read absent.jsonl"),
        (["--from", LOG, "--limit", "0"], "1 or more"),
        (["--from", LOG, "--var", "a=b"], "Leave out --var"),
        (["x", "--expect"], "go with --from"),
        ([], "Give the new case's ID"),
    ],
)
def test_wrong_usage(desk, arguments, told):
    ran = desk.run("add", *arguments)
    assert ran.code == 2 and ran.says(told), ran.output
