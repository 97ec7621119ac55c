"""Writes the commands that promptreg prints, so that each runs as it is shown."""

import os
import re
import shlex

# A report joins spaces, ends code at a backtick and disarms markup, and zsh expands a first `=`.
_CHANGED_WHEN_SHOWN = re.compile(r"  |[`<]|##|^=")
_SAFE_IN_DOUBLE_QUOTES = r'(?:[^"$%!\\\u201c-\u201e]|\\(?=\w))*'
# A command inside a message. It must be shown in one piece.
COMMAND = re.compile("`(?:promptreg|git) [^`]+`")


def word(text: str) -> str:
    """Quotes a text as one shell word, spelling it out for printf if showing would change it."""
    if text.isprintable() and not _CHANGED_WHEN_SHOWN.search(text):
        quoted = shlex.quote(text)
        # cmd.exe knows no single quotes. It, PowerShell and Git Bash read such a text alike.
        if os.name == "nt" and quoted != text and re.fullmatch(_SAFE_IN_DOUBLE_QUOTES, text):
            return f'"{text}"'
        return quoted
    body = text.rstrip("\n")  # which $(...) would drop
    spelled = re.sub(r"[^\w./]", lambda match: _octal(match[0]), body)
    return f"\"$(printf '{spelled}')\"" + "$'\\n'" * (len(text) - len(body))


def _octal(character: str) -> str:
    # These stand for the bytes of a file name that is not UTF-8.
    errors = "surrogateescape" if "\udc80" <= character <= "\udcff" else "surrogatepass"
    return "".join(f"\\{byte:03o}" for byte in character.encode(errors=errors))


def join(*words: str) -> str:
    return " ".join(map(word, words))


def path(relative: str) -> str:
    """Puts `./` before a path that would be taken for a flag or for one of git's patterns."""
    return f"./{relative}" if relative.startswith(("-", ":")) else relative


def flag(name: str, value: str) -> list[str]:
    return [f"{name}={value}"] if value.startswith("-") else [name, value]
