"""A hook does not hold a commit for a provider that answers no call."""

import asyncio
import threading

import pytest

from tests.support.cases import many
from tests.support.server import failure, in_turn, shop_bot


@pytest.fixture
def hook(project, server, monkeypatch):
    def run(count, **config):
        project.set_up(server, many(count), **config).git("add", "-A")
        monkeypatch.setenv("GIT_INDEX_FILE", ".git/index")
        monkeypatch.setenv("GIT_EXEC_PATH", project.git("--exec-path"))
        return project.json("hook")

    return run


@pytest.fixture
def waits(monkeypatch):
    """The client's sleeps, which pass at once. Its clock moves by nothing else."""
    slept, sleep = [], asyncio.sleep

    async def skip(seconds, *result):
        slept.append(seconds)
        return await sleep(0, *result)

    monkeypatch.setattr(asyncio, "sleep", skip)
    monkeypatch.setattr(asyncio.BaseEventLoop, "time", lambda loop: sum(slept))
    return slept


@pytest.mark.parametrize("status", [429, 500, 503])
@pytest.mark.parametrize("seconds", [0, 3])
def test_it_gives_up_on_a_provider_that_fails_every_call(hook, server, waits, status, seconds):
    server.answer = lambda call: waits.append(seconds) or failure(status)
    report = hook(30, concurrency=1)
    assert (report.code, len(report["errors"])) == (3, 1) and sum(waits) < 17
    assert {call.user for call in server.calls} == {"t0"}
    assert "commit again" in report["advice"][-2] and "promptreg.defer" in report["advice"][-1]


def test_calls_that_wait_for_their_turn_give_up_with_it(hook, server, waits):
    server.answer = failure(503)
    assert hook(100).code == 3 and len(server.calls) < 3 * 64


def test_it_still_waits_as_long_as_the_provider_asks(hook, server, waits):
    server.answer = in_turn(failure(429, headers={"retry-after": 60}), failure(503), "t0")
    assert hook(1).code == 0


def test_it_is_patient_with_a_provider_that_has_answered(hook, server, waits):
    server.answer = in_turn("t0", *[failure(503)] * 8, "t1")
    assert hook(2, concurrency=1).code == 0


def test_it_is_patient_while_the_provider_works_on_an_earlier_call(hook, server, waits):
    turned_away = threading.Event()

    def one_at_a_time(call):
        if call.user == "t0":
            turned_away.wait(20)
        elif not turned_away.is_set() and sum(waits) < 25:
            return failure(503)
        turned_away.set()
        return shop_bot(call)

    server.answer = one_at_a_time
    assert hook(2).code == 0


def test_a_silent_provider_gets_one_timeout(hook, server):
    server.answer = lambda call: lambda handler: server.stopping.wait()
    report = hook(10, timeout=2, concurrency=4)
    assert (report.code, len(report["errors"])) == (3, 1)
    assert len(server.calls) == len({call.user for call in server.calls}) <= 4
