"""Providers make up ids at random, and applications send them back. Neither may reach a key."""

import hashlib
import itertools
import re
from typing import Any

_ID_FIELDS = ("id", "call_id", "tool_call_id", "tool_use_id", "approval_request_id")
# A tool's arguments and results, where `id` means an order or a customer.
_TOOL_DATA = ("input", "args", "arguments", "response", "output")
_GEMINI_RESULT = ("functionResponse", "function_response")
# Mistral accepts no other shape.
_NINE_CHARACTERS = re.compile(r"[A-Za-z0-9]{9}")
# Kimi puts the tool's name in the id, and LiteLLM a thinking signature. Both want it back.
_MEANINGFUL = re.compile(r":|__thought__")


class NewIds:
    """The ids for one answer. They follow from its request's key, not from the order of calls."""

    def __init__(self, key: str) -> None:
        self._key = key
        self._numbers = itertools.count()

    def next(self, prefix: str) -> str:
        digest = hashlib.sha256(f"{self._key} {next(self._numbers)}".encode()).hexdigest()
        return prefix + digest[:16]

    def for_call(self, given: object) -> str:
        if isinstance(given, str) and _MEANINGFUL.search(given):
            return given
        if isinstance(given, str) and _NINE_CHARACTERS.fullmatch(given):
            return self.next("")[:9]
        return self.next("call_")


def numbered(conversation: Any) -> Any:
    """Copies it with ids that count up as they appear, so only which result is whose matters."""
    numbers: dict[str, str] = {}

    def field(name: str, value: Any) -> Any:
        if name in _ID_FIELDS and isinstance(value, str):
            return numbers.setdefault(value, f"#{len(numbers) + 1}")
        return value if name in _TOOL_DATA else copy(value)

    def copy(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: field(name, value[name]) for name in value}
        return list(map(copy, value)) if isinstance(value, list) else value

    return copy(conversation)


def in_call_order(conversation: Any) -> Any:
    """Copies it with each step's results in the order of their calls, whichever finished first."""
    calls: list[Any] = []

    def rank(item: Any) -> int:
        """Returns the place of the call that a result answers, and -1 for anything else."""
        if not isinstance(item, dict):
            return -1
        result = next(filter(None, map(item.get, _GEMINI_RESULT)), None)
        call = item.get("tool_call_id") or item.get("tool_use_id")
        if isinstance(result, dict):
            call = result.get("id") or result.get("name")
        elif "output" in item:
            call = item.get("call_id")
        if call and call in calls:
            return len(calls) - 1 - calls[::-1].index(call)
        inner = item.get("content") or item.get("parts")
        return rank(inner[0]) if isinstance(inner, list) and len(inner) == 1 else -1

    def copy(value: Any) -> Any:
        if isinstance(value, dict):
            if rank(value) < 0:
                calls.extend(map(value.get, ("id", "call_id", "name")))
            return {
                k: v if k in (*_TOOL_DATA, *_GEMINI_RESULT) else copy(v) for k, v in value.items()
            }
        if not isinstance(value, list):
            return value
        ranked = [(rank(each), each) for each in map(copy, value)]
        runs = itertools.groupby(ranked, lambda each: each[0] < 0)
        return [item for _, run in runs for _, item in sorted(run, key=lambda each: each[0])]

    return copy(conversation)
