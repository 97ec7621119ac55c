"""Reads a recordings file: a header, then one reply a line. See docs/stored-formats.md."""

import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple, Protocol

from promptreg import limits
from promptreg.errors import PromptregError
from promptreg.parsing.field_types import Json
from promptreg.parsing.findings import Fault, Source
from promptreg.reasons import Code
from promptreg.replies.reply import Reply
from promptreg.replies.request import HTTP
from promptreg.snapshot.files import Files, UnreadableFile

FORMAT = 3
CALIBRATION_FILE = "calibration.jsonl"
BASE = "base"
APPEAL = "appeal"
STEADINESS = "steadiness"
PAIRS = "pairs"
_OF_REPLIES = ("model", "judge", "embedding", HTTP)
_OF_COUNTS = (APPEAL, STEADINESS, PAIRS)
ROLES = (*_OF_REPLIES, BASE, *_OF_COUNTS)
# What `parse_row` raises for a line that is neither a reply nor the header.
BAD_LINE = (ValueError, LookupError, TypeError, RecursionError)
_HASH = "sha256:"
# The quote that closes a provider's id or signature. Scanners flag a long random word in quotes.
_END_OF_ID = re.compile(r'\\"(?<=[\w+/=-]{20}\\")')
_MARKERS = (b"<<<<<<<", b"|||||||", b"=======", b">>>>>>>")
_TO_MEND = "Run `promptreg record`, which keeps every readable reply, then `git add` the file."
TO_SHRINK = (
    "Lower `max_tokens`, record fewer samples, or divide the cases among several named prompts."
)


class Counts(NamedTuple):
    """What some samples came to, where their replies are not what matters."""

    passes: int = 0
    samples: int = 0
    base_passes: int = 0
    base_samples: int = 0
    # For pairs of samples: in how many the base passed and the target did not.
    worse: int = 0
    ending: str = ""


_NO_COUNTS = Counts()
_COUNTS_TYPES = [*map(type, _NO_COUNTS), str]


class Line(NamedTuple):
    case: str
    sample: int
    role: str
    key: str
    reply: Reply
    # For a sample of the base, which cannot be graded again without the base's files: whether it
    # passed, and the base's fingerprint.
    passed: bool = False
    against: str = ""
    # For a line that holds no reply.
    counts: Counts = _NO_COUNTS
    # For an application's request, a short hash of each of its parts.
    outline: str = ""

    @property
    def is_reply(self) -> bool:
        """Says whether `key` is that of a request, which `reply` answers."""
        return self.role in _OF_REPLIES

    @property
    def token_fields(self) -> Json:
        """Returns the tokens to record. A judge's are no part of what a case costs."""
        return self.reply.tokens.fields if self.role in ("model", "embedding") else {}

    def encode(self, replaces: tuple[str, ...] = (), *, bare: bool = False) -> bytes:
        """Writes the line so that no secret scanner takes a hash or an id for a password.

        With `bare`, it is written as formats 1 and 2 had it.
        """
        prefix = "" if bare else _HASH
        against = self.against and prefix + self.against
        fields: Json = {"case": self.case, "sample": self.sample, "role": self.role}
        if self.role == BASE:
            fields |= {"passed": self.passed, "against": against}
        if self.role in _OF_COUNTS:
            counted = self.counts._asdict() | {"against": against}
            fields |= {name: value for name, value in counted.items() if value}
        else:
            fields |= self.reply.to_fields()
        fields |= self.token_fields
        fields |= {"outline": self.outline} if self.outline else {}
        fields |= {"replaces": " ".join(replaces)} if replaces else {}
        text = json.dumps(fields | {"key": prefix + self.key}, ensure_ascii=False)
        if self.reply.payload and not bare:
            payload = '"payload": ' + json.dumps(self.reply.payload, ensure_ascii=False)
            text = text.replace(payload, _END_OF_ID.sub(r"\\u0022", payload))
        # A lone surrogate comes out as its JSON escape.
        return text.encode(errors="backslashreplace") + b"\n"


class Row(NamedTuple):
    """A line as one file has it."""

    line: Line
    # The names of the lines that a refresh replaced with this one.
    replaces: tuple[str, ...]
    raw: bytes

    @property
    def is_bare(self) -> bool:
        """Whether it is spelled the earlier way, which it keeps for as long as it stays."""
        return f'"{_HASH}{self.line.key}"'.encode() not in self.raw


def name_of(raw: bytes) -> str:
    return hashlib.sha256(raw.strip()).hexdigest()[:8]


# The base's file and the target's share most of their lines.
@lru_cache(maxsize=2**16)
def parse_row(raw: bytes) -> Row | int:
    """Parses one line into a recorded reply, or into the header's format number."""
    fields = json.loads(raw.decode())
    if "format" in fields:
        version = fields["format"]
        if type(version) is not int or version < 1:
            raise ValueError
        return version
    case, sample, role, key = fields["case"], fields["sample"], fields["role"], fields["key"]
    if (type(case), type(sample), type(key)) != (str, int, str) or role not in ROLES:
        raise ValueError
    key = key.removeprefix(_HASH)
    if role in _OF_COUNTS:
        counts = Counts(*map(fields.get, Counts._fields, _NO_COUNTS))
        against = fields.get("against", "")
        if [*map(type, (*counts, against))] != _COUNTS_TYPES or min(counts[:5]) < 0:
            raise ValueError
        line = Line(
            case, sample, role, key, Reply(), against=against.removeprefix(_HASH), counts=counts
        )
    else:
        line = Line(case, sample, role, key, Reply.from_fields(fields))
        if "outline" in fields:
            line = line._replace(outline=str.strip(fields["outline"]))
    if role == BASE:
        if (type(fields["passed"]), type(fields["against"])) != (bool, str):
            raise ValueError
        line = line._replace(passed=fields["passed"], against=fields["against"].removeprefix(_HASH))
    return Row(line, tuple(str.split(fields["replaces"])) if "replaces" in fields else (), raw)


class Witness(Protocol):
    """Says whether a file's lines may have been edited. See gate/recording/own_calls.py."""

    restores: bool

    def questions(self, file: "Recordings") -> bool: ...

    def doubts(
        self, file: "Recordings", pairs: Sequence[tuple[Line, Line]], called: float
    ) -> bool: ...


class Recordings:
    """One version's file. Whatever is readable is kept; the rest is in `faults`."""

    def __init__(self, path: str, content: bytes = b"") -> None:
        self.path = path
        self.content = content
        # Without one, every line is believed.
        self.witness: Witness | None = None
        self.rows: list[Row] = []
        self.faults: list[Fault] = []
        # It may hold replies that were not read, so it must not be overwritten.
        self.unreadable = False
        self._has_header = False
        for number, raw in enumerate(content.removeprefix(b"\xef\xbb\xbf").split(b"\n"), 1):
            if raw.strip() and not self.unreadable:
                self._read_line(number, raw)
        named = {(row.line.case, name) for row in self.rows for name in row.replaces}
        cases = {case for case, _ in named}
        self.lines: list[Line] = []
        # Lines that a refresh replaced, and that a merge has brought back.
        self.replaced: list[Line] = []
        for line, _, raw in self.rows:
            is_replaced = line.case in cases and (line.case, name_of(raw)) in named
            (self.replaced if is_replaced else self.lines).append(line)
        if self.lines and not self._has_header:
            self._fault("parse-error", 1, "the header line is missing", _TO_MEND)

    @classmethod
    def read(cls, files: Files, path: str) -> "Recordings":
        if not files.exists(path):
            return cls(path)
        try:
            return cls(path, files.read(path, limits.RECORDINGS_BYTES))
        except UnreadableFile as error:
            recordings = cls(path)
            recordings.unreadable = error.code is not Code.MERGE_CONFLICT
            remedy = error.remedy if recordings.unreadable else _TO_MEND
            if error.code is Code.TOO_LARGE:
                remedy = f"{TO_SHRINK} Then delete the file and run `promptreg record`."
            recordings._fault("missing-file", 1, f"{path} {error}", remedy)
            return recordings

    def _read_line(self, number: int, raw: bytes) -> None:
        if raw.startswith(_MARKERS):
            self._fault("conflict-marker", number, "an unresolved merge conflict", _TO_MEND)
            return
        try:
            parsed = parse_row(raw)
        except BAD_LINE:
            message = "this line is not a recorded reply; the file may be cut short"
            self._fault("parse-error", number, message, _TO_MEND)
            return
        if isinstance(parsed, Row):
            self.rows.append(parsed)
        else:
            self._read_header(number, parsed)

    def _read_header(self, number: int, version: int) -> None:
        self._has_header = True
        if version > FORMAT:
            self.unreadable = True
            self.rows, self.faults = [], []
            message = f"the recordings have format {version}, and this promptreg reads {FORMAT}"
            self._fault("parse-error", number, message, "Upgrade promptreg.")

    def _fault(self, rule: str, line: int, message: str, remedy: str) -> None:
        if not self.faults:  # one remedy mends them all
            place = Source(self.path).at_line(line)
            self.faults.append(Fault(rule, place, message, remedy, stops_loading=True))

    def require_readable(self) -> None:
        """Refuses a file that could not be read. Call it before the file is overwritten."""
        if self.unreadable:
            fault = self.faults[0]
            raise PromptregError(
                f"{fault.place}: {fault.message}. {fault.remedy} Nothing was written."
            )

    @cached_property
    def by_key(self) -> dict[str, tuple[Reply, ...]]:
        """Maps each key to its replies. It has several when a merge brought them together."""
        replies: dict[str, tuple[Reply, ...]] = {}
        for line in self.lines:
            known = replies.get(line.key, ())
            if line.reply not in known:
                replies[line.key] = (*known, line.reply)
        return replies

    @cached_property
    def lines_by_key(self) -> dict[str, list[Line]]:
        by_key: dict[str, list[Line]] = {}
        for line in self.lines:
            by_key.setdefault(line.key, []).append(line)
        return by_key

    @cached_property
    def _first_samples(self) -> dict[str, Line]:
        """Maps the key of each later sample to the first sample of its case."""
        replies = [line for line in self.lines if line.role == "model"]
        first = {line.case: line for line in replies if line.sample == 0}
        return {
            line.key: first[line.case] for line in replies if line.sample and line.case in first
        }

    def is_outdated(self, key: str, newer: "Recordings") -> bool:
        """Says whether this later sample goes with a first one that a refresh has replaced."""
        first = self._first_samples.get(key)
        return first is not None and first.reply not in newer.by_key.get(first.key, (first.reply,))

    @cached_property
    def findings(self) -> dict[str, list[Line]]:
        """Returns the lines that answer no request, by key. An appeal's lines all share one."""
        by_key: dict[str, list[Line]] = {}
        for line in self.lines:
            if not line.is_reply:
                by_key.setdefault(line.key, []).append(line)
        return by_key

    @property
    def disputed_cases(self) -> set[str]:
        """Returns the cases with a request that has several replies."""
        return {e.case for e in self.lines if e.is_reply and len(self.by_key[e.key]) > 1}

    def holding(self, lines: Iterable[Line]) -> "Recordings":
        """Returns the same file, read as if it had these lines."""
        other = Recordings(self.path)
        other.content, other.faults, other.unreadable = self.content, self.faults, self.unreadable
        other.witness = self.witness
        other.rows, other.replaced, other.lines = self.rows, self.replaced, list(lines)
        return other
