"""Regular expressions, under a time limit."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from promptreg import limits
from promptreg.checks.outcome import CheckError
from promptreg.wording import quote

_PIECE = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*+\]|\{([0-9]{1,12})(?:,[0-9]*)?\}|.", re.DOTALL)
_BRACE = re.compile(r"\\[pPN]\{[^}]*\}|\\.|\{[0-9]*,?[0-9]*\}|\{", re.DOTALL)


def pieces(pattern: str) -> list[str]:
    """Splits a pattern into its escapes, classes, counted repeats and other characters."""
    return [piece[0] for piece in _PIECE.finditer(pattern)]


def _unrolled_size(pattern: str) -> int:
    """Sizes a pattern with counted repeats written out, as the engine does with no limit."""
    sizes, last = [0], 0
    for piece in _PIECE.finditer(pattern):
        if piece[0] == "(":
            sizes.append(0)
            continue
        if piece[1]:
            last *= max(int(piece[1]) - 1, 0)
        else:
            last = sizes.pop() if piece[0] == ")" and len(sizes) > 1 else 1
        sizes[-1] += last
        if sizes[-1] > limits.REGEX_REPEATS:
            break
    return sum(sizes)


def _with_literal_braces(pattern: str) -> str:
    """Escapes the braces of `/users/{id}`: text to Python, but a fuzzy match to the engine."""
    return _BRACE.sub(lambda match: "\\{" if match[0] == "{" else match[0], pattern)


@lru_cache(maxsize=4096)
def compile_pattern(pattern: str) -> Any:
    import regex

    if _unrolled_size(pattern) > limits.REGEX_REPEATS:
        raise CheckError(
            f"the pattern {quote(pattern)} repeats over {limits.REGEX_REPEATS:,} times"
        )
    try:
        with warnings.catch_warnings(action="ignore"):
            return regex.compile(_with_literal_braces(pattern))
    except ImportError:
        raise
    except Exception as error:  # besides its own error, the compiler leaks built-in ones
        raise CheckError(f"the pattern {quote(pattern)} does not compile: {error}") from None


@contextmanager
def _time_limit(pattern: str) -> Iterator[None]:
    try:
        yield
    except (TimeoutError, MemoryError):
        message = (
            f"the pattern {quote(pattern)} ran for over {limits.REGEX_SECONDS:g} s; simplify it"
        )
        raise CheckError(message) from None


def search(pattern: str, text: str) -> str | None:
    """Returns the text of the first match, or None."""
    with _time_limit(pattern):
        match = compile_pattern(pattern).search(text, timeout=limits.REGEX_SECONDS)
    return match[0] if match else None


def spans(pattern: str, text: str) -> list[tuple[int, int]]:
    with _time_limit(pattern):
        matches = compile_pattern(pattern).finditer(text, timeout=limits.REGEX_SECONDS)
        return [match.span() for match in matches]


def count_matches(pattern: str, text: str) -> int:
    with _time_limit(pattern):
        return len(compile_pattern(pattern).findall(text, timeout=limits.REGEX_SECONDS))
