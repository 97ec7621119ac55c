"""Rewrites a JavaScript pattern as a Python one with the same meaning."""

import re

from promptreg.checks.outcome import CheckError
from promptreg.checks.patterns import compile_pattern
from promptreg.extensions.importers.promptfoo.sources import NoEqual

_TOKEN = re.compile(
    r"\\c[A-Za-z]|\\k<\w+>|\\u[0-9a-fA-F]{4}|\\x[0-9a-fA-F]{2}|\\.|\[\^?\]|\(\?<(?=\w)|\{\d+(?:,\d*)?\}|.",
    re.DOTALL,
)
_WORD = "A-Za-z0-9_"
_INSIDE = {r"\d": "0-9", r"\w": _WORD, r"\D": r"\x00-/:-\U0010ffff", "[": r"\[", "[]": r"\[]"}
_INSIDE |= {r"\W": r"\x00-/:-@\[-\^`{-\U0010ffff", "[^]": r"\[^]"}
_OUTSIDE = {
    "$": r"\Z",
    ".": r"[^\n\r\u2028\u2029]",
    "[]": "(?!)",
    "[^]": r"[\s\S]",
    "(?<": "(?P<",
    "{": r"\{",
    r"\d": "[0-9]",
    r"\D": "[^0-9]",
    r"\w": f"[{_WORD}]",
    r"\W": f"[^{_WORD}]",
    r"\b": r"(?a:\b)",
    r"\B": r"(?a:\B)",
}
_MULTILINE = {"^": r"(?<![^\n\r\u2028\u2029])", "$": r"(?![^\n\r\u2028\u2029])"}
_WIDE_SPACE = r"\s\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
# Without the flag `u`, these match half of an emoji.
ANY_CHARACTER = r"(?:(?<![\\[])\.(?![^\[]*\])|\\[SWD]\]?|\[\^(?:\\.|[^\]\\])*\])"
_WIDE = "[\U00010000-\U0010ffff]"
_BY_HALVES = re.compile(rf"{ANY_CHARACTER}\{{|\[[^\]]*{_WIDE}|{_WIDE}[?*+{{]|\A\^\.\$\Z")


def with_flags(pattern: str, flags: str) -> str:
    unicode_only = r"\\[pPu]\{" if "u" in flags else "(?!)"
    if set(flags) - set("gimsu") or re.search(rf"{unicode_only}|\\u[dD][89a-fA-F]", pattern):
        raise NoEqual(f"the pattern /{pattern}/{flags}")
    if "u" not in flags and _BY_HALVES.search(pattern):
        raise NoEqual(f"the pattern /{pattern}/, which takes an emoji for two characters")
    inside, outside, prefix = dict(_INSIDE), dict(_OUTSIDE), "(?i)" * ("i" in flags)
    outside |= _MULTILINE if "m" in flags else {}
    outside |= {".": r"[\s\S]"} if "s" in flags else {}
    if prefix and "u" not in flags and pattern.isascii() and not re.search(r"\\[ux]", pattern):
        # Python would also match the Turkish dotted I and the long s. ASCII mode narrows \s.
        prefix = "(?ai)"
        inside[r"\s"] = _WIDE_SPACE
        outside |= {r"\s": f"[{_WIDE_SPACE}]", r"\S": f"[^{_WIDE_SPACE}]"}
    return to_python(pattern, inside, outside, prefix)


def to_python(
    pattern: str,
    inside: dict[str, str] = _INSIDE,
    outside: dict[str, str] = _OUTSIDE,
    prefix: str = "",
) -> str:
    """Rewrites a pattern. The tables say how a token is written, inside a class and outside."""
    pieces, in_class = [prefix], False
    for token in _TOKEN.findall(pattern):
        table = inside if in_class else outside
        if token in table:
            pieces.append(table[token])
        elif token.startswith(r"\c") and len(token) == 3:
            pieces.append(rf"\x{ord(token[2]) % 32:02x}")
        elif token.startswith(r"\k<"):
            pieces.append(f"(?P={token[3:-1]})")
        elif re.fullmatch(r"\\[A-Za-z]", token) and token[1] not in "bfnrstvS":
            pieces.append(token[1])  # JavaScript reads an unknown escape as the letter
        else:
            pieces.append(token)
        ends_class = token.endswith("]") and token != r"\]"
        in_class = not ends_class if in_class else token == "["
    try:
        compile_pattern(written := "".join(pieces))
    except CheckError as error:
        raise NoEqual(str(error)) from None
    return written
