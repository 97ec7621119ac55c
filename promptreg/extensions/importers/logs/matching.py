"""Recovers the variables with which a prompt renders the messages that were logged."""

import html
import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from promptreg.extensions.importers.logs.patterns import (
    MessagePattern,
    TemplatePattern,
    patterns_of,
)
from promptreg.parsing.field_types import Json
from promptreg.prompts.templates.errors import TemplateError
from promptreg.prompts.version import PromptVersion
from promptreg.replies.messages import Message, text_of

_SYSTEM_ROLES = ("system", "developer")
# Wording that recurs inside the values gives many ways to split a text. Few are worth trying.
_MOST_SPLITS = 2000
# A user message with this many characters of the template's wording shows whose request it is.
_TELLING_WORDING = 20


class Match(NamedTuple):
    version: PromptVersion
    variables: Json
    history: list[Message]


class Matcher:
    def __init__(self, version: PromptVersion) -> None:
        self.version = version
        self._patterns = patterns_of(version)

    def whole(self, messages: Sequence[Message]) -> Match | None:
        return self._match(messages, with_system=True)

    def apart_from_system(self, messages: Sequence[Message]) -> Match | None:
        """Matches a request that was logged before the system prompt was edited, or without it."""
        return self._match(messages[_system_count(messages) :], with_system=False)

    def likeness(self, messages: Sequence[Message]) -> float:
        """Rates from 0 to 1 how sure it is that a match apart from the system prompt is real."""
        own = self._patterns[0].messages
        logged = "\n".join(map(text_of, messages[: _system_count(messages)]))
        system = "\n".join(each.wording for each in own if each.role in _SYSTEM_ROLES)
        others = sum(len(each.wording) for each in own if each.role not in _SYSTEM_ROLES)
        shared = _shared_words(logged, system)
        return max(shared, 0.5) if not logged or others >= _TELLING_WORDING else shared

    def _match(self, messages: Sequence[Message], *, with_system: bool) -> Match | None:
        for whole in self._patterns:
            pattern = whole if with_system else _without_system(whole)
            if pattern is None:
                return None
            at, extra = pattern.history_at or 0, len(messages) - len(pattern.messages)
            if extra < 0 or (extra and pattern.history_at is None):
                continue
            own, history = [*messages[:at], *messages[at + extra :]], [*messages[at : at + extra]]
            if not at and _system_count(history):
                continue  # another prompt's, which a prompt with no system message would swallow
            values = _Splitter().values(pattern.messages, own)
            for decode in _DECODINGS if values is not None else ():
                variables = pattern.filled(values or {}, decode)
                if self._renders(variables, own):
                    return Match(self.version, variables, history)
        return None

    def _renders(self, variables: Json, logged: Sequence[Message]) -> bool:
        try:
            rendered = self.version.render(variables)[-len(logged) :]
        except TemplateError:
            return False
        return [text_of(m).strip() for m in rendered] == [text_of(m).strip() for m in logged]


def _role(role: str) -> str:
    return "system" if role in _SYSTEM_ROLES else role


def _system_count(messages: Sequence[Message]) -> int:
    return len(list(takewhile(lambda message: message["role"] in _SYSTEM_ROLES, messages)))


def _without_system(pattern: TemplatePattern) -> TemplatePattern | None:
    """Drops the system prompt from a pattern, or returns None if only that holds some value."""
    count = len(list(takewhile(lambda each: each.role in _SYSTEM_ROLES, pattern.messages)))
    system, rest = pattern.messages[:count], pattern.messages[count:]
    held = {marker for each in rest for marker in each.pieces[1::2]}
    if any(marker not in held for each in system for marker in each.pieces[1::2]):
        return None
    at = None if pattern.history_at is None else max(pattern.history_at - count, 0)
    return TemplatePattern(pattern.variables, rest, at)


@lru_cache(maxsize=16)
def _shared_words(one: str, other: str) -> float:
    left, right = ({*re.findall(r"\w{4,}", text.casefold())} for text in (one, other))
    return len(left & right) / (min(len(left), len(right)) or 1)


def _from_json(text: str) -> str:
    try:
        return str(json.loads(f'"{text}"'))
    except ValueError:
        return text


# A template may have escaped a value, for HTML or for JSON.
_DECODINGS: tuple[Callable[[str], str], ...] = (str, html.unescape, _from_json)


class _Splitter:
    """Finds a text for each marker, the shortest first. A repeated marker has one text."""

    def __init__(self) -> None:
        self._splits_left = _MOST_SPLITS

    def values(
        self, patterns: Sequence[MessagePattern], messages: Sequence[Message]
    ) -> dict[str, str] | None:
        if any(_role(p.role) != _role(m["role"]) for p, m in zip(patterns, messages, strict=True)):
            return None
        texts = [_trimmed(p.pieces, text_of(m)) for p, m in zip(patterns, messages, strict=True)]
        return next(self._split_all(texts, {}), None)

    def _split_all(
        self, texts: Sequence[tuple[list[str], str]], known: dict[str, str]
    ) -> Iterator[dict[str, str]]:
        if not texts:
            yield known
            return
        for more in self._split(*texts[0], 0, known):
            yield from self._split_all(texts[1:], more)

    def _split(
        self, pieces: Sequence[str], text: str, start: int, known: dict[str, str]
    ) -> Iterator[dict[str, str]]:
        if not text.startswith(pieces[0], start) or not text.endswith(pieces[-1]):
            return
        start += len(pieces[0])
        if len(pieces) == 1:
            if start == len(text):
                yield known
            return
        marker, rest = pieces[1], pieces[2:]
        if marker in known:
            yield from self._split([known[marker] + rest[0], *rest[1:]], text, start, known)
            return
        end = text.find(rest[0], start) if len(rest) > 1 else len(text) - len(rest[0])
        while end >= start and self._splits_left:
            self._splits_left -= 1
            yield from self._split(rest, text, end, known | {marker: text[start:end]})
            end = text.find(rest[0], end + 1)


def _trimmed(pieces: Sequence[str], text: str) -> tuple[list[str], str]:
    """Trims the white space around a template, which only some applications send."""
    trimmed = list(pieces)
    trimmed[0] = trimmed[0].lstrip()
    text = text.lstrip() if trimmed[0] else text.removeprefix(pieces[0])
    trimmed[-1] = trimmed[-1].rstrip()
    return trimmed, text.rstrip() if trimmed[-1] else text.removesuffix(pieces[-1])
