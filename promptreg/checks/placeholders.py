"""Fills `{{name}}` and `{{name.key[0]}}` in a check from the case's variables."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from promptreg.checks.case import AnyCheck, map_texts
from promptreg.checks.expected import Filled, without_last_newline
from promptreg.parsing.field_types import Json
from promptreg.parsing.findings import Invalid
from promptreg.parsing.scalars import Block, as_text
from promptreg.parsing.unquoted import ListCell, Unquoted, trimmed
from promptreg.prompts.templates.allowance import Allowance, substituted
from promptreg.prompts.templates.errors import TooMuch

_STEP = re.compile(r"""\.([\w-]+)|\.?\[ *(?:([\w-]+)|"([^"\n]*)"|'([^'\n]*)') *\]""")
PLACEHOLDER = re.compile(
    r"(?P<escape>\\?)\{\{[ \t]*"
    rf"(?P<path>(?P<name>[^\W\d][\w-]*)(?P<steps>(?:{_STEP.pattern})*))"
    r"[ \t]*\}\}"
)
# A path whose first name is no variable may be meant as text, so it stays. The linter warns of it.
UNFILLED = object()
# Any other kind may well look for the text `[1, 2]`, and fails if it was meant as a list.
TAKE_A_LIST_CELL = ("not_contains", "contains_any")


class NoValue(Exception):
    """A placeholder leads to nothing."""

    def __init__(self, path: str, name: str, known: list[str]) -> None:
        """Notes `name`, the first part of `path` that is missing, and `known`, what is there."""
        super().__init__(path)
        self.path, self.name, self.known = path, name, known


def placeholders(text: str) -> Iterator[re.Match[str]]:
    return (match for match in PLACEHOLDER.finditer(text) if not match["escape"])


def escape(text: str) -> str:
    """Escapes a text's placeholders, so that it is the same again once it is filled."""
    return PLACEHOLDER.sub(lambda match: match["escape"] + "\\" + match[0].lstrip("\\"), text)


def variable_of(placeholder: re.Match[str], variables: Json) -> str:
    """Names the variable that a placeholder reads. A table's column may be named as a path."""
    return placeholder["path"] if placeholder["path"] in variables else placeholder["name"]


def value_of(placeholder: re.Match[str], variables: Json) -> Any:
    """Returns the value that a placeholder leads to, or UNFILLED. Raises NoValue."""
    path, name = placeholder["path"], placeholder["name"]
    if path in variables:
        return variables[path]
    if name not in variables:
        if placeholder["steps"]:
            return UNFILLED
        raise NoValue(path, name, list(variables))
    value = variables[name]
    for step in map("".join, _STEP.findall(placeholder["steps"])):
        if isinstance(value, dict) and step in value:
            value = value[step]
        elif isinstance(value, list) and _is_index(step, value):
            value = value[int(step)]
        else:
            raise NoValue(path, step, list(value) if isinstance(value, dict) else [])
    return value


def _is_index(step: str, items: list[Any]) -> bool:
    return bool(re.fullmatch("-?[0-9]{1,9}", step)) and -len(items) <= int(step) < len(items)


def _lone_value(text: Any, variables: Json) -> Any:
    """Returns the value of a placeholder that is the whole text, or else UNFILLED."""
    match = PLACEHOLDER.fullmatch(without_last_newline(text)) if isinstance(text, str) else None
    return value_of(match, variables) if match and not match["escape"] else UNFILLED


def filled(check: AnyCheck, variables: Json, used: set[str], allowance: Allowance) -> AnyCheck:
    """Fills a check's placeholders, and adds their names to `used`. Raises NoValue or Invalid."""
    if check.kind.is_group:
        return replace(
            check, value=tuple(filled(each, variables, used, allowance) for each in check.members)
        )
    if not check.kind.literal or "{{" not in repr(check.value):
        return check

    def fill(text: str) -> str:
        used.update(variable_of(each, variables) for each in placeholders(text))
        # What is sent to a model keeps its newlines, and so its key in the recordings.
        result = _as_sent(text, variables) if check.kind.request else _as_compared(text, variables)
        allowance.spend(characters=len(result))
        return result

    try:
        value = map_texts(check.value, fill)
    except TooMuch as error:
        raise Invalid("parse-error", check.value_place, str(error), error.remedy) from None
    if isinstance(value, tuple):
        if check.kind.name in TAKE_A_LIST_CELL:
            value = tuple(map(_cell_as_list, value))
        value = tuple(_options(value) if check.kind.name == "one_of" else _texts(value))
    return replace(check, value=value)


def _as_sent(text: str, variables: Json, *, whole_lines: bool = True) -> str:
    def text_for(placeholder: re.Match[str]) -> str:
        if placeholder["escape"]:
            return placeholder[0][1:]
        value = value_of(placeholder, variables)
        if value is UNFILLED:
            return placeholder[0]
        return as_text(value) if whole_lines else without_last_newline(as_text(value))

    return substituted(PLACEHOLDER, text_for, text)


def _as_compared(text: str, variables: Json) -> str:
    if "{{" not in text:
        return text
    value = _lone_value(text, variables)
    if value is not UNFILLED and not (isinstance(value, str) and type(text) is Block):
        return Filled.of(value)
    result = _as_sent(text, variables, whole_lines=False)
    if not result.endswith("\n") and _as_sent(text, variables).endswith("\n"):
        return Block(result + "\n")
    if type(text) is Block:
        return Block(result)
    is_cell = any(isinstance(value_of(each, variables), Unquoted) for each in placeholders(text))
    return Unquoted(result) if is_cell and text == text.strip() else result


def _cell_as_list(entry: Any) -> Any:
    is_list = isinstance(entry, Filled) and isinstance(entry.value, ListCell)
    return Filled.of(entry.value.texts) if is_list else entry


def _items(entry: Any) -> list[Any]:
    return entry.value if isinstance(entry, Filled) and isinstance(entry.value, list) else []


def _texts(entries: tuple[str, ...]) -> Iterator[str]:
    """Yields the texts, and a list's items. An empty list stays a text, which lint warns of."""
    for entry in entries:
        if items := _items(entry):
            yield from _texts(tuple(map(Filled.of, items)))
        elif isinstance(entry.value if isinstance(entry, Filled) else entry, Unquoted):
            yield str(trimmed(entry))
        else:
            yield str(without_last_newline(entry))


def _options(entries: tuple[Any, ...]) -> Iterator[Any]:
    """Yields the options, and a list's items. Among others, a list may be one JSON value too."""
    for entry in entries:
        yield from map(Filled.of, _items(entry))
        if len(entries) > 1 or not _items(entry):
            yield entry
