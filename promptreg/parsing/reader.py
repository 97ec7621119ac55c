"""Reads a project's files as text or data, and collects what is wrong with them."""

import posixpath
import re
from typing import Any

from promptreg.parsing.attachment import Attachment, as_attachment
from promptreg.parsing.findings import Fault, Invalid, Place, Source
from promptreg.parsing.json_reader import read_json
from promptreg.parsing.yaml_reader import read_yaml
from promptreg.reasons import Code
from promptreg.snapshot.files import Files, UnreadableFile

# The files that `Reader.data` parses.
DATA_EXTENSIONS = (".json", ".yaml", ".yml")
_CONFLICT_MARKER = re.compile(r"^(?:(<{7})(?: .*)?|(={7})|(>{7})(?: .*)?)$", re.MULTILINE)


def join(folder: str, path: str) -> str:
    joined = posixpath.normpath(posixpath.join(folder, path.replace("\\", "/")))
    return "" if joined == "." else joined


def parts_below(folder: str, path: str) -> list[str]:
    """Returns the folders that lead from `folder` to a file in it, and then the file's name."""
    return path[len(folder) :].lstrip("/").split("/")


def extension(path: str) -> str:
    return posixpath.splitext(path)[1].lower()


class Reader:
    def __init__(self, files: Files) -> None:
        self.files = files
        self.faults: list[Fault] = []
        self.sources: dict[str, Source] = {}
        self._attachments: dict[str, Attachment] = {}
        # For each file, the files that it pulls in.
        self._references: dict[str, set[str]] = {}

    def text(self, path: str, wanted_at: Place | None = None) -> Source:
        if wanted_at:
            self._references.setdefault(wanted_at.file, set()).add(path)
        if path not in self.sources:
            try:
                content = self.files.read(path)
            except UnreadableFile as error:
                place = wanted_at or Source(path).start
                raise Invalid("missing-file", place, f"{path} {error}", error.remedy) from None
            self.sources[path] = Source(path, _decode(path, content))
        return self.sources[path]

    def referenced(self, path: str, place: Place) -> Source:
        """Reads the file that another file names, relative to that one."""
        return self.text(_from_top(path, place), place)

    def attachment(self, path: str, place: Place) -> Attachment:
        """Reads the image or PDF that a file names, relative to that one."""
        path = _from_top(path, place)
        self._references.setdefault(place.file, set()).add(path)
        if path not in self._attachments:
            try:
                content = self.files.read(path)
            except UnreadableFile as error:
                remedy = "Make it smaller." if error.code is Code.TOO_LARGE else error.remedy
                raise Invalid("missing-file", place, f"{path} {error}", remedy) from None
            self._attachments[path] = as_attachment(path, content, place)
        return self._attachments[path]

    def data(self, path: str) -> tuple[Any, Place]:
        source = self.text(path)
        parse = read_json if extension(path) == ".json" else read_yaml
        try:
            return parse(path, source.text)
        except Invalid as error:
            raise stray_markup_in(source) or error from None

    def listing(self, folder: str) -> list[str]:
        """Lists the files below `folder`, but not hidden ones or the lock files of spreadsheets."""
        try:
            paths = self.files.under(folder)
        except UnreadableFile as error:
            self.refuse("missing-file", Source(folder).start, f"{folder} {error}", error.remedy)
            return []
        start = len(folder)
        return [path for path in paths if not re.search(r"(^|/)(\.|~\$)", path[start:])]

    def with_references(self, path: str) -> tuple[str, ...]:
        """Returns the file, and those that it has pulled in."""
        return path, *self._references.get(path, ())

    def take_references(self, other: "Reader", path: str) -> None:
        """Notes what a file pulls in, where only `other` has read it."""
        self._references[path] = other._references.get(path, set())

    def failed_since(self, faults_before: int) -> bool:
        """Says whether something did not load after there were that many faults."""
        return any(fault.stops_loading for fault in self.faults[faults_before:])

    def refuse(self, rule: str, place: Place, message: str, remedy: str) -> None:
        self.faults.append(Fault(rule, place, message, remedy, stops_loading=True))


def _from_top(path: str, named_at: Place) -> str:
    if posixpath.isabs(path):
        remedy = "Give a path relative to this file, inside the repository."
        raise Invalid("missing-file", named_at, f"{path} is an absolute path", remedy)
    return join(posixpath.dirname(named_at.file), path)


def _decode(path: str, content: bytes) -> str:
    try:
        return content.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        raise Invalid(
            "parse-error",
            Source(path).at_line(content.count(b"\n", 0, error.start) + 1),
            "the file is not UTF-8",
            'Save it as UTF-8 (in Excel, the type "CSV UTF-8").',
        ) from None


def stray_markup_in(source: Source) -> Invalid | None:
    """Finds what a merge or a paste from a chat left in a data file, which a parser misnames."""
    if source.text.lstrip().startswith("```"):
        place = source.at_offset(source.text.index("```"))
        message = "the file is wrapped in a Markdown code fence"
        return Invalid("parse-error", place, message, "Delete the two lines that start with ```.")
    return conflict_in(source)


def conflict_in(source: Source) -> Invalid | None:
    """Returns the error for the first complete set of merge conflict markers, if there is one."""
    if "<<<<<<<" not in source.text:
        return None
    start, expected = 0, 1
    for marker in _CONFLICT_MARKER.finditer(source.text):
        if marker.lastindex == expected:
            start = marker.start() if expected == 1 else start
            expected += 1
    if expected <= 3:
        return None
    return Invalid(
        "conflict-marker",
        source.at_offset(start),
        "an unresolved merge conflict",
        "Keep the text that you want and delete the three marker lines.",
    )
