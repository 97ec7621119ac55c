"""How many calls are made at once, against servers that can take more or fewer."""

import socketserver
import threading
import time

import pytest

from tests.support.cases import many
from tests.support.server import Server, failure, shop_bot


class Crowd:
    """Answers after `seconds(how many it has)`, or with `refusal` once it has `limit`."""

    def __init__(self, seconds, limit=1000, refusal=None):
        self.seconds, self.limit, self.refusal = seconds, limit, refusal
        self.inside, self.sizes = [], []
        self.lock = threading.Lock()

    def __call__(self, call):
        with self.lock:
            if len(self.inside) >= self.limit:
                return self.refusal
            self.inside.append(call)
            self.sizes.append(len(self.inside))
        time.sleep(self.seconds(len(self.inside)))
        with self.lock:
            self.inside.remove(call)
        return shop_bot(call)


class OneAtATime(Server):
    """Accepts no connection while it works on a request."""

    request_queue_size = 1
    process_request = socketserver.BaseServer.process_request


def passes(report, count):
    return (report.code, report["errors"], report["summary"]["passed"]) == (0, [], count)


def test_64_calls_are_made_at_once(project, server):
    together = threading.Barrier(64, timeout=20)
    server.answer = crowd = Crowd(lambda size: together.wait() * 0)
    assert passes(project.set_up(server, many(128)).check(), 128)
    assert max(crowd.sizes) == 64


def test_a_burst_of_429s_halves_the_level_once(project, server):
    together, half_are_in = threading.Barrier(64, timeout=20), threading.Event()

    def seconds(size):
        """Waits for half of the calls, and then long enough for any that should not come."""
        if size >= 32:
            half_are_in.set()
        half_are_in.wait(20)
        return 1

    crowd = Crowd(seconds)

    def limited_once(call):
        if len(server.calls) > 64:
            return crowd(call)
        together.wait()
        return failure(429)

    server.answer = limited_once
    assert passes(project.set_up(server, many(64)).check(), 64)
    assert crowd.sizes[:32] == list(range(1, 33)) and max(crowd.sizes) <= 40


@pytest.mark.parametrize("refusal", [failure(429), failure(503), lambda handler: None])
def test_a_server_that_turns_away_all_but_two_gets_every_call(project, server, refusal):
    server.answer = Crowd(lambda size: 0.05, 2, refusal)
    assert passes(project.set_up(server, many(64), timeout=4).check(), 64)
    assert len(server.calls) < 64 * 4


def test_a_call_does_not_time_out_in_the_queue_of_a_server_that_answers(project, server):
    model = threading.Lock()

    def in_turn(call):
        with model:
            time.sleep(0.25)
        return shop_bot(call)

    server.answer = in_turn
    assert passes(project.set_up(server, many(24), timeout=4).check(), 24)
    assert len(server.calls) == 24


@pytest.mark.parametrize("timeout", [4, 60])
def test_a_server_with_a_small_backlog_needs_no_setting(project, timeout):
    def slowly(call):
        time.sleep(0.05)
        answer = failure(200)
        answer.body = {"choices": [{"message": {"content": shop_bot(call)}}]}
        answer.headers["connection"] = "close"
        return answer

    with OneAtATime(slowly) as server:
        assert passes(project.set_up(server, many(64), timeout=timeout).check(), 64)


def test_a_server_that_is_swamped_into_silence_is_asked_for_less(project, server):
    server.answer = lambda call: (
        shop_bot(call) if len(server.calls) > 20 else lambda handler: server.stopping.wait()
    )
    assert passes(project.set_up(server, many(20), timeout=4).check(), 20)


def test_a_silent_server_ends_the_run_with_one_message(project, server):
    server.answer = lambda call: lambda handler: server.stopping.wait()
    report = project.set_up(server, many(200), timeout=1).check()
    assert (report.code, len(report["errors"]), report["summary"]["calls"]) == (3, 1, 64)


def test_a_call_that_is_never_answered_fails_alone(project, server):
    server.answer = lambda call: (
        (lambda handler: server.stopping.wait()) if call.user == "t0" else shop_bot(call)
    )
    report = project.set_up(server, many(10), timeout=3).check()
    assert (report.code, report["summary"]["passed"], len(server.calls)) == (3, 9, 11)


def test_a_bad_key_or_a_dead_server_ends_the_run_with_one_message(project):
    with Server(failure(401)) as server:
        refused = project.set_up(server, many(200)).check()
    for report in (refused, project.check()):
        assert (report.code, len(report["errors"]), report["summary"]["calls"]) == (3, 1, 64)


def test_max_cost_counts_the_calls_under_way(project, server):
    prices = {"bot": {"input": 0, "output": 10_000}}  # a dollar for each reply
    project.set_up(server, many(64), prices=prices, max_cost=3)
    project.write("prompt/v1/model.yaml", {"max_tokens": 100})
    report = project.check()
    assert (report.code, report["summary"]["cost_usd"], len(server.calls)) == (3, 3, 3)


def test_a_low_limit_on_open_files_is_raised(project, server):
    together = threading.Barrier(256, timeout=20)
    server.answer = Crowd(lambda size: together.wait() * 0)
    project.set_up(server, many(256), concurrency=256)
    assert project.sh("ulimit -Sn 256 && promptreg check").says("256/256")
    assert len(server.calls) == 256
