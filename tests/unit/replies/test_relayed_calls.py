"""An application's own requests, in a provider's native form, meet the same rules."""

import json
from contextlib import closing
from queue import SimpleQueue

import pytest

from promptreg.replies.live.access import Route
from promptreg.replies.live.client import Client
from promptreg.replies.live.gateways import Additions
from promptreg.replies.reply import Reply
from promptreg.replies.request import Relay, Request
from tests.support.provider_answers import (
    ANTHROPIC_NO_CREDIT,
    GEMINI_BAD_KEY,
    anthropic_error,
    azure_block,
    gemini_wait,
    openrouter_block,
)
from tests.support.server import Response, in_turn

KEY = "private" * 2
FINE = Response({"content": "fine"})


def relayed(server, additions=None, **fields):
    relay = Relay(
        "/messages",
        {"max_tokens": 5},
        (("anthropic-version", "2023-06-01"),),
        0,
        lambda payload, key: Reply(payload=json.dumps(payload)),
        lambda payload: None,
        key_header="x-api-key",
    )._replace(**fields)
    route = Route(server.url, "THE_KEY", KEY, additions=additions or Additions())
    request, answers = Request(server.url, "messages", {"model": "m"}, relay=relay), SimpleQueue()
    with closing(Client(timeout=20)) as client:
        client.start(request, route, answers.put)
        return answers.get()


def test_it_is_sent_as_written_and_no_secret_comes_back(server):
    server.answer = lambda call: Response(call.headers)
    answer = relayed(server, Additions((("cf-aig-authorization", "Bearer gateway-token"),)))
    (call,) = server.calls
    assert (call.path, call.body) == ("/v1/messages", {"max_tokens": 5})
    assert (call.headers["x-api-key"], call.headers.get("authorization")) == (KEY, None)
    assert call.headers["cf-aig-authorization"] == "Bearer gateway-token"
    assert "2023-06-01" in answer.reply.payload
    assert KEY not in answer.reply.payload and "gateway-token" not in answer.reply.payload


def test_a_get_keeps_its_own_query_beside_the_hosts(server):
    server.answer = FINE
    additions = Additions(query=(("api-version", "1"),))
    assert relayed(server, additions, path="/models?limit=2", method="GET").reply
    assert [(call.path, call.body) for call in server.calls] == [
        ("/v1/models?limit=2&api-version=1", None)
    ]


@pytest.mark.parametrize(
    "passing",
    [
        anthropic_error(529, "overloaded_error", "Overloaded"),
        anthropic_error(200, "overloaded_error", "Overloaded"),
        anthropic_error(429, "rate_limit_error", "Slow down", {"retry-after": "0.1"}),
        gemini_wait("0.1s"),
    ],
)
def test_a_passing_error_is_retried(server, passing):
    server.answer = in_turn(passing, FINE)
    assert json.loads(relayed(server).reply.payload) == FINE.body


@pytest.mark.parametrize(
    "answer",
    [GEMINI_BAD_KEY, ANTHROPIC_NO_CREDIT, anthropic_error(401, "authentication_error", "")],
)
def test_a_bad_key_or_an_empty_account_ends_the_run(server, answer):
    server.answer = answer
    assert relayed(server).ends_run


@pytest.mark.parametrize("block", [azure_block(), openrouter_block()])
def test_a_block_that_comes_as_an_error_concerns_that_call_alone(server, block):
    server.answer = block
    answer = relayed(server)
    assert (answer.reply.status, answer.ends_run, answer.gave_up) == (block.status, False, False)
    assert block.body["error"]["message"] in answer.reply.payload
