import threading

import pytest

from promptreg.replies.live.inbox import Inbox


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
