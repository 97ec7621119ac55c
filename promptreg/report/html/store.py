"""Stores a long value once in a page, however many cases show it.

Its first use holds it. Each later use is a link to the first, which long_text.js replaces with a
copy when the case is opened. The macro `stored_once` writes both, for text or for any other markup.
"""

import re
from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from promptreg.checks.case import texts_in
from promptreg.parsing.field_types import Json

# A link to a shorter text would save little.
LONG = 600
# A sentence, or a line, which may be one inside a JSON string.
_PASSAGE = re.compile(r"(?<=\n)|(?<=\\n)|(?<=\. )")


class Stored(NamedTuple):
    id: str
    is_first: bool


class LongValues:
    def __init__(self) -> None:
        self._ids: dict[Hashable, str] = {}
        self._known: set[str] = set()
        self._variables: Sequence[str] = ()

    def use(self, value: Hashable) -> Stored:
        is_first = value not in self._ids
        return Stored(self._ids.setdefault(value, f"value-{len(self._ids) + 1}"), is_first)

    def enter_case(self, variables: Json) -> None:
        """Notes a case's long variables, to cut them out of the messages that they went into."""
        long = {each for each in texts_in(variables) if len(each) >= LONG}
        self._variables = sorted(long, key=lambda each: (-len(each), each))

    def pieces(self, text: str) -> Iterator[str]:
        """Cuts the text so that what other cases have too is a piece of its own."""
        if len(text) < LONG or text in self._ids:
            yield text
        elif variable := next((v for v in self._variables if v in text and v != text), None):
            first, *others = text.split(variable)
            yield from self.pieces(first)
            for other in others:
                yield from self.pieces(variable)
                yield from self.pieces(other)
        else:
            yield from self._around_known_passages(text)

    def _around_known_passages(self, text: str) -> Iterator[str]:
        """Cuts out long passages seen before, such as a template's fixed parts after one case."""
        passages = _PASSAGE.split(text)
        runs = [(known, "".join(run)) for known, run in groupby(passages, self._known.__contains__)]
        self._known.update(passages)
        for _, alike in groupby(runs, lambda run: run[0] and len(run[1]) >= LONG):
            yield "".join(piece for _, piece in alike)
