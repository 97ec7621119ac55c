"""Imports the application's function once, then calls it for each line of JSON that it is sent.

It runs in the application's own Python, 3.8 or later, so it imports nothing of promptreg's.
"""

from __future__ import annotations

import collections.abc
import functools
import importlib
import inspect
import json
import os
import sys
import threading
import time
import traceback
import uuid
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


def _library_of(value: Any) -> str:
    return str(type(value).__module__).partition(".")[0]


def _unwrapped(value: Any) -> Any:
    """Returns what a library's message, chunk or result says. Any other value stays as it is."""
    library, name = _library_of(value), type(value).__name__
    if library == "langchain_core" and "Message" in name and hasattr(value, "content"):
        parts = [value.content] if isinstance(value.content, str) else value.content
        return "".join(e if isinstance(e, str) else e.get("text", "") for e in parts)
    if library == "openai" and name == "ChatCompletion":
        return value.choices[0].message.content
    if library == "openai" and name == "ChatCompletionChunk":
        return value.choices[0].delta.content if value.choices else None
    if library == "openai" and name == "Response":
        return value.output_text
    if library == "agents" and name == "RunResult":
        return value.final_output
    return value


def _reply_of(value: Any) -> str:
    while inspect.isawaitable(value):
        value = _loop().run_until_complete(value)
    value = _unwrapped(value)
    if isinstance(value, collections.abc.AsyncIterable):
        value = iter(_loop().run_until_complete(_collected(value)))
    if isinstance(value, collections.abc.Iterator):
        value = list(map(_unwrapped, value))
        if value and all(isinstance(piece, bytes) for piece in value):
            value = b"".join(value)
        elif all(piece is None or isinstance(piece, str) for piece in value):
            value = "".join(filter(None, value))
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, default=_as_data)


class _Function:
    """Calls a function, or a method of an object that is made for each case."""

    def __init__(self, function: Any, class_: Any = None) -> None:
        self._function, self._class = function, class_
        try:
            parameters = list(inspect.signature(function).parameters.values())[bool(class_) :]
        except (TypeError, ValueError):
            parameters = []
        self._named = {
            e.name: e for e in parameters if e.kind not in (e.VAR_POSITIONAL, e.VAR_KEYWORD)
        }
        self._takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters)
        self.takes_history = "history" in self._named or list(self._named)[:1] == ["messages"]
        # Without either, only a global can have carried one turn to the next.
        self.isolates_turns = self.takes_history or bool(class_)
        owner = getattr(function, "__self__", None if inspect.isroutine(function) else function)
        self.may_remember = owner is not None and _library_of(owner) != "langchain_core"

    def __call__(self, variables: Any, history: Any, is_first: bool) -> Any:
        if self._class and is_first:
            self._object = self._class()
        given, first = dict(variables), [self._object] if self._class else []
        if "history" in self._named and (history or self._named["history"].default is not None):
            given.setdefault("history", history)
        if "input" in given and "input" not in self._named:
            free = [each for name, each in self._named.items() if name not in (*given, "history")]
            if free and (free[0].default is free[0].empty or not self._takes_any):
                said = given.pop("input")
                if free[0].name == "messages" and isinstance(said, str):
                    said = [*history, {"role": "user", "content": said}]
                given[free[0].name] = said
        for name, each in self._named.items():
            if each.kind is each.POSITIONAL_ONLY and name in given:
                first.append(given.pop(name))
        return self._function(*first, **given)


class _Graph:
    """Calls `invoke` or `ainvoke` of a LangGraph graph, with a thread of its own for each case."""

    isolates_turns = True

    def __init__(self, method: Any) -> None:
        self._method, self._graph = method, method.__self__
        if any(getattr(each.bound, "func", True) is None for each in self._graph.nodes.values()):
            self._method = self._graph.ainvoke  # a node is async
        self.takes_history = "messages" in self._graph.channels
        self.may_remember = self._graph.store is not None

    def __call__(self, variables: Any, history: Any, is_first: bool) -> Any:
        state = dict(variables)
        said = state.pop("input", {})
        if is_first:
            self._config = {"configurable": {"thread_id": str(uuid.uuid4())}}
        is_chat = self.takes_history and not isinstance(said, dict)
        if is_chat:
            earlier = history if is_first or not self._graph.checkpointer else []
            convert = importlib.import_module("langchain_core.messages").convert_to_messages
            said = {"messages": convert([*earlier, {"role": "user", "content": said}])}
        elif not hasattr(self._graph, "builder"):  # a function under @entrypoint has no state
            return self._method(said or state, self._config)
        elif not isinstance(said, dict):
            said = {next(name for name in self._graph.channels if name not in state): said}
        elif history and is_first:
            said = {**said, "messages": [*history, *said.get("messages", ())]}
        schema = getattr(self._graph, "context_schema", None)
        context = {k: v for k, v in state.items() if k in getattr(schema, "__annotations__", ())}
        more = {"context": context} if schema else {}
        end = self._method({**state, **said}, self._config, **more)
        if inspect.isawaitable(end):
            end = _loop().run_until_complete(end)
        if not is_chat or "messages" not in end:
            return end
        last = end.get("structured_response") or end["messages"][-1]
        return last["content"] if isinstance(last, dict) and "role" in last else last


def _caller(module: Any, names: list[str]) -> _Function | _Graph:
    owner = functools.reduce(getattr, names[:-1], module)
    found = getattr(owner, names[-1])
    if inspect.isclass(owner):
        is_bound = isinstance(inspect.getattr_static(owner, names[-1]), (staticmethod, classmethod))
        return _Function(found, None if is_bound else owner)
    if not callable(found) and hasattr(found, "invoke"):
        owner, found = found, found.invoke
    is_graph = _library_of(owner) == "langgraph" and hasattr(owner, "channels")
    return _Graph(found) if is_graph and "invoke" in found.__name__ else _Function(found)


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
        function = _caller(module, names.split("."))
    except BaseException as error:
        failure = f"raised {_described(error)} while {sys.executable} imported it"
        _send(answers, failure=failure)
        return
    path = getattr(module, "__file__", None) or "Python itself"
    _send(answers, misplaced="" if _is_own(path) else path, may_remember=function.may_remember)
    had_children = _has_children()
    for turn in map(json.loads, cases):
        if turn["is_first"] and turn["history"] and not function.takes_history:
            _send(answers, takes_no_history=True)
            continue
        before = _at_work()
        try:
            answer = {"reply": _reply_of(function(**turn))}
        except BaseException as error:
            answer = {"failure": f"raised {_described(error)}"}
        _finish(before)
        # What it left at work would ask in the next case's name.
        is_busy = bool(_at_work()) or _has_children() > had_children
        has_talked = not (turn["is_first"] or function.isolates_turns)
        _send(answers, **answer, is_spent=is_busy or has_talked)


if __name__ == "__main__":
    main()
