"""How much work, memory and text one rendering may take."""

import re
import sys
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, TypeVar

from promptreg import limits
from promptreg.prompts.templates.errors import TooMuch

T = TypeVar("T")
# What an item of a list or mapping counts for, apart from its text.
ITEM = 16
# A smaller value is not worth keeping track of, since the steps bound how many there are.
_SMALL = 64
_LONGEST_NUMBER_BITS = 2**14


def require_size(size: float) -> None:
    if size > limits.FILE_BYTES:
        raise TooMuch("the template makes a value that is too large, over 16 MiB")


def size_of(value: Any, other: Callable[[Any], int | None] = lambda _: None) -> int:
    """Estimates a value's printed length. `other` may know that of a part. Raises TooMuch."""
    size, pending = 0, [value]
    while pending and size <= limits.FILE_BYTES:
        each = pending.pop()
        if isinstance(each, str | bytes):
            size += len(each)
        elif isinstance(each, int):
            bits = each.bit_length()
            size += bits // 3 if bits <= _LONGEST_NUMBER_BITS else limits.FILE_BYTES + 1
        elif (known := other(each)) is not None:
            size += known
        elif isinstance(each, Collection):
            size += ITEM * len(each)
            if size <= limits.FILE_BYTES:
                pending += (*each, *each.values()) if isinstance(each, Mapping) else each
        else:
            size += len(repr(each))
    require_size(size)
    return size


class Allowance:
    def __init__(self, other: Callable[[Any], int | None] = lambda _: None) -> None:
        """Starts the clock. `other` gives the size of an object of the template library's own."""
        self._steps = self._characters = self._memory = 0
        self._other = other
        # By its id: each value that the template has made, with its size and its memory.
        self._made: dict[int, tuple[Any, int, int]] = {}
        self._started = time.thread_time()
        self._next_look = time.monotonic() + limits.TEMPLATE_SECONDS

    def spend(self, steps: int = 0, characters: int = 0) -> None:
        self._steps += steps
        self._characters += characters
        if self._steps > limits.TEMPLATE_STEPS or (
            time.monotonic() > self._next_look and self._is_out_of_time()
        ):
            most = f"{limits.TEMPLATE_STEPS:,} steps or {limits.TEMPLATE_SECONDS:g} s"
            raise TooMuch(f"the template takes more than {most}")
        _require_output(self._characters)

    def _is_out_of_time(self) -> bool:
        """Checks processor time, so that a busy machine refuses nothing. That clock is slow to
        read."""
        left = limits.TEMPLATE_SECONDS - (time.thread_time() - self._started)
        self._next_look = time.monotonic() + left
        return left < 0

    def size(self, value: Any) -> int:
        return size_of(value, self._known_size)

    def _known_size(self, value: Any) -> int | None:
        return self._made[id(value)][1] if id(value) in self._made else self._other(value)

    def made(self, value: T, size: int | None = None) -> T:
        """Counts a value against the memory, for as long as the template holds it."""
        self.spend()
        size = self.size(value) if size is None else size
        if size > _SMALL and id(value) not in self._made:
            memory = max(size, sys.getsizeof(value))
            self._made[id(value)] = value, size, memory
            self._memory += memory
            if self._memory > limits.TEMPLATE_MEMORY:
                self._forget_unused()
        return value

    def _forget_unused(self) -> None:
        """Stops counting values that only this object holds, as when a text grows in a loop."""
        unused = (object(),)
        for key in reversed(list(self._made)):
            if sys.getrefcount(self._made[key][0]) <= sys.getrefcount(unused[0]):
                self._memory -= self._made.pop(key)[2]
        if self._memory > limits.TEMPLATE_MEMORY:
            raise TooMuch("the template holds values that are too large, over 64 MiB together")


def _require_output(characters: int) -> None:
    if characters > limits.FILE_BYTES:
        raise TooMuch("the template renders to more than 16 MiB")


def joined(pieces: Iterable[str]) -> str:
    """Joins the pieces, and raises TooMuch as soon as they are too long together."""
    kept, characters = [], 0
    for piece in pieces:
        kept.append(piece)
        characters += len(piece)
        _require_output(characters)
    return "".join(kept)


def substituted(
    pattern: re.Pattern[str], text_for: Callable[[re.Match[str]], str], text: str
) -> str:
    """Does what `pattern.sub` does, but refuses a long value that goes into many places."""
    characters = 0

    def counted(match: re.Match[str]) -> str:
        nonlocal characters
        piece = text_for(match)
        characters += len(piece)
        _require_output(characters)
        return piece

    return pattern.sub(counted, text)
