"""RFC 9535 JSONPath, with its two pattern functions under the time limit."""

import re
from functools import lru_cache
from typing import Any

import jsonpath_rfc9535
from iregexp_check import check as is_i_regexp
from jsonpath_rfc9535.function_extensions import Match
from jsonpath_rfc9535.function_extensions._pattern import map_re

from promptreg.checks import patterns
from promptreg.checks.outcome import CheckError
from promptreg.wording import quote


class _Timed(Match):
    def __init__(self, frame: str) -> None:
        self._frame = frame

    def __call__(self, string: object, pattern: object) -> bool:
        if not (isinstance(string, str) and isinstance(pattern, str)):
            return False
        # The library that checks the syntax takes no count of more than one digit.
        if not is_i_regexp(re.sub(r"\{[0-9]+(,[0-9]*)?\}", "{1}", pattern)):
            return False
        return patterns.search(self._frame.format(map_re(pattern)), string) is not None


_ENVIRONMENT = jsonpath_rfc9535.JSONPathEnvironment()
_ENVIRONMENT.function_extensions |= {"match": _Timed(r"\A(?:{})\Z"), "search": _Timed("{}")}


@lru_cache(maxsize=4096)
def compile_path(path: str) -> jsonpath_rfc9535.JSONPathQuery:
    try:
        return _ENVIRONMENT.compile(path)
    except ImportError:
        raise
    except Exception as error:  # besides its own errors, the parser leaks built-in ones
        raise CheckError(f"{quote(path)} is not a JSONPath: {error}") from None


def select(path: str, value: Any) -> list[Any]:
    return [node.value for node in nodes(path, value)]


def nodes(path: str, value: Any) -> list[jsonpath_rfc9535.JSONPathNode]:
    """Returns what a path selects, each as a node with a value and its location."""
    try:
        return list(compile_path(path).finditer(value))
    except jsonpath_rfc9535.JSONPathError as error:
        raise CheckError(f"{quote(path)} failed: {error}") from None
