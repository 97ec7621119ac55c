"""The scheduler, with a client whose answers arrive in the order that each test chooses."""

import threading
from collections import defaultdict
from types import SimpleNamespace

import pytest

from promptreg.reasons import Code
from promptreg.replies.live.access import Route
from promptreg.replies.live.budget import Budget
from promptreg.replies.live.calls import CallResult
from promptreg.replies.live.inbox import Inbox
from promptreg.replies.live.run_cache import RunCache
from promptreg.replies.live.scheduler import CallOptions, Scheduler
from promptreg.replies.reply import NoReply, Reply
from promptreg.replies.request import Request


def request(text):
    return Request("openai", "chat", {"model": "m", "text": text})


class Client(Inbox):
    """Answers when the scheduler waits: the oldest call first, and those named `slow` last."""

    def __init__(self):
        super().__init__()
        self.sent, self.answered, self.running = [], [], []
        self.most_at_once = 0
        # Set whenever a call is sent, by its text.
        self.was_sent = defaultdict(threading.Event)

    def start(self, request, route, deliver):
        text = request.body["text"]
        self.sent.append(text)
        self.was_sent[text].set()
        self.running.append((text, deliver))
        self.most_at_once = max(self.most_at_once, len(self.running))

    def take(self, seconds):
        if self.running:
            self.answer_one()
        super().take(seconds)

    def answer_one(self):
        text, deliver = call = min(self.running, key=lambda each: each[0] == "slow")
        self.running.remove(call)
        self.answered.append(text)
        failed = CallResult(problem="401", ends_run=True)
        deliver(failed if text == "bad key" else CallResult(Reply(text.upper())))


@pytest.fixture
def client():
    return Client()


@pytest.fixture
def scheduler(client, tmp_path):
    def build(max_calls=100, concurrency=8, **options):
        access = SimpleNamespace(route=lambda endpoint: Route("http://127.0.0.1", ""))
        options = CallOptions(concurrency, 1, store=False, **options)
        cache = RunCache(tmp_path, access, 1)
        return Scheduler(options, access, Budget(max_calls), cache, client, lambda options: client)

    return build


async def in_turn(scheduler, *texts, foreseen=()):
    """The last reply's text, or the code of the first that could not be had.

    A function among the texts is done as a chore.
    """
    try:
        for text in texts:
            if callable(text):
                await scheduler.do(SimpleNamespace(run=text))
                continue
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


def until(event):
    """A chore that ends only after the event."""

    def wait():
        assert event.wait(30)

    return wait


def test_a_call_that_follows_a_chore_counts_among_the_first(scheduler, client):
    assert run(scheduler(max_calls=1), ["a"], [int, int, "b"]) == [Code.OVER_BUDGET] * 2
    assert client.sent == []


def test_a_request_from_another_thread_does_not_get_ahead_of_the_first_calls(scheduler, client):
    small, asked = scheduler(max_calls=1), threading.Event()
    client.post(lambda: (small.call(request("c")), asked.set()))
    assert run(small, ["a"], [until(asked), "b"]) == [Code.OVER_BUDGET] * 2
    assert client.sent == []


def test_a_chore_on_one_reply_holds_up_no_other_case(scheduler, client):
    checked = ["a", until(client.was_sent["c"]), "d"]
    assert run(scheduler(), checked, ["b", "c"]) == ["D", "C"]


def test_a_follow_up_keeps_its_room_in_the_budget_during_a_chore(scheduler):
    small, refused = scheduler(max_calls=3), threading.Event()

    async def greedy():
        code = await in_turn(small, "b", "again")
        refused.set()
        return code

    work = [in_turn(small, "a", until(refused), "verdict", foreseen=["stand-in"]), greedy()]
    assert small.run(work) == ["VERDICT", Code.OVER_BUDGET]


def test_cases_go_on_in_their_order_whichever_chore_ends_first(scheduler, client):
    third_began = threading.Event()  # which takes the place of the second
    run(scheduler(concurrency=2), [until(third_began), "a"], [int, "b"], [third_began.set, "c"])
    assert client.sent == ["a", "b", "c"]


def test_ctrl_c_keeps_the_answers_that_have_arrived_and_resumes_nothing(scheduler, client):
    def interrupt():
        while client.running:
            client.answer_one()
        raise KeyboardInterrupt

    stopped = scheduler()
    client.post(interrupt)
    with pytest.raises(KeyboardInterrupt):
        run(stopped, ["a", "later"], ["bad key"], ["b"])
    assert [answer.reply.text for answer in stopped.answers.values()] == ["A", "B"]
    assert client.sent == ["a", "bad key", "b"]
