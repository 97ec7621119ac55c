"""Retries, deadlines and concurrency, through the openai SDK and a real HTTP server."""

import random
import threading
import time

import pytest

from tests.support.cases import many
from tests.support.project import SYSTEM
from tests.support.server import Response, Server, chat, failure, in_turn, shop_bot


def test_dead_server_is_one_message(project):
    with Server() as gone:
        project.set_up(gone, many(30), concurrency=8)
    report = project.check()
    assert report.code == 3
    assert len(report["errors"]) == 1
    assert "cannot connect" in report["errors"][0]
    assert report["summary"]["calls"] <= 8


@pytest.mark.parametrize(
    "answer",
    [
        failure(400),
        failure(404),
        failure(429, code="insufficient_quota"),
        failure(429, headers={"retry-after": "300"}),
    ],
)
def test_what_cannot_succeed_is_not_retried(project, server, answer):
    server.answer = answer
    assert project.set_up(server, many(1)).check().code == 3
    assert len(server.calls) == 1


def test_rejected_max_tokens_names_its_replacement(shop, server):
    server.answer = failure(400, "Unsupported parameter", param="max_tokens")
    shop.write("prompt/v1/model.yaml", {"max_tokens": 5})
    assert "`max_completion_tokens`" in shop.check()["errors"][0]
    assert all(call.body["max_tokens"] == 5 for call in server.calls)


@pytest.mark.parametrize(
    "headers", [{"retry-after": "1"}, {"retry-after-ms": "1000", "retry-after": "500"}]
)
def test_retry_after_is_honoured(project, server, headers):
    first = []

    def limited(call):
        first.append(time.monotonic())
        return shop_bot(call) if first[-1] - first[0] >= 0.99 else failure(429, headers=headers)

    server.answer = limited
    assert project.set_up(server, many(1)).check().code == 0
    assert len(server.calls) == 2


def test_a_run_finishes_right_when_three_in_ten_requests_fail(project, server):
    attempts = {}

    def unreliable(call):
        rng = attempts.setdefault(call.user, random.Random(call.user))
        return failure(rng.choice([429, 500])) if rng.random() < 0.3 else shop_bot(call)

    server.answer = unreliable
    project.set_up(server, many(60, severity="low"), concurrency=30).write(SYSTEM, "IGNORE t7")
    summary = project.check()["summary"]
    assert summary["passed"] == 59
    assert summary["failed"] == 1
    assert summary["errors"] == 0
    assert len(server.calls) > 70


def test_dropped_connection_is_retried(project, server):
    def cut_short(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n{")

    server.answer = in_turn(lambda handler: None, cut_short, "t0")
    assert project.set_up(server, many(1)).check().code == 0
    assert len(server.calls) == 3


@pytest.mark.parametrize("trickles", [False, True])
def test_the_deadline_covers_the_whole_call_and_ends_the_run(project, server, trickles):
    def slow(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\ncontent-length: 9999\r\n\r\n" * trickles)
        while not server.stopping.wait(0.05):
            handler.wfile.write(b" " * trickles)

    server.answer = lambda call: slow
    report = project.set_up(server, many(100), timeout=0.5, concurrency=8).check()
    assert report.code == 3
    assert report["errors"] == [f"{server.url[7:-3]} gave no reply within 0.5 s (`timeout`)"]
    assert len(server.calls) < 20


@pytest.mark.parametrize(
    "answer",
    [
        Response(b"<html>Log in</html>", headers={"content-type": "text/html"}),
        Response(b'{"choices": ['),
        Response(b"\xff\xfe\xfd"),
        Response(b"[" * 100_000),
        Response(b"not gzip", headers={"content-encoding": "gzip"}),
        Response([]),
        Response({"error": {"message": "overloaded"}}),
        Response({"choices": []}),
        Response([{"error": {"message": "as a list"}}], 400),
        Response({"choices": [{"finish_reason": "stop"}]}),
        Response({"choices": [{"message": None}]}),
        Response({"choices": [{"message": {}}]}),
        chat(7),
        chat("t0", "error"),
        chat("t0" * 4_200_000),
    ],
)
@pytest.mark.usefixtures("quick_retries")
def test_a_malformed_reply_is_an_error_and_is_not_stored(project, server, answer):
    server.answer = answer
    project.set_up(server, many(1, checks=[{"not_contains": "x"}]))
    assert project.check().code == 3
    server.answer = chat([{"type": "text", "text": "fine"}])
    assert project.check().case("t0")["reply"] == "fine"


def test_calls_overlap_up_to_the_limit(project, server):
    together = threading.Barrier(4, timeout=20)
    server.answer = lambda call: together.wait() * "" or shop_bot(call)
    assert project.set_up(server, many(8)).check("--concurrency", 4).code == 0
    server.take()
    server.answer = failure(401)
    project.write(SYSTEM, "New.")
    assert project.check("--concurrency", 1).code == 3
    assert len(server.calls) == 1
