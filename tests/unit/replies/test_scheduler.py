"""The scheduler, with a client whose answers arrive in the order that each test chooses."""

from types import SimpleNamespace

import pytest

from promptreg.reasons import Code
from promptreg.replies.live.access import Route
from promptreg.replies.live.budget import Budget
from promptreg.replies.live.calls import Answer
from promptreg.replies.live.scheduler import CallOptions, Scheduler
from promptreg.replies.reply import NoReply, Reply
from promptreg.replies.request import Request


def request(text):
    return Request("openai", "chat", {"model": "m", "text": text})


class Client:
    """Answers the oldest call first, but those named `slow` only when no other is left."""

    def __init__(self):
        self.arrivals = self
        self.sent, self.answered, self.running = [], [], []
        self.most_at_once = 0

    def start(self, request, route):
        self.sent.append(request.body["text"])
        self.running.append(request)
        self.most_at_once = max(self.most_at_once, len(self.running))

    def get(self):
        request = min(self.running, key=lambda each: each.body["text"] == "slow")
        self.running.remove(request)
        text = request.body["text"]
        self.answered.append(text)
        if text == "bad key":
            return request, Answer(problem="401", ends_run=True)
        return request, Answer(Reply(text.upper()))


@pytest.fixture
def client():
    return Client()


@pytest.fixture
def scheduler(client, tmp_path):
    def build(max_calls=100, concurrency=8, **options):
        access = SimpleNamespace(route=lambda endpoint: Route("http://127.0.0.1", ""))
        options = CallOptions(concurrency, 1, store=False, **options)
        built = Scheduler(access, tmp_path, Budget(max_calls), options)
        built._client = client
        return built

    return build


async def in_turn(scheduler, *texts, foreseen=()):
    """The last reply's text, or the code of the first that could not be had."""
    try:
        for text in texts:
            reply = await scheduler.call(request(text), map(request, foreseen))
            foreseen = ()
    except NoReply as error:
        return error.code
    return reply.text


def run(scheduler, *conversations):
    return scheduler.run(in_turn(scheduler, *texts) for texts in conversations)


def test_a_request_is_sent_once_however_many_ask(scheduler, client):
    assert run(scheduler(), ["a"], ["a"], ["b", "a"]) == ["A", "A", "A"]
    assert client.sent == ["a", "b"]


def test_a_slow_reply_holds_up_no_other_case(scheduler, client):
    run(scheduler(), ["slow"], ["a", "b", "c"])
    assert client.answered == ["a", "b", "c", "slow"]


def test_no_more_run_at_once_than_allowed(scheduler, client):
    run(scheduler(concurrency=2), *"abcde")
    assert client.most_at_once == 2


def test_a_run_that_is_too_large_makes_no_call(scheduler, client):
    small = scheduler(max_calls=2)
    assert run(small, *"abc") == [Code.OVER_BUDGET] * 3
    assert run(small, "d") == [Code.OVER_BUDGET]
    assert client.sent == []


def test_foreseen_calls_count_before_the_first_is_made(scheduler, client):
    small = scheduler(max_calls=1)
    assert small.run([in_turn(small, "a", foreseen=["verdict"])]) == [Code.OVER_BUDGET]
    assert client.sent == []


def test_a_later_refusal_cancels_neither_admitted_calls_nor_their_follow_ups(scheduler):
    small = scheduler(max_calls=3, concurrency=1)
    work = [in_turn(small, "a", "again"), in_turn(small, "b", "verdict", foreseen=["stand-in"])]
    assert small.run(work) == [Code.OVER_BUDGET, "VERDICT"]


def test_a_fault_that_every_call_would_meet_ends_the_run(scheduler, client):
    assert run(scheduler(concurrency=1), ["bad key"], ["a"]) == [Code.CALL_FAILED] * 2
    assert client.sent == ["bad key"]


@pytest.mark.parametrize("mode", ["offline", "dry_run"])
def test_nothing_is_sent_offline_or_in_a_dry_run(scheduler, client, mode):
    assert run(scheduler(**{mode: True}), "a") == [Code.OFFLINE]
    assert client.sent == []


def test_a_dry_run_notes_each_call_with_its_follow_ups(scheduler):
    dry = scheduler(dry_run=True)
    dry.run([in_turn(dry, "a", foreseen=["verdict"])])
    assert [each.body["text"] for each in dry.planned.values()] == ["a", "verdict"]
