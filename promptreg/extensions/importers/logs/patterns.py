"""What a prompt's messages look like, whatever the values of its variables.

A prompt is rendered with a marker for each value, so every style of template is served alike.
One with conditions or loops is rendered several ways, and has a pattern for each.
"""

import re
from collections.abc import Callable, Iterator
from itertools import count, islice, product
from typing import Any, NamedTuple

from promptreg.parsing.field_types import Json
from promptreg.prompts.prompt_template import PromptTemplate
from promptreg.prompts.templates.errors import TemplateError
from promptreg.replies.messages import Message, text_of

# Digits come through escaping, quoting and changes of letter case.
_EDGE = "80417395"
_MARKER = re.compile(f"({_EDGE}[0-9]{{6}}{_EDGE})")
_HISTORY = f"{_EDGE} history"
_MOST_ITEMS = 20
_MOST_RENDERINGS = 512


class MessagePattern(NamedTuple):
    role: str
    # Wording and markers in turn. The first and the last are wording, which may be empty.
    pieces: tuple[str, ...]

    @property
    def wording(self) -> str:
        return "".join(self.pieces[::2]).strip()


class TemplatePattern(NamedTuple):
    # With markers for values.
    variables: Json
    messages: tuple[MessagePattern, ...]
    # How many messages stand before the history. None if the prompt has no place for it.
    history_at: int | None

    def filled(self, values: dict[str, str], decode: Callable[[str], str]) -> Json:
        """Returns the variables, with the text that was found for each marker."""

        def fill(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: fill(item) for key, item in value.items()}
            if isinstance(value, list):
                return [fill(item) for item in value]
            if value in values:
                return decode(values[value])
            # A value that is never printed only chose a branch.
            return True if _MARKER.fullmatch(value) else value

        return {name: fill(value) for name, value in self.variables.items()}


def patterns_of(prompt: PromptTemplate) -> list[TemplatePattern]:
    """Lists a prompt's patterns, most wording first, since the others may fit the same messages."""
    markers = (f"{_EDGE}{number:06}{_EDGE}" for number in count())
    source = "\n".join(template.text for template in prompt.texts.values())
    names = sorted(prompt.variables)
    has_logic = any(each.style not in ("double", "single") for each in prompt.templates)
    options = [_values(name, source, markers) if has_logic else [next(markers)] for name in names]
    patterns: dict[object, TemplatePattern] = {}
    for values in islice(product(*options), _MOST_RENDERINGS):
        if pattern := _rendered(prompt, dict(zip(names, values, strict=True))):
            patterns.setdefault(pattern.messages, pattern)
    return sorted(patterns.values(), key=_wording_size, reverse=True)


def _wording_size(pattern: TemplatePattern) -> int:
    return sum(len("".join(message.pieces[::2])) for message in pattern.messages)


def _values(name: str, source: str, markers: Iterator[str]) -> list[Any]:
    """Guesses values to try. A wrong one costs nothing, as each match is rendered to confirm it."""
    word = re.escape(name)
    if loop := re.search(
        rf"\bfor\s+(\w+)\s+in\s+{word}\b|#each\s+{word}\b|\b{word}\W+join", source
    ):
        items = [_value(loop[1] or "this", source, markers) for _ in range(_MOST_ITEMS)]
        return [items[:length] for length in range(_MOST_ITEMS + 1)]
    compared = re.findall(rf"""\b{word}\s*[=!]==?\s*["']([^"'\n]*)["']""", source)
    return [_value(name, source, markers), *dict.fromkeys(compared), ""]


def _value(name: str, source: str, markers: Iterator[str]) -> Any:
    """Returns a marker, or a mapping of them if the template reads members of `name`."""
    members = re.findall(rf"(?<![\w.]){re.escape(name)}\.(\w+)\b(?!\()(?=[^{{}}]*\}})", source)
    if not members:
        return next(markers)
    return {key: _value(f"{name}.{key}", source, markers) for key in dict.fromkeys(members)}


def _rendered(prompt: PromptTemplate, variables: Json) -> TemplatePattern | None:
    history: Message = {"role": "assistant", "content": _HISTORY}
    try:
        messages = prompt.render(variables, [history])
    except TemplateError:
        return None
    texts = [text_of(message) for message in messages]
    own = tuple(
        MessagePattern(message["role"], tuple(_MARKER.split(text)))
        for message, text in zip(messages, texts, strict=True)
        if text != _HISTORY
    )
    return TemplatePattern(variables, own, texts.index(_HISTORY) if _HISTORY in texts else None)
