"""Imports the application's function once, then calls it for each line of JSON that it is sent.

It runs in the application's own Python, 3.8 or later, so it imports nothing of promptreg's.
"""

from __future__ import annotations

import functools
import importlib
import inspect
import json
import os
import sys
import threading
import time
import traceback
from typing import IO, Any

_ROOT = os.path.join(os.path.realpath(os.environ["PROMPTREG_ROOT"]), "")
_PID = os.getpid()
_SECONDS_TO_FINISH = 0.5
# Where a thread waits for a job, and the name of its queue there.
_QUEUES = {("queue.py", "get"): "self", ("thread.py", "_worker"): "work_queue"}


def _take_over_pipes() -> tuple[IO[str], IO[str]]:
    """Takes the pipes, so the application reads nothing and prints to its standard error."""
    cases, answers = open(os.dup(0)), open(os.dup(1), "w")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return cases, answers


@functools.lru_cache(maxsize=None)  # noqa: UP033
def _loop() -> Any:
    """Returns one loop for all cases, as an async client belongs to the loop that first used it."""
    import asyncio

    return asyncio.new_event_loop()


async def _collected(pieces: Any) -> list[Any]:
    return [piece async for piece in pieces]


def _as_data(value: Any) -> Any:
    import dataclasses
    import datetime
    import decimal
    import enum
    import uuid

    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, (decimal.Decimal, uuid.UUID, os.PathLike)):
        return str(value)
    if isinstance(value, (set, frozenset)):
        return sorted(value, key=str)
    raise TypeError(f"the function returned a {type(value).__name__}, which is not text or JSON")


def _reply_of(value: Any) -> str:
    if inspect.isawaitable(value):
        value = _loop().run_until_complete(value)
    if inspect.isasyncgen(value):
        value = (piece for piece in _loop().run_until_complete(_collected(value)))
    if inspect.isgenerator(value):
        value = list(value)
        if all(piece is None or isinstance(piece, str) for piece in value):
            value = "".join(filter(None, value))
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, default=_as_data)


def _is_own(path: str) -> bool:
    return os.path.realpath(path).startswith(_ROOT) and "-packages" + os.sep not in path


def _is_plumbing(path: str) -> bool:
    encoding = (json.__file__, json.encoder.__file__)
    return path == __file__ or "importlib" in path or path in encoding


def _described(error: BaseException) -> str:
    """Returns the error's name, and prints its traceback without this file's frames."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [each for each in frames if not _is_plumbing(each.filename)]
    summary = traceback.format_exception_only(type(error), error)
    sys.stdout.flush()
    sys.stderr.write("".join(traceback.format_list(own) + summary))
    return type(error).__name__


def _has_job(innermost: Any) -> bool:
    """Whether a thread is in the application's code or a pool's job, or is about to take one."""
    for frame, _ in traceback.walk_stack(innermost):
        path = frame.f_code.co_filename
        place = os.path.basename(path), frame.f_code.co_name
        if place in _QUEUES:
            queue = frame.f_locals.get(_QUEUES[place])
            return bool(queue and queue.qsize())
        if place == ("thread.py", "run") or (path[:1] != "<" and _is_own(path)):
            return True
    return False


def _at_work() -> set[object]:
    """Lists the threads and tasks that may yet make a request."""
    others = sys._current_frames()
    del others[threading.get_ident()]
    working: set[object] = {number for number, frame in others.items() if _has_job(frame)}
    working.update(each for each in threading.enumerate() if isinstance(each, threading.Timer))
    if _loop.cache_info().currsize:
        working.update(sys.modules["asyncio"].all_tasks(_loop()))
    return working


def _has_children() -> bool:
    try:
        return os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None
    except (ChildProcessError, AttributeError):
        return False


def _finish(before: set[object]) -> None:
    """Gives what a case left at work a moment, so that its requests count for that case."""
    end = time.monotonic() + _SECONDS_TO_FINISH
    while os.getpid() == _PID and _at_work() - before and time.monotonic() < end:
        if _loop.cache_info().currsize:
            _loop().run_until_complete(sys.modules["asyncio"].sleep(0))
        time.sleep(0.002)


def _send(answers: IO[str], **answer: object) -> None:
    sys.stdout.flush()
    sys.stderr.flush()
    if os.getpid() != _PID:
        os._exit(0)  # the application has forked, and only its first process answers
    answers.write("\n" + json.dumps({"failure": "", **answer}) + "\n")
    answers.flush()


def main() -> None:
    cases, answers = _take_over_pipes()
    module_name, _, names = sys.argv.pop().partition(":")
    here = os.getcwd()
    sys.path[:1] = filter(os.path.isdir, (here, os.path.join(here, "src")))
    try:
        module = importlib.import_module(module_name)
        function: Any = functools.reduce(getattr, names.split("."), module)
    except BaseException as error:
        failure = f"raised {_described(error)} while {sys.executable} imported it"
        _send(answers, failure=failure)
        return
    path = getattr(module, "__file__", None) or "Python itself"
    _send(answers, misplaced="" if _is_own(path) else path)
    had_children = _has_children()
    for line in cases:
        before = _at_work()
        try:
            answer = {"reply": _reply_of(function(**json.loads(line)))}
        except BaseException as error:
            answer = {"failure": f"raised {_described(error)}"}
        _finish(before)
        _send(answers, **answer, is_busy=bool(_at_work()) or _has_children() > had_children)


if __name__ == "__main__":
    main()
