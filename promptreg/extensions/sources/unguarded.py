"""Wording that code puts into a variable of the case, where no case would notice an edit."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from unicodedata import east_asian_width

from promptreg.extensions.sources.text import Piece, SourceText, Value
from promptreg.parsing.findings import Place
from promptreg.prompts.templates.computed import TemplateField


def is_prose(text: str) -> bool:
    """Whether it has three words or more. Some scripts put no spaces between theirs."""
    words = [each for each in text.split() if any(map(str.isalpha, each))]
    unspaced = sum(east_asian_width(each) == "W" and each.isalpha() for each in text[:200])
    return (len(words) >= 3 or unspaced >= 6) and words[0] != "SELECT"


def with_unguarded(value: Value, wording_of: Callable[[str], Iterable[Place]]) -> Value:
    """Tells each field where the code has wording for its variables."""
    places = cache(lambda name: tuple(dict.fromkeys(wording_of(name))))

    def marked(item: Value) -> Value:
        if isinstance(item, TemplateField):
            found = tuple((name, place) for name in item.names for place in places(name))
            return replace(item, unguarded=found)
        if isinstance(item, SourceText):
            return replace(item, pieces=tuple(Piece(marked(each), at) for each, at in item.pieces))
        if isinstance(item, dict):
            return {key: marked(each) for key, each in item.items()}
        return [marked(each) for each in item] if isinstance(item, list) else item

    return marked(value)
