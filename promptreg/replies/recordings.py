"""The recordings file: a header, then one reply a line. See docs/recordings.md."""

import json
import os
from collections.abc import Collection, Iterable
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from promptreg import limits
from promptreg.errors import PromptregError
from promptreg.parsing.findings import Fault, Source
from promptreg.reasons import Code
from promptreg.replies.reply import Reply
from promptreg.snapshot.files import Files, UnreadableFile

FORMAT = 1
CALIBRATION_FILE = "calibration.jsonl"
_HEADER = {"promptreg": "recordings", "format": FORMAT}
_ROLES = ("model", "judge", "embedding")
_MARKERS = (b"<<<<<<<", b"|||||||", b"=======", b">>>>>>>")
_SETTLE = "Run `promptreg record`, which keeps every readable reply, then `git add` the file."


class Line(NamedTuple):
    case: str
    sample: int
    role: str
    key: str
    reply: Reply

    def encode(self) -> bytes:
        fields = {"case": self.case, "sample": self.sample, "role": self.role}
        text = json.dumps(fields | self.reply.to_fields() | {"key": self.key}, ensure_ascii=False)
        # A lone surrogate comes out as its JSON escape.
        return text.encode(errors="backslashreplace") + b"\n"


# The base's file and the target's share most of their lines.
@lru_cache(maxsize=2**16)
def _parse(raw: bytes) -> Line | int:
    """A recorded reply, or the header's format number."""
    fields = json.loads(raw.decode())
    if "format" in fields:
        version = fields["format"]
        if type(version) is not int or version < 1:
            raise ValueError
        return version
    case, sample, role, key = fields["case"], fields["sample"], fields["role"], fields["key"]
    if (type(case), type(sample), type(key)) != (str, int, str) or role not in _ROLES:
        raise ValueError
    return Line(case, sample, role, key, Reply.from_fields(fields))


class Recordings:
    """One version's file. Whatever is readable is kept; the rest is in `faults`."""

    def __init__(self, path: str, content: bytes = b"") -> None:
        self.path = path
        self.content = content
        self.lines: list[Line] = []
        self.faults: list[Fault] = []
        # It may hold replies that were not read, so it must not be overwritten.
        self.unreadable = False
        self._has_header = False
        for number, raw in enumerate(content.removeprefix(b"\xef\xbb\xbf").split(b"\n"), 1):
            if raw.strip() and not self.unreadable:
                self._read_line(number, raw)
        if self.lines and not self._has_header:
            self._fault("parse-error", 1, "the header line is missing", _SETTLE)

    @classmethod
    def read(cls, files: Files, path: str) -> "Recordings":
        if not files.exists(path):
            return cls(path)
        try:
            return cls(path, files.read(path, limits.RECORDINGS_BYTES))
        except UnreadableFile as error:
            recordings = cls(path)
            recordings.unreadable = error.code is not Code.MERGE_CONFLICT
            remedy = error.remedy if recordings.unreadable else _SETTLE
            recordings._fault("missing-file", 1, f"{path} {error}", remedy)
            return recordings

    def _read_line(self, number: int, raw: bytes) -> None:
        if raw.startswith(_MARKERS):
            self._fault("conflict-marker", number, "an unresolved merge conflict", _SETTLE)
            return
        try:
            parsed = _parse(raw)
        except (ValueError, LookupError, TypeError, RecursionError):
            message = "this line is not a recorded reply; the file may be cut short"
            self._fault("parse-error", number, message, _SETTLE)
            return
        if isinstance(parsed, Line):
            self.lines.append(parsed)
        else:
            self._read_header(number, parsed)

    def _read_header(self, number: int, version: int) -> None:
        self._has_header = True
        if version > FORMAT:
            self.unreadable = True
            self.lines, self.faults = [], []
            message = f"the recordings have format {version}, and this promptreg reads {FORMAT}"
            self._fault("parse-error", number, message, "Upgrade promptreg.")

    def _fault(self, rule: str, line: int, message: str, remedy: str) -> None:
        if not self.faults:  # one remedy mends them all
            place = Source(self.path).at_line(line)
            self.faults.append(Fault(rule, place, message, remedy, stops_loading=True))

    def require_readable(self) -> None:
        """Before it is overwritten."""
        if self.unreadable:
            fault = self.faults[0]
            raise PromptregError(
                f"{fault.place}: {fault.message}. {fault.remedy} Nothing was written."
            )

    @cached_property
    def by_key(self) -> dict[str, tuple[Reply, ...]]:
        """A key has several replies when a merge brought them together."""
        replies: dict[str, tuple[Reply, ...]] = {}
        for line in self.lines:
            known = replies.get(line.key, ())
            if line.reply not in known:
                replies[line.key] = (*known, line.reply)
        return replies


def merged_lines(
    old: Iterable[Line], fresh: list[Line], dropped_cases: Collection[str]
) -> list[Line]:
    """A kept line takes the fresh reply to its key, or the key would have two."""
    replies = {line.key: line.reply for line in fresh}
    kept = (line for line in old if line.case not in dropped_cases)
    return [*(line._replace(reply=replies.get(line.key, line.reply)) for line in kept), *fresh]


def encode(lines: Iterable[Line]) -> bytes:
    ordered = sorted(set(lines), key=lambda line: (*line[:2], _ROLES.index(line.role), *line[3:]))
    return json.dumps(_HEADER).encode() + b"\n" + b"".join(line.encode() for line in ordered)


def write(root: Path, path: str, content: bytes) -> None:
    """Replaces the file in one step, so that a killed run leaves the old one or the new one."""
    destination = (root / path).resolve()
    if not destination.is_relative_to(root.resolve()) or ".git" in Path(path).parts:
        raise PromptregError(f"{path} is outside the work tree. Correct `recordings`.")
    draft = destination.with_name(f".{destination.name}.{os.getpid()}.tmp")
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(destination)
        finally:
            draft.unlink(missing_ok=True)
        for abandoned in destination.parent.glob(f".{destination.name}.*.tmp"):
            abandoned.unlink(missing_ok=True)
    except OSError as error:
        raise PromptregError(f"Cannot write {path}: {error.strerror}. It is unchanged.") from None
