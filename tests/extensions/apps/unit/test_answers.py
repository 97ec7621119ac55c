"""A provider's answer, as it is stored and as the application gets it."""

import base64
import json
import struct

import pytest

from promptreg.replies.reply import NoReply
from tests.extensions.apps.unit.exchanges import (
    BODIES,
    CHAT,
    GEMINI,
    MESSAGES,
    RESPONSES,
    exchange,
    read,
    reply_to,
)
from tests.support.upstreams import VECTOR


@pytest.mark.parametrize("path", BODIES)
def test_a_tool_call_is_read_in_each_protocol(path):
    (call,) = reply_to(read(path, BODIES[path])).tool_calls
    assert (call.name, json.loads(call.arguments)) == ("track", {"order": 7})


@pytest.mark.parametrize("path", [CHAT, RESPONSES, MESSAGES])
def test_the_providers_random_ids_do_not_reach_the_recordings(path):
    asked = read(path, BODIES[path])
    assert reply_to(asked) == reply_to(asked)


def test_geminis_signature_is_kept():
    assert "thoughtSignature" in reply_to(read(GEMINI, BODIES[GEMINI])).payload


@pytest.mark.parametrize(
    ("path", "last_event"),
    [
        (CHAT, "data: [DONE]"),
        (RESPONSES, "event: response.completed"),
        (MESSAGES, "event: message_stop"),
        (GEMINI.replace(":generate", ":streamGenerate") + "?alt=sse", 'data: {"candidates"'),
    ],
)
def test_a_stream_ends_as_its_libraries_expect(path, last_event):
    asked = read(path, BODIES[path] | {"stream": True} if path in BODIES else BODIES[GEMINI])
    response = exchange().answer(asked, reply_to(asked))
    assert response.content_type == "text/event-stream"
    assert response.body.decode().strip().split("\n\n")[-1].startswith(last_event)


def test_embeddings_are_given_in_the_encoding_that_was_asked_for():
    body = {"model": "bot", "input": "Hi"}
    plain = read("/v1/embeddings", body)
    packed = read("/v1/embeddings", body | {"encoding_format": "base64"})
    assert plain.request.key == packed.request.key
    (item,) = json.loads(exchange().answer(packed, reply_to(plain)).body)["data"]
    assert list(struct.unpack("<3f", base64.b64decode(item["embedding"]))) == VECTOR


def test_an_earlier_response_is_written_out_for_the_provider():
    run = exchange()
    first = read(RESPONSES, BODIES[RESPONSES], run)
    response = json.loads(run.answer(first, reply_to(first)).body)
    body = {"model": "bot", "input": "And?", "previous_response_id": response["id"]}
    sent = read(RESPONSES, body, run).request.relay.body
    assert "previous_response_id" not in sent
    kinds = [item.get("role") or item["type"] for item in sent["input"]]
    assert kinds == ["user", "function_call", "user"]


def ending_in(path, reason):
    text = {"type": "text", "text": "It is"}
    return {
        CHAT: {"choices": [{"message": {"content": "It is"}, "finish_reason": reason}]},
        MESSAGES: {"content": [text], "stop_reason": reason},
        GEMINI: {"candidates": [{"content": {"parts": [text]}, "finishReason": reason}]},
    }[path]


@pytest.mark.parametrize(
    ("path", "reason"), [(CHAT, "length"), (MESSAGES, "max_tokens"), (GEMINI, "MAX_TOKENS")]
)
def test_a_reply_at_the_token_limit_is_cut_off(path, reason):
    assert reply_to(read(path, BODIES[path]), ending_in(path, reason)).cut_off


@pytest.mark.parametrize(
    ("path", "reason"), [(CHAT, "content_filter"), (MESSAGES, "refusal"), (GEMINI, "SAFETY")]
)
def test_a_safety_block_is_a_refusal(path, reason):
    assert reply_to(read(path, BODIES[path]), ending_in(path, reason)).refusal


@pytest.mark.parametrize("path", BODIES)
@pytest.mark.parametrize("payload", [["a list"], {"ok": True}, {"error": {"message": "Down."}}])
def test_an_answer_that_is_no_reply_is_never_stored(path, payload):
    with pytest.raises(NoReply):
        reply_to(read(path, BODIES[path]), payload)
