"""Waits, passing errors, spent accounts and token counts, as providers really send them."""

import asyncio

import pytest

from tests.support.cases import many
from tests.support.provider_answers import (
    ANTHROPIC_NO_CREDIT,
    GEMINI_BAD_KEY,
    choice,
    gemini_wait,
    in_a_list,
    inside_200,
    message,
    responses,
)
from tests.support.server import Response, chat, failure, in_turn, shop_bot
from tests.support.tables import row, table


@pytest.fixture
def waits(monkeypatch):
    """The client's sleeps, which pass at once while its clock moves on by their length."""
    slept = []
    sleep, time = asyncio.sleep, asyncio.BaseEventLoop.time

    async def skip(seconds, *result):
        if seconds:
            slept.append(seconds)
        return await sleep(0, *result)

    monkeypatch.setattr(asyncio, "sleep", skip)
    monkeypatch.setattr(asyncio.BaseEventLoop, "time", lambda loop: time(loop) + sum(slept))
    return slept


def rate_limit(seconds):
    return failure(429, headers={"retry-after": seconds})


@table(
    row("a minute", answer=rate_limit(60), seconds=60),
    row("two minutes", answer=rate_limit(120), seconds=120),
    row("of a 503", answer=failure(503, headers={"retry-after": 59}), seconds=59),
    row("Gemini's", answer=gemini_wait("39s"), seconds=39),
    row("Gemini's in a list", answer=in_a_list(gemini_wait("45.8s")), seconds=45.8),
    row("in the message", answer=failure(429, "Please retry after 45 seconds."), seconds=45),
)
def test_a_wait_is_obeyed_and_shown(project, server, waits, answer, seconds):
    server.answer = in_turn(answer, "t0")
    ran = project.set_up(server, many(1)).run("check")
    assert (ran.code, waits, len(server.calls)) == (0, [seconds], 2)
    assert ran.says(f"waiting {seconds:.0f} s, as {server.url[7:-3]} asks")
    assert "waiting" not in ran.stdout


def test_the_model_has_its_time_after_a_wait(project, server, waits):
    def slow(call):
        waits.append(50)
        return shop_bot(call)

    answers = iter((lambda call: rate_limit(59), slow))
    server.answer = lambda call: next(answers)(call)
    assert project.set_up(server, many(1)).check().code == 0


@pytest.mark.parametrize("answer", [rate_limit(121), rate_limit("inf"), gemini_wait("3600s")])
def test_a_longer_wait_gives_up_at_once(project, server, waits, answer):
    server.answer = answer
    report = project.set_up(server, many(1)).check()
    assert (report.code, waits, len(server.calls)) == (3, [], 1)
    assert "it asks to wait" in report["errors"][0]


@pytest.mark.parametrize("answer", [rate_limit("nan"), rate_limit(-5), gemini_wait({"a": 1})])
def test_a_wait_that_makes_no_sense_gets_the_usual_backoff(project, server, waits, answer):
    server.answer = in_turn(answer, "t0")
    assert project.set_up(server, many(1)).check().code == 0
    assert 0 < sum(waits) < 1


def test_a_limit_that_never_lifts_ends_the_run(project, server, waits):
    server.answer = rate_limit(60)
    report = project.set_up(server, many(30), concurrency=1).check()
    assert (report.code, len(report["errors"]), sum(waits)) == (3, 1, 240)


def test_a_limit_that_each_call_meets_in_turn_does_not(project, server, waits):
    server.answer = lambda call: rate_limit(60) if len(server.calls) % 2 else shop_bot(call)
    assert project.set_up(server, many(8), concurrency=1).check().code == 0


@pytest.mark.parametrize(
    "answer",
    [
        *map(inside_200, (408, 429, "429", 502, "server_error", "rate_limit_exceeded")),
        in_a_list(inside_200(503)),
        choice(message={"content": "t"}, finish_reason="error", error={"code": 502}),
    ],
)
def test_a_passing_error_inside_a_200_is_retried(project, server, waits, answer):
    server.answer = in_turn(answer, "t0")
    assert project.set_up(server, many(1)).check().code == 0
    assert len(server.calls) == 2


def test_a_failed_response_is_retried_and_never_stored(project, server, waits):
    server.answer = responses(message("t0"), status="failed", error={"code": "server_error"})
    project.set_up(server, many(1)).write("prompt/v1/model.yaml", "api: responses")
    assert (project.check().code, len(server.take())) == (3, 9)
    server.answer = responses(message("t0"), error=None)
    assert (project.check().code, len(server.calls)) == (0, 1)


@pytest.mark.parametrize("answer", [inside_200(400), inside_200("invalid_prompt"), failure(400)])
def test_a_final_error_concerns_its_case_alone(project, server, answer):
    server.answer = lambda call: answer if call.user == "t0" else shop_bot(call)
    report = project.set_up(server, many(3), concurrency=1).check()
    assert (report["summary"]["passed"], len(server.calls)) == (2, 3)


@table(
    row("Gemini's key", answer=GEMINI_BAD_KEY, says="PROMPTREG_KEY_127_0_0_1"),
    row("in a list", answer=in_a_list(GEMINI_BAD_KEY), says="PROMPTREG_KEY_127_0_0_1"),
    row("by its words", answer=failure(400, "Please pass a valid API key"), says="PROMPTREG_KEY"),
    row("xAI's key", answer=Response({"error": "Incorrect API key."}, 400), says="PROMPTREG_KEY"),
    row("Anthropic's credit", answer=ANTHROPIC_NO_CREDIT, says="credit balance"),
    row("a plain 403", answer=failure(403), says="PROMPTREG_KEY"),
    row("a 401 inside a 200", answer=inside_200(401), says="PROMPTREG_KEY"),
    row("a 402 inside a 200", answer=inside_200(402), says="402"),
)
def test_a_bad_key_or_an_empty_account_stops_the_run(project, server, answer, says):
    server.answer = answer
    report = project.set_up(server, many(30), concurrency=2).check()
    (error,) = report["errors"]
    assert report.code == 3 and says in error
    assert len(server.calls) <= 2


def costing(**usage):
    return Response(chat("t0 t1 t2 t3 t4 t5").body | {"usage": usage})


@table(
    row("beside the output", counts={"completion_tokens": 10, "total_tokens": 1010}, output=910),
    row("inside the output", counts={"completion_tokens": 910, "total_tokens": 1010}, output=910),
    row("only in the total", counts={"completion_tokens": None, "total_tokens": 1010}, output=910),
    row("no total", counts={"completion_tokens": 10}, output=10),
    row("too low a total", counts={"completion_tokens": 10, "total_tokens": 0}, output=10),
)
def test_thinking_tokens_count_once(project, server, counts, output):
    details = {"reasoning_tokens": 900}
    server.answer = costing(prompt_tokens=100, completion_tokens_details=details, **counts)
    summary = project.set_up(server, many(1)).check()["summary"]
    assert (summary["input_tokens"], summary["output_tokens"]) == (100, output)


def test_thinking_tokens_are_held_to_max_cost(project, server):
    server.answer = costing(prompt_tokens=0, completion_tokens=1000, total_tokens=101_000)
    prices = {"bot": {"input": 0, "output": 10}}
    report = project.set_up(server, many(6), prices=prices, max_cost=2, concurrency=1).check()
    assert (report.code, len(server.calls)) == (3, 2)
    assert "`max_cost`" in report["errors"][0]


def test_a_request_over_the_whole_rate_limit_is_not_sent_again(project, server, waits):
    said = "Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 36278."
    server.answer = failure(429, said, code="rate_limit_exceeded")
    ran = project.set_up(server, many(1)).run("check")
    assert (ran.code, waits, len(server.calls)) == (3, [], 1)
    assert ran.says("Request too large")


def test_a_reply_that_an_overloaded_server_broke_off_is_asked_for_again(project, server, waits):
    server.answer = in_turn(chat("t", "insufficient_system_resource"), "t0")
    ran = project.set_up(server, many(1)).run("check")
    assert (ran.code, len(server.calls)) == (0, 2)
