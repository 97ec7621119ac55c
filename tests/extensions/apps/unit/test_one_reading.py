"""A payload says the same as a prompt's reply, as an application's, and in a log."""

import copy
import json
import random

import pytest

from promptreg.extensions.importers.logs.exchanges import exchanges_in
from promptreg.extensions.importers.logs.messages import chat_messages
from promptreg.replies.apis.table import parse_reply
from promptreg.replies.messages import calls_in, text_of, text_part
from promptreg.replies.reply import NoReply, ToolCall
from tests.extensions.apps.unit.exchanges import (
    BODIES,
    CHAT,
    GEMINI,
    MESSAGES,
    RESPONSES,
    USER,
    exchange,
    read,
    reply_to,
)
from tests.support.provider_answers import message

NAMES = {CHAT: "chat", RESPONSES: "responses"}
CUSTOM_CALL = {"id": "1", "type": "custom", "custom": {"name": "sql", "input": "SELECT 1"}}
BLOCKED = {"choices": [{"finish_reason": "content_filter"}]}


def as_prompts(path, payload):
    return parse_reply(NAMES[path], payload)


def as_applications(path, payload):
    return reply_to(read(path, BODIES[path]), copy.deepcopy(payload))


def as_logged(payload):
    (logged,) = exchanges_in({"request": {"messages": [USER]}, "response": payload})
    return logged.reply()


def incomplete(reason, text="It is"):
    details = {"reason": reason}
    return {"status": "incomplete", "incomplete_details": details, "output": [message(text)]}


either = pytest.mark.parametrize("reading", [as_prompts, as_applications])


@either
def test_commentary_is_no_part_of_the_text(reading):
    output = [message("Let me think. ", phase="commentary"), message("refund")]
    assert reading(RESPONSES, {"output": output}).text == "refund"


@either
def test_a_response_that_is_incomplete_for_safety_is_a_refusal(reading):
    reply = reading(RESPONSES, incomplete("safety"))
    assert "for safety" in reply.refusal and not reply.cut_off


@either
def test_a_filtered_choice_with_no_message_is_a_refusal(reading):
    assert "for safety (content_filter)" in reading(CHAT, BLOCKED).answer


@either
def test_a_call_of_a_custom_tool_is_a_tool_call(reading):
    payload = {"choices": [{"message": {"tool_calls": [CUSTOM_CALL]}}]}
    assert reading(CHAT, payload).tool_calls == (ToolCall("sql", "SELECT 1"),)


@pytest.mark.parametrize("stream", [False, True])
def test_an_application_is_given_a_choice_with_no_message(stream):
    asked = read(CHAT, BODIES[CHAT] | {"stream": stream})
    reply = as_applications(CHAT, BLOCKED)
    assert asked.request.accepts(reply)
    assert b'"finish_reason": "content_filter"' in exchange().answer(asked, reply).body


def test_a_response_that_was_recorded_as_cut_off_is_still_replayed():
    recorded = as_applications(RESPONSES, incomplete("max_output_tokens"))
    recorded = recorded._replace(payload=json.dumps(incomplete("novel")))
    request = read(RESPONSES, BODIES[RESPONSES]).request
    assert request.accepts(recorded)
    assert not request.accepts(recorded._replace(cut_off=False))


TEXTS = ["", " ", "refund", "Two\nlines. ", '{"a": 1}']
ARGUMENTS = ["", "{}", '{"order": 7}', "not JSON"]
REASONS = ["length", "max_output_tokens", "content_filter", "safety", "recitation", "novel", None]


def some(chance, *makers):
    return [chance.choice(makers)() for _ in range(chance.randrange(4))]


def any_chat(chance):
    def function():
        return {"name": "find", "arguments": chance.choice([*ARGUMENTS, {"order": 7}, None])}

    parts = some(
        chance, lambda: {"type": "text", "text": chance.choice(TEXTS)}, lambda: {"type": "thinking"}
    )
    calls = some(chance, lambda: {"function": function()}, lambda: dict(CUSTOM_CALL))
    said = {
        "role": "assistant",
        "content": chance.choice([*TEXTS, parts, parts, None, 7]),
        "refusal": chance.choice([None, None, None, "No."]),
        "tool_calls": chance.choice([None, calls]),
        "function_call": chance.choice([None, None, None, function()]),
    }
    choice = {"finish_reason": chance.choice([*REASONS, *["stop"] * 7])}
    return {"choices": [choice | chance.choice([{}, {"message": None}, *[{"message": said}] * 6])]}


def any_response(chance):
    def said():
        parts = some(
            chance,
            *[lambda: {"type": "output_text", "text": chance.choice(TEXTS)}] * 5,
            lambda: {"type": "refusal", "refusal": "No."},
        )
        phase = chance.choice([None, "commentary", "final_answer"])
        return {"type": "message", "role": "assistant", "phase": phase, "content": parts}

    output = some(
        chance,
        *[said] * 4,
        lambda: {"type": "reasoning"},
        lambda: {"type": "function_call", "name": "find", "arguments": chance.choice(ARGUMENTS)},
        lambda: {"type": "custom_tool_call", "name": "sql", "input": chance.choice(ARGUMENTS)},
        lambda: {"type": "web_search_call", "action": {"query": "Oslo"}},
    )
    endings = [{}, {"status": "completed"}] * 2 + [{"status": "failed"}]
    endings += [incomplete(chance.choice(REASONS))] * 2
    return chance.choice(endings) | {"output": output}


def meaning(reading, path, payload):
    try:
        reply = reading(path, payload)
    except NoReply:
        return None
    calls = sorted((*reply.tool_calls, *reply.built_in_calls))
    # An application is given a reply with nothing in it, of which a prompt's case can make nothing.
    return None if reply.is_empty else (reply.text, reply.refusal, reply.cut_off, calls)


def with_usual_ending(payload):
    """An application is also given a reply whose ending is of no use to a prompt's case."""
    text = json.dumps(payload)
    usual = '"max_output_tokens"' if "output" in payload else '"stop"'
    for odd in ('"recitation"', '"novel"'):
        text = text.replace(odd, usual)
    return json.loads(text.replace('"reason": null', f'"reason": {usual}'))


@pytest.mark.parametrize(("path", "make"), [(CHAT, any_chat), (RESPONSES, any_response)])
def test_any_payload_means_the_same_to_a_prompt_an_application_and_a_log(path, make):
    chance, usable = random.Random(path), 0
    for _ in range(600):
        payload = make(chance)
        meant = meaning(as_prompts, path, payload)
        given = meaning(as_prompts, path, with_usual_ending(payload))
        assert meaning(as_applications, path, payload) == given, payload
        if meant is None:
            continue
        reply, logged = as_prompts(path, payload), as_logged(payload)
        assert bool(logged.fault) == bool(reply.refusal or reply.cut_off), payload
        if not logged.fault and (reply.text.strip() or reply.tool_calls):
            usable += 1
            found = text_of(logged.message), calls_in(logged.message)
            assert found == (reply.text, reply.tool_calls), payload
    assert usable > 100


@pytest.mark.parametrize(
    ("block", "calls"),
    [
        ({"type": "tool_use", "id": "1", "name": "find", "input": {}}, (ToolCall("find", "{}"),)),
        ({"type": "server_tool_use", "id": "1", "name": "web_search", "input": {}}, ()),
    ],
)
def test_anthropics_reply_says_the_same_in_a_log(block, calls):
    blocks = [{"type": "text", "text": "re"}, block, {"type": "text", "text": "fund"}]
    payload = {"type": "message", "role": "assistant", "content": blocks}
    logged = as_logged(payload).message
    assert text_of(logged) == as_applications(MESSAGES, payload).text == "refund"
    assert calls_in(logged) == calls


FUNCTION = {"name": "find", "arguments": '{"n": 1}'}
CONVERSATION = [
    USER,
    {
        "role": "assistant",
        "content": "Wait.",
        "tool_calls": [{"id": "call_1", "type": "function", "function": FUNCTION}],
    },
    {"role": "tool", "tool_call_id": "call_1", "content": '{"is": "lost"}'},
]
ITEMS = [
    USER,
    {"type": "reasoning"},
    message("Wait.", role="assistant"),
    {"type": "function_call", "call_id": "call_1", **FUNCTION},
    {"type": "function_call_output", "call_id": "call_1", "output": '{"is": "lost"}'},
]
USE = {"type": "tool_use", "id": "call_1", "name": "find", "input": {"n": 1}}
RESULT = {"type": "tool_result", "tool_use_id": "call_1", "content": '{"is": "lost"}'}
TURNS = [
    USER,
    {
        "role": "assistant",
        "content": [{"type": "thinking"}, text_part("Wait."), USE],
    },
    {"role": "user", "content": [RESULT]},
]


@pytest.mark.parametrize(
    ("path", "field", "written"),
    [(CHAT, "messages", CONVERSATION), (RESPONSES, "input", ITEMS), (MESSAGES, "messages", TURNS)],
)
def test_a_conversation_is_the_same_from_an_application_and_in_a_log(path, field, written):
    asked = read(path, BODIES[path] | {field: written})
    assert asked.request.messages == chat_messages(written) == CONVERSATION


def test_geminis_conversation_is_the_same_too():
    call = {"functionCall": {"name": "find", "args": {"n": 1}}}
    contents = [
        *BODIES[GEMINI]["contents"],
        {"role": "model", "parts": [{"text": "Hm.", "thought": True}, {"text": "Wait."}, call]},
        {"parts": [{"functionResponse": {"name": "find", "response": {"is": "lost"}}}]},
    ]
    assert read(GEMINI, {"contents": contents}).request.messages == CONVERSATION
