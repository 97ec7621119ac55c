"""Paths that are built from constants, and the files that are read by them."""

import posixpath
from dataclasses import dataclass, replace

from promptreg.extensions.sources.python.values import Package, plain
from promptreg.extensions.sources.text import Piece, SourceText, Value, dynamic, lines_of
from promptreg.parsing.findings import Place
from promptreg.parsing.reader import Reader, join
from promptreg.snapshot.files import folders_above

_UNCHANGED = ("resolve", "absolute", "os.path.abspath", "os.path.realpath", "os.path.normpath")


@dataclass(frozen=True)
class FilePath:
    path: str
    # A `str`, and not a `Path`.
    is_text: bool = False
    # It starts from the working folder, and not from the top of the repository.
    is_loose: bool = False


@dataclass(frozen=True)
class OpenFile:
    path: FilePath
    encoding: str


@dataclass(frozen=True)
class Parents:
    path: FilePath


def as_path(value: Value, place: Place) -> FilePath:
    return (
        value if isinstance(value, FilePath) else below(FilePath("", is_loose=True), [value], place)
    )


def below(folder: FilePath, parts: list[Value], place: Place) -> FilePath:
    for part in parts:
        name = part.path if isinstance(part, FilePath) and part.is_loose else plain(part, place)
        if not isinstance(name, str) or name.startswith(("/", "~")):
            raise dynamic(place, "this path is not within the repository")
        folder = replace(folder, path=join(folder.path, name))
    return folder


def above(path: FilePath, levels: int = 1) -> FilePath:
    return replace(path, path=join(path.path, "../" * min(levels, 100)))


def function(name: str, arguments: list[Value], place: Place) -> Value:
    """Applies a function of paths, or returns None if `name` is not one."""
    match name, arguments:
        case "pathlib.Path" | "pathlib.PurePath" | "os.path.join", [first, *rest]:
            path = below(as_path(first, place), rest, place)
            return replace(path, is_text=name == "os.path.join")
        case "os.path.dirname", [FilePath() as path]:
            return replace(above(path), is_text=True)
        case "str" | "os.fspath", [FilePath() as path]:
            return replace(path, is_text=True)
        case _, [FilePath() as path] if name in _UNCHANGED:
            return replace(path, is_text=True)
        case "importlib.resources.files", [Package(stem)]:
            return FilePath(stem)
    return None


def method(name: str, path: FilePath, arguments: list[Value], place: Place) -> Value:
    """Applies a method that gives a path, or returns None if `name` is not one."""
    if name in ("joinpath", "with_name"):
        return below(above(path) if name == "with_name" else path, arguments, place)
    if name == "with_suffix" and len(arguments) == 1:
        return replace(path, path=f"{posixpath.splitext(path.path)[0]}{plain(arguments[0], place)}")
    return path if name in _UNCHANGED else None


def opened(path: Value, options: dict[str, Value], place: Place) -> OpenFile:
    given = plain(options, place)
    encoding = str(given.pop("encoding", None) or "utf-8").lower().replace("_", "-")
    is_plain = given.pop("mode", "r") in ("r", "rt") and given.keys() <= {"errors"}
    if not is_plain or encoding not in ("utf-8", "utf8", "utf-8-sig"):
        raise dynamic(place, "this file is not read as plain UTF-8 text")
    return OpenFile(as_path(path, place), encoding)


def read(file: OpenFile, place: Place, reader: Reader) -> SourceText:
    path = _located(file.path, place, reader)
    source = reader.text(path, place)
    lines = lines_of(source.text) or [""]
    # The reader drops a byte order mark, and Python keeps it.
    if file.encoding != "utf-8-sig" and reader.files.read(path).startswith(b"\xef\xbb\xbf"):
        lines[0] = f"\ufeff{lines[0]}"
    numbered = enumerate((line.replace("\r", "\n") for line in lines), 1)
    pieces = tuple(Piece(line, source.at_line(number)) for number, line in numbered if line)
    return SourceText(pieces, source.at_line(1))


def _located(path: FilePath, place: Place, reader: Reader) -> str:
    if path.path.split("/")[0] == "..":
        raise dynamic(place, "this path is not within the repository")
    if not path.is_loose:
        return path.path
    candidates = (join(folder, path.path) for folder in folders_above(place.file))
    found = list(filter(reader.files.exists, candidates))
    if len(found) != 1:
        raise dynamic(place, f"which file {path.path} is depends on the working folder")
    return found[0]
