"""Writes the script for a command. A case's values are never part of its text.

Each placeholder becomes a quoted reference to an environment variable, so the shell passes the
value on as one word and does not read it.
"""

import re
import shlex
from collections.abc import Mapping

from promptreg.prompts.templates.placeholders import fill, placeholders_in

_CLOSERS = {"'": "'", '"': '"', "`": "`", "$((": "))", "$(": ")", "(": ")", "${": "}"}
# What opens something inside each kind of quote. Elsewhere all of `_CLOSERS` do.
_OPENERS = {"'": (), '"': ("`", "$((", "$(", "${")}
_UNQUOTABLE = {"`": "backquotes", "$((": "$((...))", "${": "${...}"}
_TOKEN = re.compile(r"\0[^\0]*\0|\$\(\(|\$[({]|<<-?[ \t]*[^\s;&|<>()]+|.", re.DOTALL)
_READS_AGAIN = re.compile(
    r"^\s*((then|do|else|\{)\s+)?eval\s|(^|[\s/])(ba|da|z|k)?sh\s+(-\w+\s+)*-\w*c\s+\S*$"
)


class NotAWord(Exception):
    """A placeholder stands where its value could not stay one unread word. It says where."""


def word_variables(command: str) -> dict[str, str]:
    """Returns the environment variable that carries each placeholder's value."""
    return {name: f"PROMPTREG_WORD_{n}" for n, name in enumerate(placeholders_in(command), 1)}


def with_references(command: str) -> str:
    """Replaces each placeholder as the quotes around it demand. Raises NotAWord."""
    marked = fill(command, {name: f"\0{each}\0" for name, each in word_variables(command).items()})
    script, at = "", 0
    inside: list[str] = []
    # The simple command so far, less what is quoted, and the ends of here-documents to come.
    words, documents = "", list[str]()
    while found := _TOKEN.match(marked, at):
        token, quote = found[0], inside[-1] if inside else ""
        is_bare = quote not in _OPENERS
        if token[0] == "\0":
            script += _reference(token.strip("\0"), inside, words)
            at, words = found.end(), words + "_"
            continue
        if quote and marked.startswith(_CLOSERS[quote], at):
            token = _CLOSERS[inside.pop()]
        elif token in _OPENERS.get(quote, _CLOSERS):
            inside.append(token)
        elif token == "\\" and quote != "'":
            token = marked[at : at + 2].rstrip("\0")
        elif not is_bare:
            token = token[0]
        elif token == "#" and words[-1:] in ("", " ", "\t"):
            token = marked[at:].partition("\n")[0]
        elif token.startswith("<<") and "$((" not in inside:
            documents.append(re.sub(r"^<<-?\s*|['\"\\]", "", token))
        elif token == "\n":
            token = _with_documents(marked[at:], documents)
        at, script = at + len(token), script + token.replace("\0", "")
        words = "" if is_bare and token[0] in ";&|(\n" else words + (token if is_bare else "_")
    return script


def _reference(variable: str, inside: list[str], words: str) -> str:
    if where := next((_UNQUOTABLE[each] for each in inside if each in _UNQUOTABLE), ""):
        raise NotAWord(where)
    if _READS_AGAIN.search(words):
        raise NotAWord("the script of `eval` or `sh -c`")
    value = f"${{{variable}}}"
    return {'"': value, "'": f"'\"{value}\"'"}.get(inside[-1] if inside else "", f'"{value}"')


def _with_documents(rest: str, documents: list[str]) -> str:
    """Returns a line break with the here-documents that follow it, which it takes off the list."""
    end = 1
    while documents:
        last_line = re.compile(rf"^\t*{re.escape(documents.pop(0))}(\n|\Z)", re.MULTILINE)
        end = found.end() if (found := last_line.search(rest, end)) else len(rest)
    if "\0" in rest[:end]:
        raise NotAWord("a here-document")
    return rest[:end]


def in_shell(script: str, environment: Mapping[str, str]) -> tuple[str, ...]:
    """Returns the command that runs a script. It sets the variables that macOS keeps from sh."""
    dropped = (name for name in environment if re.fullmatch(r"DYLD_\w+", name, re.ASCII))
    exports = "".join(f"export {name}={shlex.quote(environment[name])}; " for name in dropped)
    return "/bin/sh", "-c", exports + script
