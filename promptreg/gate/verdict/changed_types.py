"""Finds values that a reply now writes as another JSON type, such as "18.5" for 18.5.

The checks take both, but code that reads the reply seldom does.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from promptreg.checks import json_values, sheet_spellings
from promptreg.checks.outcome import CheckError, Mismatch
from promptreg.checks.transcript import Transcript
from promptreg.gate.verdict.compared import ComparedCase, ComparedVersion
from promptreg.wording import plural, shorten, some

# A value's path, its old type and its new one.
_Change = tuple[str, str, str]
_MOST_WARNINGS = 10


def changed_types(compared: ComparedVersion) -> Iterator[str]:
    """Yields one warning for each field whose type changed, which names its cases."""
    by_change: dict[str, dict[str, None]] = {}
    for each in compared.cases:
        for text in _in_case(each):
            by_change.setdefault(text, {})[each.case.id] = None
    for text, ids in list(by_change.items())[:_MOST_WARNINGS]:
        where = f"{plural(len(ids), 'case')} of {compared.pair.version.path}"
        yield f"{text} in {where}: {some(list(ids))}"


def _in_case(compared: ComparedCase) -> Iterator[str]:
    now = compared.run.transcript
    before = compared.base_run.transcript if compared.base_run else None
    if now and before:
        for old_turn, new_turn in zip(before.each_turn, now.each_turn, strict=False):
            for path, old, new in _in_turn(old_turn, new_turn):
                yield f"the type of {_named(path)} changed from {old} to {new}"
    elif now and compared.pair.base_case and compared.case.expected is not None:
        # The base's reply is unknown, so a number that the case expects stands in for it.
        expected, found = compared.case.expected, _parsed(now.each_turn[0].reply.answer)
        for path, old, new in _differences(expected, found, ""):
            if old == "number":
                yield f"the type of {_named(path)} may have changed from {old} to {new}"


def _in_turn(before: Transcript, now: Transcript) -> Iterator[_Change]:
    texts = [("", before.reply.answer, now.reply.answer)]
    for old_call, new_call in zip(before.tool_calls, now.tool_calls, strict=False):
        if old_call.name == new_call.name:
            texts.append((new_call.name, old_call.arguments, new_call.arguments))
    for path, old, new in texts:
        if old != new:
            yield from _differences(_parsed(old), _parsed(new), path)


def _parsed(text: str) -> Any:
    with suppress(Mismatch, CheckError):
        return json_values.parse(text, True)
    return None


def _differences(old: Any, new: Any, path: str) -> Iterator[_Change]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in (key for key in old if key in new):
            yield from _differences(old[key], new[key], f"{path}.{key}" if path else key)
    elif isinstance(old, list) and isinstance(new, list):
        for old_item, new_item in zip(old, new, strict=False):
            yield from _differences(old_item, new_item, path)
    elif kind := _type_spelt(new, old):
        yield path, kind, "string"
    elif kind := _type_spelt(old, new):
        yield path, "string", kind


def _type_spelt(text: Any, value: Any) -> str:
    """Names the type of `value`, if `text` is a string that spells a value of that type."""
    if not isinstance(text, str):
        return ""
    if isinstance(value, bool):
        return "boolean" if text.lower() in ("true", "false") else ""
    return (
        "number"
        if json_values.is_number(value) and sheet_spellings.number_in(text) is not None
        else ""
    )


def _named(path: str) -> str:
    return f"`{shorten(path, 60)}`" if path else "the reply"
