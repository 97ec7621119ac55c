import pytest

from promptreg.replies.tasks import Future, Task, together


async def noting(log, name, future):
    log.append(f"{name} starts")
    value = await future
    log.append(f"{name} ends")
    return value


def test_work_that_never_waits_is_done_at_once():
    ready = Future()
    ready.set(1)
    assert Task(together([ready, ready])).result() == [1, 1]


def test_all_work_starts_before_any_ends_and_results_keep_their_order():
    log, slow, fast = [], Future(), Future()
    task = Task(together([noting(log, "slow", slow), noting(log, "fast", fast)]))
    fast.set("b")
    assert log == ["slow starts", "fast starts", "fast ends"]
    assert not task.done
    slow.set("a")
    assert task.result() == ["a", "b"]


def test_a_failure_reaches_every_waiter():
    shared = Future()
    tasks = [Task(noting([], name, shared)) for name in "ab"]
    shared.fail(ValueError("no"))
    for task in tasks:
        with pytest.raises(ValueError, match="no"):
            task.result()
