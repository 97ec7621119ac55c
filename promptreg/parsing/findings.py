"""A place in a user's file, and a fault found there."""

from collections.abc import Callable
from dataclasses import field
from functools import cached_property
from typing import Literal, NamedTuple

from promptreg.frozen import frozen

Pointer = tuple[str | int, ...]
Position = tuple[int, int]
# The position of each value, and of each key under (*pointer, KEY).
Positions = dict[Pointer, Position]
KEY = -1
# A note never blocks, even under --strict.
Level = Literal["error", "warning", "note"]


class Source:
    """A file's text. Positions are worked out only when something has to be reported."""

    def __init__(self, path: str, text: str = "", locate: Callable[[], Positions] = dict) -> None:
        self.path = path
        self.text = text
        self._locate = locate

    @cached_property
    def positions(self) -> Positions:
        return self._locate()

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @property
    def start(self) -> "Place":
        return Place(self)

    def at_line(self, line: int, column: int = 1) -> "Place":
        return Place(self, (), (line, column))

    def at_offset(self, offset: int) -> "Place":
        line_start = self.text.rfind("\n", 0, offset) + 1
        return self.at_line(self.text.count("\n", 0, offset) + 1, offset - line_start + 1)


class Place(NamedTuple):
    source: Source
    pointer: Pointer = ()
    exact: Position | None = None

    def child(self, *steps: str | int) -> "Place":
        return Place(self.source, self.pointer + steps)

    def key(self, name: str) -> "Place":
        return self.child(name, KEY)

    @property
    def file(self) -> str:
        return self.source.path

    @property
    def position(self) -> Position:
        """Returns where the value is written, or else the nearest thing around it that is."""
        if self.exact:
            return self.exact
        for length in range(len(self.pointer), -1, -1):
            if found := self.source.positions.get(self.pointer[:length]):
                return found
        return 1, 1

    def __str__(self) -> str:
        return f"{self.file}:{self.position[0]}"


@frozen
class Fault:
    """What a loader or a lint rule found."""

    rule: str
    place: Place = field(repr=False)
    message: str
    remedy: str
    level: Level = "error"
    case: str = ""
    # Something could not be loaded. Ignoring that would leave it unchecked, so it cannot be.
    stops_loading: bool = False


class Invalid(Exception):
    """A value cannot be loaded."""

    def __init__(self, rule: str, place: Place, message: str, remedy: str) -> None:
        super().__init__(message)
        self.fault = Fault(rule, place, message, remedy, stops_loading=True)
