"""What counts as an application's failure, and which failures get a second chance."""

import time

import pytest

from tests.support.apps import APP_CASES
from tests.support.project import case
from tests.support.server import in_turn


@pytest.fixture
def single(app, project):
    project.write(APP_CASES, [case("refunds")])
    return app


def test_the_wait_for_the_model_is_not_the_applications_time(single, server):
    server.answer = lambda call: time.sleep(3.5) or "About refunds."
    single.declare(timeout=3)
    report = single.check()
    assert (report.code, report.by_id("outcome")) == (0, {"refunds": "pass"})


def test_a_crash_on_one_odd_reply_gets_further_samples(single, server):
    single.returns('json.loads(message["content"])["topic"]')
    server.answer = in_turn("Sorry.", '{"topic": "refunds"}')
    report = single.check()
    found = report.case("refunds")
    assert (report.code, found["flaky"], found["passes"], found["samples"]) == (0, True, 3, 4)


def test_a_crash_before_any_request_is_final(single):
    single.first_does("raise KeyError")
    report = single.check()
    assert (report.code, report.case("refunds")["samples"]) == (1, 1)


def test_a_timeout_after_a_reply_is_final(single, server):
    single.declare(timeout=3)
    single.returns('__import__("time").sleep(60)')
    report = single.check()
    assert (report.code, report.case("refunds")["samples"], len(server.calls)) == (1, 1, 1)
