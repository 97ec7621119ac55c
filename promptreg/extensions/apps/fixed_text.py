"""Tells the text that an application's files hold from the text that it works out as it runs."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from promptreg import limits
from promptreg.extensions.apps.protocols.keyed import words_beside


class FixedText:
    def __init__(self, root: Path, watched: Iterable[str]) -> None:
        self._root, self._watched = root, watched
        self._words: dict[str, set[tuple[int, tuple[str, ...]]]] = {}

    def holds(self, found: re.Match[str]) -> bool:
        """Whether a watched file has the value, with the words on one side of it."""
        value = found[0]
        if value and value not in self._words:
            self._words[value] = {
                (side, words[:count])
                for each in re.finditer(re.escape(value), self.text)
                for side, words in enumerate(words_beside(self.text, *each.span()))
                for count in range(1, len(words) + 1)
            }
        beside = enumerate(words_beside(found.string, *found.span()))
        return not self._words.get(value, set()).isdisjoint(beside)

    @cached_property
    def text(self) -> str:
        texts = []
        for path in (self._root / each for each in self._watched):
            for file in path.rglob("*") if path.is_dir() else [path]:  # a submodule is a folder
                with suppress(OSError, UnicodeDecodeError):
                    if file.stat().st_size <= limits.FILE_BYTES:
                        texts.append(file.read_bytes().decode())
        return "\n".join(texts)
