"""What real providers send and demand: odd endings, batches, threads, streams and MCP tokens."""

import base64
import json
import random
import struct

import pytest

from promptreg.extensions.apps.protocols import exchange
from tests.extensions.apps.commands.test_portable import as_an_earlier_release_wrote, replays
from tests.extensions.apps.unit.exchanges import BODIES, CHAT, GEMINI, MESSAGES, RESPONSES
from tests.extensions.apps.unit.test_answers import ending_in
from tests.support.apps import AGENT, APP_CASES, APP_RECORDINGS
from tests.support.project import case
from tests.support.provider_answers import message
from tests.support.server import Response, failure, in_turn

POST = """\
import http.client, json, os
from urllib.parse import urlsplit


def post(path, body):
    url = urlsplit(os.environ["OPENAI_BASE_URL"])
    connection = http.client.HTTPConnection(url.netloc)
    connection.request("POST", url.path.removesuffix("/v1") + path, json.dumps(body))
    text = connection.getresponse().read().decode()
    return text if body.get("stream") else json.loads(text)


def answer(input):
"""
STREAMED = BODIES[CHAT] | {"stream": True}
EVENTS = {"content-type": "text/event-stream"}


@pytest.fixture
def write(app, project, server):
    """Writes an application whose reply must hold `wanted`."""

    def write(wanted, *lines):
        project.write(AGENT, POST + "".join(f"    {line}\n" for line in lines))
        project.write(APP_CASES, [case("a", checks=[{"contains": wanted}])])
        origin = server.url.removesuffix("/v1")
        app.declare(upstream={"openai": server.url, "anthropic": origin, "gemini": origin})
        return app

    return write


@pytest.mark.parametrize(
    ("path", "reason"),
    [(GEMINI, "CONTINUATION"), (MESSAGES, "compaction"), (MESSAGES, "schema_enforcement_failed")],
)
def test_an_ending_that_the_application_acts_on_is_recorded(write, project, server, path, reason):
    def bot(call):
        return Response(ending_in(path, "stop" if "more" in call.body else reason))

    server.answer = bot
    first, second = (f"post({path!r}, {BODIES[path] | each})" for each in ({}, {"more": 1}))
    write(reason, f"return json.dumps([{first}, {second}])").accept()
    replays(project.clone("ci"))


def test_a_malformed_call_fails_the_case_and_is_no_error(write, server):
    server.answer = Response({"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]})
    app = write("shipped", f"return post({GEMINI!r}, {BODIES[GEMINI]})['candidates'][0]['content']")
    report = app.check()
    assert (report.code, report.case("a")["outcome"]) == (1, "fail")


def test_a_large_batch_of_embeddings_is_asked_for_and_stored_in_base64(write, project, server):
    chance = random.Random(1)
    numbers = struct.pack("<3072f", *(chance.random() for _ in range(3072)))
    # Twelve numbers that happen to be spelt like one of Google's keys.
    vector = "AAA+AIza" + "Q7mPw2Lr" * 7 + base64.b64encode(numbers).decode()
    server.answer = Response({"data": [{"embedding": vector}] * 600})
    body = {"model": "bot", "input": ["a"] * 600, "encoding_format": "base64"}
    app = write(
        "600 AAA+AIza",
        f"data = post('/v1/embeddings', {body})['data']",
        "return f\"{len(data)} {data[0]['embedding'][:8]}\"",
    )
    assert app.check().code == 0
    assert [call.body for call in server.calls] == [body]
    app.accept()
    assert len(project.read(APP_RECORDINGS)) < 1.1 * 600 * len(vector)
    replays(project.clone("ci"))


def test_a_thread_is_written_out_for_the_provider(write, project, server):
    server.answer = Response(ending_in(MESSAGES, "end_turn"))
    body = BODIES[MESSAGES]
    app = write(
        "It is",
        f"said = post({MESSAGES!r}, {body | {'system': 'Help.', 'thread': {'type': 'create'}}})",
        "for _ in range(2):",
        "    earlier = {'previous_message_id': said['id']}",
        "    more = {'thread': {'type': 'continue', **earlier}, 'diagnostics': earlier}",
        f"    said = post({MESSAGES!r}, {body} | more)",
        "return said['content'][0]['text']",
    )
    assert app.check().code == 0
    last = server.calls[-1].body
    assert [each["role"] for each in last["messages"]] == ["user", "assistant"] * 2 + ["user"]
    assert last["system"] == "Help." and "msg_" not in json.dumps(last)
    app.accept()
    replays(project.clone("ci"))


def stream(*deltas, end="stop"):
    choices = [{"index": 0, "delta": {"role": "assistant", **each}} for each in deltas]
    choices.append({"index": 0, "delta": {}, "finish_reason": end})
    events = [{"choices": [each]} for each in choices]
    events.append({"choices": [], "usage": {"prompt_tokens": 7, "completion_tokens": 2}})
    text = "".join(f"data: {json.dumps(each)}\r\n\r\n" for each in events)
    text += "data: [DONE]\n\n" if end else ""
    return Response(f": waiting\n\n{text}".encode(), headers=EVENTS)


def only_streams(call):
    if not call.body.get("stream"):
        return failure(400, "enable_thinking must be set to false for non-streaming calls")
    return stream({"content": "It is "}, {"content": "shipped."})


@pytest.mark.parametrize("refuses", [True, False])
def test_a_server_that_only_streams_is_recorded(write, project, server, refuses):
    whole = stream({"content": "It is "}, {"content": "shipped."})
    server.answer = only_streams if refuses else in_turn(stream({"content": "It"}, end=None), whole)
    write("It is shipped.", f"return post({CHAT!r}, {STREAMED})").accept()
    (step,) = replays(project.clone("ci")).case("a")["steps"]
    assert step["reply"] == "It is shipped."


def test_an_application_that_does_not_stream_is_not_helped(write, server):
    server.answer = only_streams
    assert write("shipped", f"return str(post({CHAT!r}, {BODIES[CHAT]}))").check().code != 0
    assert not any(call.body.get("stream") for call in server.calls)


@pytest.mark.parametrize("earlier_release", [False, True])
def test_an_mcp_token_is_sent_and_is_not_in_the_key(
    write, project, server, monkeypatch, earlier_release
):
    server.answer = Response({"output": [message("Done.")]})
    tools = "[{'type': 'mcp', 'authorization': os.environ['DESK']}]"
    app = write(
        "Done", f"return str(post({RESPONSES!r}, {BODIES[RESPONSES]} | {{'tools': {tools}}}))"
    )
    monkeypatch.setenv("DESK", "first")
    with monkeypatch.context() as earlier:
        if earlier_release:
            earlier.setattr(exchange, "without_tokens", dict)
        assert app.check().code == 0
        assert server.calls[0].body["tools"][0]["authorization"] == "first"
        app.accept()
    if earlier_release:
        as_an_earlier_release_wrote(project)
        project = project.save().clone("upgraded")
        replays(project)
        assert project.run("record", "--offline", "--allow-code").code == 0
        project.save()
    monkeypatch.setenv("DESK", "second")
    replays(project.clone("ci"))
    assert not server.calls
