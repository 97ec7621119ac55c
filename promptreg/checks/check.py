"""A check, and all that there is to know of its kind."""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import Enum, auto
from typing import Any, Generic, Literal, TypeVar, cast

from promptreg.checks.context import Context, Graders
from promptreg.checks.outcome import CheckError, Mismatch, Outcome, unreadable
from promptreg.parsing.field_types import FieldType, Json
from promptreg.parsing.findings import Fault, Place
from promptreg.records import read_only
from promptreg.replies.messages import Message
from promptreg.replies.request import Request

V = TypeVar("V")


class Need(Enum):
    """What a kind needs beside the reply."""

    JUDGE = auto()
    EMBEDDINGS = auto()
    BASE = auto()
    CODE = auto()


@dataclass(frozen=True, eq=False, repr=False)
class CheckKind(Generic[V]):
    name: str
    description: str
    syntax: FieldType
    evaluate: Callable[["Check[V]", Context], Awaitable[Outcome]]
    # What is wrong with a check by itself.
    lint: Callable[["Check[V]"], Iterable[Fault]] = lambda check: ()
    needs: tuple[Need, ...] = ()
    # One failing sample fails the case, unless `one_strike` leaves the kind out.
    final: bool = False
    # `{{name}}` in its texts is filled in.
    literal: bool = False
    # The options that it takes beside those of every kind.
    options: tuple[str, ...] = ()
    # Its name alone stands for `name: true`.
    bare: bool = False
    # How a table's cell holds its value. With None, a column of its name is a variable.
    cell: Literal["text", "lines", "yaml"] | None = "text"
    # It takes `at`, `section` and the other options that say how the reply is read.
    selects: bool = True
    always_soft: bool = False
    # Its value is a list of checks.
    is_group: bool = False
    # The call that grading a text takes, given the conversation before it.
    request: Callable[["Check[V]", str, Sequence[Message], Graders], Request] | None = None
    expects_refusal: Callable[["Check[V]"], bool] = lambda check: False

    def __repr__(self) -> str:
        return self.name


@read_only
class Check(Generic[V]):
    kind: CheckKind[V]
    value: V
    place: Place = field(repr=False, compare=False)
    at: str | None = None
    section: str | None = None
    every: bool = False
    soft: bool = False
    case_sensitive: bool = False
    fences: bool = False
    trim: bool = True
    min: float | None = None
    target: float | None = None
    within: float = 0
    after: tuple[str, ...] = ()

    @property
    def value_place(self) -> Place:
        return self.place.child(self.kind.name)

    @property
    def members(self) -> tuple["AnyCheck", ...]:
        return cast(tuple[AnyCheck, ...], self.value) if self.kind.is_group else ()

    def walk(self) -> Iterator["AnyCheck"]:
        """This check, and each one inside it."""
        yield self
        for member in self.members:
            yield from member.walk()

    async def outcome(self, context: Context) -> Outcome:
        """Without regard to `soft`. Raises NoReply."""
        try:
            return await self.kind.evaluate(self, context)
        except Mismatch as mismatch:
            return unreadable(str(mismatch))
        except CheckError as error:
            return Outcome("error", str(error))

    def as_data(self) -> Json:
        """Without the options that are as by default, so that a new option changes no key."""
        options = (each for each in fields(self) if each.name not in ("kind", "value", "place"))
        given = {
            each.name: getattr(self, each.name)
            for each in options
            if getattr(self, each.name) != each.default
        }
        return {self.kind.name: [each.as_data() for each in self.members] or self.value, **given}

    def with_texts(self, change: Callable[[str], str]) -> "Check[V]":
        """This check with `change` applied to each of its literal texts."""
        if self.members:
            return replace(self, value=cast(V, tuple(m.with_texts(change) for m in self.members)))
        if not self.kind.literal or "{{" not in repr(self.value):
            return self
        return replace(self, value=map_texts(self.value, change))


AnyCheck = Check[Any]


def map_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: map_texts(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map_texts(item, change) for item in value)
    return change(value) if isinstance(value, str) else value


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)
    elif isinstance(value, str):
        yield value


def keys_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from keys_in(item)
