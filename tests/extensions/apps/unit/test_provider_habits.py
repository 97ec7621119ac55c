"""Each ending, event and field that an application must get as the provider gave it."""

import base64
import json
import random
import struct

import httpx2
import pytest

from promptreg.extensions.apps.protocols.api import Unsupported
from promptreg.replies.apis.finish_reasons import Interrupted
from promptreg.replies.live import streams
from promptreg.replies.reply import NoReply
from tests.extensions.apps.unit.exchanges import (
    BODIES,
    CHAT,
    GEMINI,
    MESSAGES,
    RESPONSES,
    exchange,
    key,
    read,
    reply_to,
)
from tests.extensions.apps.unit.test_answers import ending_in
from tests.support.upstreams import VECTOR


def given(path, payload, **more):
    asked = read(path, BODIES.get(path, {"model": "bot"}) | more)
    body = exchange().answer(asked, reply_to(asked, payload)).body.decode()
    events = [json.loads(line[6:]) for line in body.split("\n") if line.startswith("data: {")]
    return events or json.loads(body)


@pytest.mark.parametrize(
    ("path", "reason", "cut_off"),
    [
        (GEMINI, "CONTINUATION", True),
        (GEMINI, "UNEXPECTED_TOOL_CALL", False),
        (GEMINI, "RECITATION", False),
        (MESSAGES, "server_timeout", True),
        (MESSAGES, "pause_turn", False),
        (CHAT, "novel", False),
    ],
)
def test_any_ending_is_given_to_the_application(path, reason, cut_off):
    assert reason in str(given(path, ending_in(path, reason)))
    assert reply_to(read(path, BODIES[path]), ending_in(path, reason)).cut_off == cut_off


@pytest.mark.parametrize(
    "reason", ["content_filter: PROHIBITED_CONTENT", "MALFORMED_FUNCTION_CALL"]
)
def test_so_is_one_with_no_message(reason):
    choices = [{"finish_reason": reason}]
    assert given(CHAT, {"choices": choices})["choices"] == choices


@pytest.mark.parametrize(
    ("reason", "error"), [("insufficient_system_resource", Interrupted), ("abort", NoReply)]
)
def test_the_servers_own_fault_is_never_stored(reason, error):
    with pytest.raises(error):
        given(CHAT, ending_in(CHAT, reason))


def test_a_call_that_broke_its_schema_is_no_call():
    block = {"type": "tool_use", "id": "1", "name": "track", "input": {}}
    payload = {"content": [block], "stop_reason": "schema_enforcement_failed"}
    assert not reply_to(read(MESSAGES, BODIES[MESSAGES]), payload).tool_calls


def test_stored_base64_is_given_as_numbers_too():
    packed = base64.b64encode(struct.pack("<3f", *VECTOR)).decode()
    assert given("/v1/embeddings", {"data": [{"embedding": packed}]})["data"] == [
        {"embedding": VECTOR}
    ]
    for broken in ("AAA=", "not base64", "AADAfw=="):
        with pytest.raises(NoReply):
            given("/v1/embeddings", {"data": [{"embedding": broken}]})


def test_a_thread_from_outside_the_run_is_refused_by_name():
    thread = {"type": "continue", "previous_message_id": "msg_1"}
    with pytest.raises(Unsupported, match="`thread` continues from msg_1"):
        read(MESSAGES, BODIES[MESSAGES] | {"thread": thread})


def test_a_made_up_id_to_compare_with_is_not_sent():
    options = {"mode": "implicit", "comparison_response_id": "resp_1"}
    request = read(RESPONSES, BODIES[RESPONSES] | {"prompt_cache_options": options}).request
    assert request.relay.body["prompt_cache_options"] == {"mode": "implicit"}
    assert request.keyed["prompt_cache_options"] == options


@pytest.mark.parametrize(
    ("fields", "counts"),
    [
        ({"authorization": "a"}, False),
        ({"authorization_token": "a"}, False),
        ({"headers": {"X-Api-Key": "a"}}, False),
        ({"headers": {"X-Tenant": "a"}}, True),
        ({"url": "a"}, True),
    ],
)
@pytest.mark.parametrize(
    ("path", "name", "kind"), [(RESPONSES, "tools", "mcp"), (MESSAGES, "mcp_servers", "url")]
)
def test_only_an_mcp_servers_credentials_are_left_out_of_the_key(path, name, kind, fields, counts):
    plain, other = (BODIES[path] | {name: [{"type": kind, **each}]} for each in ({}, fields))
    assert (key(path, plain) != key(path, other)) == counts


def test_a_summary_and_its_edits_are_streamed_where_the_api_has_them():
    summary = {"content": "So far.", "encrypted_content": "x"}
    edits = {"applied_edits": [{"type": "clear_thinking_20251015"}]}
    payload = {"content": [{"type": "compaction", **summary}], "context_management": edits}
    events = {each["type"]: each for each in given(MESSAGES, payload, stream=True)}
    assert events["content_block_start"]["content_block"]["content"] is None
    assert events["content_block_delta"]["delta"] == {"type": "compaction_delta", **summary}
    assert events["message_delta"]["context_management"] == edits


def test_the_interpreters_code_is_streamed():
    item = {"type": "code_interpreter_call", "id": "ci_1", "code": "print(1)"}
    events = {each["type"]: each for each in given(RESPONSES, {"output": [item]}, stream=True)}
    assert events["response.code_interpreter_call_code.delta"]["delta"] == "print(1)"
    done = events["response.code_interpreter_call_code.done"]
    assert (done["code"], done["item_id"], done["output_index"]) == ("print(1)", "ci_1", 0)


def test_a_response_keeps_its_text_settings_but_stores_no_schema():
    wanted = {"format": {"type": "json_schema", "schema": {"title": "Ticket"}}}
    text = {"format": {"type": "text"}, "verbosity": "medium"}
    assert given(RESPONSES, {"output": [], "text": text})["text"] == text
    assert (
        given(RESPONSES, {"output": [], "text": text | wanted}, text=wanted)["text"]
        == text | wanted
    )
    stored = reply_to(read(RESPONSES, BODIES[RESPONSES]), {"output": [], "text": wanted})
    assert "Ticket" not in stored.payload


def test_a_choices_other_fields_are_in_its_last_chunk():
    others = {"native_finish_reason": "STOP", "content_filter_results": {"hate": {}}}
    payload = {"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop", **others}]}
    assert given(CHAT, payload, stream=True)[-1]["choices"][0].items() >= others.items()


def joined(chunks):
    content = "".join(f"data: {json.dumps(each)}\n\n" for each in chunks)
    request, headers = httpx2.Request("POST", "/"), {"content-type": "text/event-stream"}
    return streams.joined(httpx2.Response(200, content=content, headers=headers, request=request))


def test_any_way_of_cutting_a_reply_into_events_joins_to_the_same():
    chance = random.Random(1)

    def pieces(text):
        at = chance.randrange(len(text))
        return text[:at], text[at:]

    function = {"name": "track", "arguments": '{"order": 7}'}
    calls = [{"id": name, "type": "function", "function": function} for name in "ab"]
    said = {
        "role": "assistant",
        "content": "Wait.",
        "reasoning_content": "Hm.",
        "tool_calls": calls,
    }
    choice = {"index": 0, "finish_reason": "tool_calls", "message": said}
    for _ in range(50):
        deltas = [
            {name: each} for name in ("reasoning_content", "content") for each in pieces(said[name])
        ]
        for index, call in enumerate(calls):
            start, rest = pieces(function["arguments"])
            again = chance.choice([{}, {"id": ""}, {"id": None}, call])
            deltas.append(
                {
                    "tool_calls": [
                        call | {"index": index, "function": function | {"arguments": start}}
                    ]
                }
            )
            deltas.append(
                {"tool_calls": [again | {"index": index, "function": {"arguments": rest}}]}
            )
        filler = chance.choice([{}, {"role": "assistant", "content": None}, {"content": ""}])
        chunks = [
            {"choices": [{"index": 0, "delta": filler | each}], "usage": None} for each in deltas
        ]
        chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls"}]})
        whole = joined([*chunks, {"choices": [], "usage": {"prompt_tokens": 7}}]).json()
        assert whole["choices"] == [choice]
        assert whole["usage"] == {"prompt_tokens": 7}


def test_an_error_in_a_stream_is_kept():
    assert joined([{"error": {"message": "Down."}}]).json()["error"] == {"message": "Down."}
