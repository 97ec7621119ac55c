"""Runs that share a cache pay once for a request, and never hold each other up for long."""

import json
import os
import signal
import subprocess
import sys
import threading
from collections import Counter
from contextlib import ExitStack

import pytest

from tests.support.cases import many
from tests.support.project import CASES, RECORDINGS, Project, case
from tests.support.server import failure, shop_bot

PATIENCE = 120
SHARED = ["refunds", "shipping", "returns"]


class Provider:
    """Holds back its answer to the first call about each shared topic."""

    def __init__(self, server):
        self.first_answer = shop_bot
        self.may_answer = threading.Event()
        self.asked = Counter()
        self._changed = threading.Condition()
        server.answer = self._answer

    def _answer(self, call):
        with self._changed:
            self.asked[call.user] += 1
            is_held = call.user in SHARED and self.asked[call.user] == 1
            self._changed.notify_all()
        if not is_held:
            return shop_bot(call)
        self.may_answer.wait(PATIENCE)
        return self.first_answer(call)

    def wait_for(self, *topics):
        with self._changed:
            assert self._changed.wait_for(lambda: all(map(self.asked.get, topics)), PATIENCE)


@pytest.fixture
def provider(shop, server):
    shop.write("promptreg.yaml", {"timeout": 600})
    shop.save()
    held = Provider(server)
    yield held
    held.may_answer.set()


@pytest.fixture
def start():
    with ExitStack() as stack:

        def run(project, *options):
            command = [sys.executable, "-m", "promptreg", "check", "--format", "json", *options]
            process = subprocess.Popen(command, cwd=project.path, stdout=subprocess.PIPE)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield run


@pytest.fixture
def first(shop, provider, start):
    """A run with a call under way for each shared topic."""
    process = start(shop)
    provider.wait_for(*SHARED)
    return process


@pytest.fixture
def start_waiter(first, provider, start):
    """Calls go out in order, so a run that asks about its last case has met the claims."""

    def run(project):
        project.write(CASES, [case(topic) for topic in [*SHARED, "own"]])
        process = start(project)
        provider.wait_for("own")
        return process

    return run


def report_of(process):
    return json.loads(process.communicate(timeout=PATIENCE)[0])


def code_of(process):
    process.communicate(timeout=PATIENCE)
    return process.returncode


def test_the_second_run_uses_the_replies_of_the_first(shop, provider, first, start_waiter):
    second = start_waiter(shop)
    provider.may_answer.set()
    assert code_of(first) == 0
    assert code_of(second) == 0
    assert provider.asked == Counter([*SHARED, "own"])


def test_waiting_is_not_counted_as_a_call(shop, provider, start_waiter):
    second = start_waiter(shop)
    provider.may_answer.set()
    assert report_of(second)["summary"]["calls"] == 1


def test_linked_worktrees_share_their_calls(shop, provider, start_waiter):
    shop.git("worktree", "add", "-q", "../linked")
    second = start_waiter(Project(shop.path.parent / "linked"))
    provider.may_answer.set()
    assert code_of(second) == 0
    assert provider.asked == Counter([*SHARED, "own"])


def test_a_killed_run_holds_up_no_other(shop, first, start_waiter):
    second = start_waiter(shop)
    first.kill()
    assert code_of(second) == 0


def test_a_hung_run_is_waited_for_only_until_the_timeout(shop, first):
    first.send_signal(signal.SIGSTOP)
    shop.write("promptreg.yaml", {"timeout": 4})
    assert shop.check().code == 0


def test_the_waiter_retries_a_call_that_failed(shop, provider, first, start_waiter):
    second = start_waiter(shop)
    provider.first_answer = lambda call: failure(400)
    provider.may_answer.set()
    assert code_of(first) == 3
    assert code_of(second) == 0


def test_a_refresh_waits_for_no_other_run(shop, first):
    assert shop.check("--refresh")["summary"]["calls"] == 3


def test_a_refreshed_recording_is_not_taken_from_the_cache(shop, server):
    shop.run("record")
    server.answer = lambda call: f"News about {call.user}."
    shop.run("record", "--refresh")
    assert shop.read(RECORDINGS).count("News about") == 3


def test_runs_in_opposite_orders_finish_and_pay_once(shop, server, start):
    shop.save().git("worktree", "add", "-q", "../linked")
    linked = Project(shop.path.parent / "linked")
    shop.write(CASES, many(60))
    linked.write(CASES, many(60)[::-1])
    runs = [start(project, "--concurrency", "2") for project in (shop, linked, shop)]
    assert [code_of(run) for run in runs] == [0, 0, 0]
    assert len(server.calls) == 60


def test_a_claims_file_that_cannot_be_opened_changes_nothing(shop):
    os.makedirs(shop.path / ".git/promptreg/claims.lock")
    report = shop.check()
    assert report.code == 0
    assert report["summary"]["calls"] == 3
    assert not report.warns("cache")


def test_an_offline_run_does_not_import_the_claims(shop):
    shop.check()
    ran = shop.sh("promptreg check --offline", PYTHONVERBOSE="1")
    assert "promptreg.replies.stored.cache" in ran.output
    assert "promptreg.replies.stored.claims" not in ran.output
