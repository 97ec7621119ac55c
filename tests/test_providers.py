"""Keys, retries, deadlines and budgets, through the openai SDK and a real HTTP server."""

import itertools
import json
import os
import random
import threading
import time

import pytest

from promptreg.replies.access import Access, host_variable
from promptreg.snapshot.repository import Repository
from promptreg.suite.providers import PROVIDERS
from tests.support.project import SYSTEM, case
from tests.support.server import Response, Server, chat, failure, in_turn, shop_bot

KEY = "sk-" + "private" * 3
OPENAI = {
    "OPENAI_API_KEY": KEY,
    "OPENAI_ORG_ID": "private",
    "OPENAI_CUSTOM_HEADERS": "X-Own: private",
}


def many(count, **fields):
    return [case(f"t{number}", **fields) for number in range(count)]


def test_a_committed_base_url_gets_only_its_own_key(shop, server):
    os.environ |= OPENAI | {"OPENAI_PROJECT_ID": "private", "OPENAI_ADMIN_KEY": "private"}
    shop.check()
    assert all(
        "private" not in json.dumps(c.headers) and "authorization" not in c.headers
        for c in server.take()
    )
    os.environ["PROMPTREG_KEY_127_0_0_1"] = "own"
    shop.write(SYSTEM, "New.")
    shop.check()
    assert {call.headers["authorization"] for call in server.calls} == {"Bearer own"}


def test_no_two_hosts_share_a_variable():
    assert host_variable("https://My-Host.example:8/v1") == "PROMPTREG_KEY_MY__HOST_EXAMPLE"
    hosts = [
        "".join(each) for size in range(1, 7) for each in itertools.product("a.-_", repeat=size)
    ]
    names = [name for host in hosts if (name := host_variable(f"http://{host}/v1"))]
    assert len(names) == len(set(names)) > 20


def test_named_providers_have_their_own_host_and_key(project):
    os.environ |= {each.key_variable: name for name, each in PROVIDERS.items() if each.key_variable}
    os.environ["OPENAI_BASE_URL"] = "http://127.0.0.1:1/v1"
    access = Access(Repository(project.path), "")
    for name in PROVIDERS.keys() - {"openai", "azure", "ollama"}:
        route = access.route(name)
        assert (route.key, route.url, route.is_openai) == (name, PROVIDERS[name].url, False)
    assert access.route("ollama").key == ""
    assert "AZURE_OPENAI_ENDPOINT" in access.route("azure").problem


def test_azure(shop, server):
    os.environ |= OPENAI | {
        "AZURE_OPENAI_ENDPOINT": server.url.removesuffix("v1"),
        "AZURE_OPENAI_API_KEY": "az",
    }
    shop.write("prompt/model.yaml", {"model": "deployment", "provider": "azure"})
    assert shop.check().code == 0
    call = server.calls[0]
    assert call.path == "/openai/v1/chat/completions"
    assert call.headers["authorization"] == "Bearer az"
    assert "private" not in json.dumps(call.headers)


def test_env_file_is_read_only_while_untracked(shop, server):
    shop.write("prompt/model.yaml", {"model": "bot"})
    shop.write(".env", f"OPENAI_BASE_URL={server.url}\nOPENAI_API_KEY=from-file\n")
    assert shop.check().code == 0
    assert server.take()[0].headers["authorization"] == "Bearer from-file"
    report = shop.save().check()
    assert report.code == 3
    assert "git tracks it" in report["errors"][0]
    assert not server.calls


def test_bad_key_stops_the_run_with_one_message_and_is_never_printed(project, server):
    os.environ["PROMPTREG_KEY_127_0_0_1"] = KEY
    server.answer = failure(401, f"Incorrect key {KEY}")
    ran = project.set_up(server, many(30), concurrency=2).run("check")
    assert ran.code == 3
    assert ran.output.count("401") == 1
    assert KEY not in ran.output
    assert ran.says("0 passed, 30 errors of 30")
    assert len(server.calls) <= 2


def test_dead_server_is_one_message(project):
    with Server() as gone:
        project.set_up(gone, many(30))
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
    report = project.set_up(server, many(100), timeout=0.5).check()
    assert report.code == 3
    assert report["errors"] == [f"{server.url[7:-3]} gave no reply within 0.5 s (`timeout`)"]
    assert len(server.calls) < 20


def test_no_key_follows_a_redirect(shop, server):
    os.environ["PROMPTREG_KEY_127_0_0_1"] = KEY
    with Server() as other:
        server.answer = Response(b"", 307, {"location": f"{other.url}/chat/completions"})
        assert "redirects" in shop.check()["errors"][0]
        assert not other.calls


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
        chat(None),
        chat(""),
        chat("<think>only</think>"),
        chat(7),
        chat("t0", "content_filter"),
        chat("t0", "error"),
        chat("t0" * 4_200_000),
    ],
)
def test_a_malformed_reply_is_an_error_and_is_not_stored(project, server, answer):
    server.answer = answer
    project.set_up(server, many(1, checks=[{"not_contains": "x"}]), timeout=2)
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


def priced(project, server, count, **config):
    os.environ["OPENAI_BASE_URL"] = server.url
    project.set_up(server, many(count), **config).write(
        "prompt/model.yaml", {"model": "gpt-4o-mini"}
    )
    return project


def test_tokens_and_cost_are_reported(project, server):
    summary = priced(project, server, 2).check()["summary"]
    assert summary["input_tokens"] == 2000
    assert summary["output_tokens"] == 200
    assert summary["cost_usd"] == pytest.approx(2 * (1000 * 0.15 + 100 * 0.6) / 1e6)


def test_unknown_price_is_unknown_and_cannot_be_capped(shop, server):
    assert "price of bot is unknown" in shop.check("--max-cost", 5)["errors"][0]
    assert not server.calls
    assert shop.run("check", "--dry-run").says("estimated cost unknown")
    assert shop.check()["summary"]["cost_usd"] is None
    shop.write_all(
        {SYSTEM: "New.", "promptreg.yaml": {"prices": {"bot": {"input": 1, "output": 10}}}}
    )
    assert shop.check("--max-cost", 5)["summary"]["cost_usd"] == pytest.approx(0.006)


def test_dry_run_counts_the_judge_and_makes_no_call(project, server):
    priced(project, server, 0, judge={"model": "gpt-4o"})
    project.write("tests/fixtures/cases.yaml", many(3, checks=[{"rubric": "Kind."}]))
    report = project.check("--dry-run")
    assert report.code == 0
    assert report["plan"]["calls"] == 6
    assert 0 < report["plan"]["least_cost"] < report["plan"]["most_cost"]
    assert (
        project.check("--max-calls", 5).code
        == project.check("--dry-run", "--max-calls", 5).code
        == 3
    )
    assert not server.calls


def test_limits_refuse_before_the_first_call(project, server):
    priced(project, server, 5, max_calls=4)
    assert "needs 5 calls" in project.check()["errors"][0]
    assert "needs at least" in project.check("--max-calls", 9, "--max-cost", "1e-9")["errors"][0]
    assert not server.calls


def test_limits_stop_a_run_that_reaches_them(project, server):
    report = priced(project, server, 10, concurrency=1, max_cost=0.0005).check()
    assert report.code == 3
    assert len(server.take()) == 3
    assert report["summary"]["passed"] == 3
    project.write_all({SYSTEM: "IGNORE t0", "promptreg.yaml": {"max_calls": 11}})
    assert project.check().case("t0")["outcome"] == "error"
    assert len(server.calls) == 10


def test_progress_is_shown_on_a_terminal(shop):
    ran = shop.sh("""python -c 'import pty; pty.spawn(["promptreg", "check"])'""")
    assert "promptreg: 0 of 3 calls" in ran.output
    assert "\x1b[32m" in ran.output
