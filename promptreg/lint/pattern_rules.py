"""check-pattern: a pattern that does not mean what it seems to, or a text that seems to be one."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from promptreg.checks import patterns
from promptreg.checks.case import AnyCheck, Case
from promptreg.checks.outcome import CheckError
from promptreg.lint.scope import Doubt, cases_to_run, misread, with_sense
from promptreg.parsing.findings import Fault
from promptreg.suite.loading import Suite
from promptreg.wording import quote

_IN_SLASHES = r"/(?P<body>(?:\\.|[^/\\])+)/(?P<flags>[gimsuy]{0,4})"
# Not the bars of a table or of <|im_end|>, nor the backslashes of a path or of LaTeX.
_LIKE_A_PATTERN = re.compile(
    r"\w\|\w|\w\.[*+]\??\w|\\[dsw][+*]|\\d\{[0-9]|^\\b.*\\b$|^\(\?i\)|^/[^/]+/g?i$"
    # Wildcards and anchors, but not Markdown's *emphasis*, nor the stars of code.
    r"|^(?!.*\b(?:char|int|void)\*)[^*]*[^\W\d]{2}\.?\*(?: [^*]*)?$|^\*(?!args)[^\W\d]{2}[^*]*$"
    r"|^\.\*[^\W\d]{2}|^\^[^\W\d]{2}|^[^$]*[a-z]{3}\$$"
)
_LOOKS_AROUND = r"\(\?<?[=!]|\\[bBGmM]|\(\*"
_WITH_PATTERNS = ("not_contains", "regex", "not_regex", "count", "any_of", "none_of")
_SEARCH_FOR_TEXT = ("not_contains", "contains", "contains_any")
_NEEDS_A_CHARACTER = "Remove a stray |, or write + in place of * or ?."
# As in \\bSorry\\b, \\d+ and \\., but not in LaTeX's \\boxed or \\( or in C:\\data.
_DOUBLED = (
    r"(?<![\\\[^])\\\\(?:[dswDSW](?![A-Za-z])|b(?![a-z])|b.*\\\\b(?![a-z])|s(?=[A-Z])"
    r"|\.(?![*+?])|\$[0-9]|\?\Z)"
)
_VERBOSE = r"\(\?[a-zA-Z]*x"
_NEVER_A_NEWLINE = r"[\w ]|\\[dw]|\[(?:0-9|\\d)[,.]*\]"


def looks_like_pattern(text: str) -> bool:
    return bool(_LIKE_A_PATTERN.search(text))


def check_pattern(suite: Suite) -> Iterator[Fault]:
    for case in cases_to_run(suite):
        for outer in (each for each in case.all_checks if each.kind.name in _WITH_PATTERNS):
            for check, forbids in with_sense(outer):
                for doubt in _doubts_about(check, case, forbids):
                    # The other doubts are about a pattern that is never found.
                    disarms = forbids != (doubt[1] == _NEEDS_A_CHARACTER) and not outer.soft
                    yield misread("check-pattern", check, doubt, case, disarms=disarms)


def _doubts_about(check: AnyCheck, case: Case, forbids: bool) -> list[Doubt]:
    kind = check.kind.name
    if forbids and kind in _SEARCH_FOR_TEXT:
        # A variable's value is data, which may hold anything.
        suspects = filter(_LIKE_A_PATTERN.search, check.value)
        return [_read_as_text(text, kind) for text in suspects if _is_written(text, case)]
    if kind in ("regex", "not_regex"):
        return [doubt for pattern in check.value for doubt in _doubts(pattern, kind)]
    has_pattern = kind == "count" and "regex" in check.value
    return list(_doubts(check.value["regex"], kind)) if has_pattern else []


def _is_written(text: str, case: Case) -> bool:
    written = (each for turn in case.turns for top in turn.written_checks for each in top.walk())
    return any(each.kind.name in _SEARCH_FOR_TEXT and text in each.value for each in written)


def _read_as_text(text: str, kind: str) -> Doubt:
    remedy = "Use `not_regex`, or a list of texts. If the signs are meant, escape them there."
    return f"{quote(text)} looks like a pattern, but `{kind}` reads it as text", remedy


@lru_cache(maxsize=4096)
def _doubts(pattern: str, kind: str) -> tuple[Doubt, ...]:
    try:
        matches_empty = patterns.search(pattern, "") is not None
    except CheckError:
        return ()  # check-invalid reports it
    if not pattern or re.search(_VERBOSE, pattern):
        return ()
    pieces = patterns.pieces(pattern)
    found = [*_slashes(pattern, kind), *_misplaced_anchors(pattern, pieces)]
    if re.search(_DOUBLED, pattern):
        meant = pattern.replace("\\\\", "\\")
        message = f"the doubled backslash in /{pattern}/ looks for a backslash in the reply"
        found.append((message, f"Write '{meant}', in single quotes. If it is meant, write [\\\\]."))
    if matches_empty and _holds_anywhere(pattern, pieces):
        message = f"{quote(pattern)} needs no character, so it is found in every text"
        found.append((message, _NEEDS_A_CHARACTER))
    return tuple(found)


def _slashes(pattern: str, kind: str) -> Iterator[Doubt]:
    """Reports a pattern in slashes. An unflagged `regex` may be a path, and else fails visibly."""
    written = re.fullmatch(_IN_SLASHES, pattern)
    if written and (written["flags"] or kind != "regex"):
        flags = "".join(flag for flag in "ims" if flag in written["flags"])
        meant = (f"(?{flags})" if flags else "") + written["body"]
        remedy = f"Write {meant}. If the slashes are meant, start with \\/."
        yield f"the slashes of {quote(pattern)} are looked for too", remedy


def _misplaced_anchors(pattern: str, pieces: list[str]) -> Iterator[Doubt]:
    for at, (one, other) in enumerate(pairwise(pieces)):
        is_optional = "".join(pieces[at + 2 : at + 3]).startswith(("?", "*", "{0", "{,"))
        if one == "$" and re.fullmatch(_NEVER_A_NEWLINE, other) and not is_optional:
            yield _anchor("$", "end", pattern)
        if other == "^" and one.isalnum():
            yield _anchor("^", "start", pattern)


def _anchor(sign: str, place: str, pattern: str) -> Doubt:
    message = f"{sign} means the {place} of the text, so it never matches in {quote(pattern)}"
    return message, f"For the sign itself write \\{sign}, in single quotes."


def _holds_anywhere(pattern: str, pieces: list[str]) -> bool:
    """Says whether a match of the empty text is also one at the start or the end of any other."""
    is_enclosed = {"^", r"\A"} & {*pieces} and {"$", r"\Z", r"\z"} & {*pieces}
    return not (is_enclosed or re.search(_LOOKS_AROUND, pattern))
