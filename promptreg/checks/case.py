"""A case, its turns and its checks, and what a check is given to grade."""

from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import Enum, auto
from itertools import product
from typing import Any, Generic, Literal, NamedTuple, TypeVar, cast

from promptreg.checks.outcome import BADNESS, CheckError, Mismatch, Outcome, unreadable
from promptreg.checks.transcript import Call, Transcript
from promptreg.frozen import frozen, mutable
from promptreg.identity import identified
from promptreg.parsing.attachment import Attachment
from promptreg.parsing.field_types import FieldType, Json
from promptreg.parsing.findings import Fault, Place
from promptreg.replies.messages import Message
from promptreg.replies.replies import Replies
from promptreg.replies.reply import Reply
from promptreg.replies.request import Request
from promptreg.replies.settings import Settings
from promptreg.replies.tasks import together

V = TypeVar("V")


class Need(Enum):
    """What a kind needs beside the reply."""

    JUDGE = auto()
    EMBEDDINGS = auto()
    BASE = auto()
    CODE = auto()


@identified("CheckKind", by="name")
@dataclass(frozen=True, eq=False, repr=False)
class CheckKind(Generic[V]):
    name: str
    description: str
    syntax: FieldType
    evaluate: Callable[["Check[V]", "Context"], Awaitable[Outcome]]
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
    request: Callable[["Check[V]", str, Sequence[Message], "Graders"], Request] | None = None
    # It holds the reply to what was sent.
    reads_sent: bool = False
    expects_refusal: Callable[["Check[V]"], bool] = lambda check: False

    def __repr__(self) -> str:
        return self.name


@identified(
    "Check",
    by="kind value at section every soft case_sensitive fences trim min target within after of",
)
@frozen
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
    of: Literal["reply", "request"] = "reply"
    # Example replies. Only `calibrate` reads them, so they are no part of what a case demands.
    good: tuple[str, ...] = field(default=(), compare=False)
    bad: tuple[str, ...] = field(default=(), compare=False)

    @property
    def value_place(self) -> Place:
        return self.place.child(self.kind.name)

    @property
    def members(self) -> tuple["AnyCheck", ...]:
        return cast(tuple[AnyCheck, ...], self.value) if self.kind.is_group else ()

    @property
    def reads_sent(self) -> bool:
        return any(each.kind.reads_sent or each.of == "request" for each in self.walk())

    def walk(self) -> Iterator["AnyCheck"]:
        """Yields this check, and each one inside it."""
        yield self
        for member in self.members:
            yield from member.walk()

    async def outcome(self, context: "Context") -> Outcome:
        """Grades the reply with this check, without regard to `soft`. Raises NoReply."""
        try:
            outcome = await self.kind.evaluate(self, context)
        except Mismatch as mismatch:
            return unreadable(str(mismatch))
        except CheckError as error:
            return Outcome("error", str(error))
        if self.of == "request" and outcome.reason:
            return outcome._replace(reason=f"the request: {outcome.reason}")
        return outcome

    def as_data(self) -> Json:
        """Returns the check as data, less default options, so that a new option changes no key."""
        options = (
            each for each in fields(self) if each.compare and each.name not in ("kind", "value")
        )
        given = {
            each.name: getattr(self, each.name)
            for each in options
            if getattr(self, each.name) != each.default
        }
        return {self.kind.name: [each.as_data() for each in self.members] or self.value, **given}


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


DEFAULT_MAX_STEPS = 8


@identified("ToolResult", by="name result arguments")
@frozen
class ToolResult:
    place: Place = field(repr=False, compare=False)
    name: str
    result: Any
    # It answers only a call that includes these.
    arguments: Json = field(default_factory=dict)

    def as_data(self) -> list[Any]:
        return [self.name, self.arguments, self.result]


@identified("Turn", by="input checks tool_results written_checks")
@frozen
class Turn:
    """A later user turn of a case, which is an entry of `then`."""

    place: Place = field(repr=False, compare=False)
    input: Any
    checks: tuple[AnyCheck, ...] = ()
    # They are tried before the case's own.
    tool_results: tuple[ToolResult, ...] = ()
    # The checks before any variable was filled in.
    written_checks: tuple[AnyCheck, ...] = field(default=(), compare=False)


SEVERITIES = ("critical", "high", "medium", "low")
EXPECTED_KEY = "expected"


@identified(
    "Case",
    by="id vars checks history severity category tags rationale known_failure skip samples "
    "min_pass allow_truncated allow_no_call written_checks check_variables damaged tool_results "
    "max_steps then attachments versions",
)
@frozen
class Case:
    id: str
    place: Place = field(repr=False, compare=False)
    vars: Json = field(default_factory=dict)
    checks: tuple[AnyCheck, ...] = ()
    history: tuple[Message, ...] = ()
    severity: str = "critical"
    category: str = ""
    tags: tuple[str, ...] = ()
    rationale: str = ""
    known_failure: str = ""
    skip: str = ""
    samples: int | None = None
    min_pass: int | None = None
    allow_truncated: bool = False
    allow_no_call: bool = False
    # The checks before any variable was filled in.
    written_checks: tuple[AnyCheck, ...] = field(default=(), compare=False)
    # The variables that were filled into its checks, and those under `unused_vars`.
    check_variables: frozenset[str] = frozenset()
    # Part of it did not load, so faults that would follow from that are not reported.
    damaged: bool = False
    tool_results: tuple[ToolResult, ...] = ()
    max_steps: int = DEFAULT_MAX_STEPS
    then: tuple[Turn, ...] = ()
    attachments: tuple[Attachment, ...] = ()
    # The names of the versions that it is for, or none if it is for all.
    versions: tuple[str, ...] = ()

    def is_for(self, version_name: str) -> bool:
        return not self.versions or version_name in self.versions

    @property
    def turns(self) -> tuple["Case", ...]:
        """Returns each turn as a case with its own input, checks and tool results."""
        if not self.then:
            return (self,)
        first = replace(self, then=())
        later = (
            replace(
                first,
                vars=self.vars | {"input": turn.input},
                checks=turn.checks,
                written_checks=turn.written_checks,
                tool_results=turn.tool_results + self.tool_results,
            )
            for turn in self.then
        )
        return (first, *later)

    @property
    def all_checks(self) -> tuple[AnyCheck, ...]:
        """Returns the checks of every turn."""
        return sum((turn.checks for turn in self.then), self.checks) if self.then else self.checks

    @property
    def later_inputs(self) -> list[Any]:
        """Returns, as data, all that steers a run after its first request. It may be empty."""
        if not (self.tool_results or self.then):
            return []
        results = [[each.as_data() for each in turn.tool_results] for turn in self.turns]
        return [self.max_steps, [turn.input for turn in self.then], results]

    @property
    def expected(self) -> Any:
        """Returns the expected label or object, which one of its checks holds, or else None."""
        return next((each.value for each in self.checks if each.kind.name == EXPECTED_KEY), None)

    def guards(self, must_pass: tuple[str, ...]) -> bool:
        """Says whether its failure would block a commit."""
        return self.severity in must_pass and not self.skip and not self.known_failure

    @property
    def reads_sent(self) -> bool:
        return any(check.reads_sent for check in self.all_checks)

    def needs(self, need: Need) -> bool:
        return any(need in check.kind.needs for check in self.all_checks)


class Graders(NamedTuple):
    """What the checks that need more than the reply may use."""

    judge: Settings | None
    embeddings: Settings | None
    timeout: float
    allow_code: bool
    one_strike: Collection[str] = ()


@mutable
class Context:
    case: Case
    transcript: Transcript
    graders: Graders
    replies: Replies
    base: Transcript | None = None
    # The judge's verdicts and the embeddings that were used, for the recordings.
    consulted: list[Call] = field(default_factory=list)
    # Another way to read the transcript's reply, which is used in its place.
    reading: Reply | None = None
    # The number of the sample, since each has verdicts of its own.
    sample: int = 0

    @property
    def reply(self) -> Reply:
        return self.reading or self.transcript.reply

    async def worst(self, requests: list[Request], grade: Callable[..., Outcome]) -> Outcome:
        """Calls `grade` on a reply to each request. If a merge left several, the worst count."""
        found = await together(map(self.replies.get_all, requests))
        graded = [(grade(*replies), replies) for replies in product(*found)]
        outcome, replies = max(graded, key=lambda pair: (BADNESS[pair[0].status], pair[1]))
        self.consulted += zip(requests, replies, strict=True)
        return outcome
