import threading
from unittest import mock

import pytest

from promptreg.replies.live.inbox import Chores, Inbox


def drained(inbox):
    while inbox.expected:
        inbox.take(None)


def test_what_a_thread_posts_is_done_by_the_thread_that_takes_it():
    inbox, doers = Inbox(), []
    future = inbox.in_thread(lambda: inbox.post(lambda: doers.append(threading.current_thread())))
    drained(inbox)
    assert future.done
    assert doers == [threading.current_thread()]


def test_an_error_in_the_thread_is_raised_for_whoever_awaits_it():
    inbox = Inbox()
    future = inbox.in_thread(lambda: 1 / 0)
    drained(inbox)
    with pytest.raises(ZeroDivisionError):
        future.result()


def test_no_more_chores_run_at_once_than_allowed():
    inbox = Inbox()
    chores = Chores(inbox, 2)
    results = [chores.start(mock.Mock(run=lambda n=n: n)) for n in range(5)]
    under_way = []
    while inbox.expected:
        under_way.append(inbox.expected)
        inbox.take(None)
    assert under_way == [2, 2, 2, 2, 1]
    assert [each.result() for each in results] == [0, 1, 2, 3, 4]


def test_stopping_ends_the_running_chores_and_starts_no_other():
    inbox, running, queued = Inbox(), mock.Mock(), mock.Mock()
    chores = Chores(inbox, 1)
    chores.start(running)
    chores.start(queued)
    chores.stop()
    drained(inbox)
    assert (running.stop.called, queued.run.called) == (True, False)
