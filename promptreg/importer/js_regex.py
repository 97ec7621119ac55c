"""Rewrites a JavaScript pattern with no flags as a Python one with the same meaning."""

import re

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


def to_python(pattern: str) -> str:
    pieces, in_class = [], False
    for token in _TOKEN.findall(pattern):
        table = _INSIDE if in_class else _OUTSIDE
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
        in_class = not token.endswith("]") or token == r"\]" if in_class else token == "["
    return "".join(pieces)
