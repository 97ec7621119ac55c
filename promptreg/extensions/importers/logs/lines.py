"""Reads a log one JSON value at a time, so that its size does not matter."""

import gzip
import io
import json
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import IO, Any, NamedTuple

from promptreg import limits
from promptreg.errors import UsageError

_TOO_LONG = f"longer than {limits.FILE_BYTES // limits.MIB} MiB"


class LogLine(NamedTuple):
    number: int
    value: Any = None
    # Why it has no value.
    fault: str = ""


def read_lines(path: str) -> Iterator[LogLine]:
    """Yields the values of a log, which is standard input if `path` is `-`."""
    with opened(path) as raw, io.TextIOWrapper(raw, "utf-8-sig", "surrogateescape") as stream:
        yield from _lines(stream, path)


@contextmanager
def opened(path: str) -> Iterator[Any]:
    """Gives a file's bytes, unpacked. A fault in reading them becomes a UsageError."""
    opener: Any = gzip.open if path.lower().endswith(".gz") else open
    try:
        with sys.stdin.buffer if path == "-" else opener(path, "rb") as stream:
            yield stream
    except (OSError, EOFError, zlib.error) as error:
        raise UsageError(
            f"Cannot read {path}: {getattr(error, 'strerror', '') or error}."
        ) from None


def _lines(stream: IO[str], path: str) -> Iterator[LogLine]:
    for number in count(1):
        text = stream.readline(limits.FILE_BYTES + 1)
        if not text:
            return
        if number == 1 and "\0" in text[:8]:
            raise UsageError(f"{path} is not UTF-8 text. Unpack it, or save it as UTF-8.")
        if len(text) > limits.FILE_BYTES:
            while text and not text.endswith("\n"):
                text = stream.readline(limits.MIB)
            yield LogLine(number, fault=_TOO_LONG)
        elif not text.isspace():
            yield _parsed(number, text)


def _parsed(number: int, text: str) -> LogLine:
    try:
        text.encode()
        # Files that were joined keep their byte order marks.
        return LogLine(number, json.loads(text.lstrip("\ufeff")))
    except UnicodeEncodeError:
        return LogLine(number, fault="not UTF-8")
    except (ValueError, RecursionError):
        return LogLine(number, fault="not a whole JSON value")
