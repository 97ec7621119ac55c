"""Markdown that holds outside text. GitHub and GitLab find no link or mention inside code."""

import re
import textwrap
from collections.abc import Iterable, Sequence

from promptreg import shell
from promptreg.report.escaping import markdown, markup, one_line
from promptreg.wording import shorten

_MOST_OF_A_MESSAGE = 600
_MOST_OF_A_NAME = 200
# A comment does not wrap the lines of a code block.
_WIDTH = 100


def code(text: str) -> str:
    """Sets text as inline code. It does not suit a table's cell, where a `|` would end it."""
    most = _MOST_OF_A_MESSAGE if shell.COMMAND.fullmatch(f"`{text}`") else _MOST_OF_A_NAME
    text = shorten(one_line(text), most)
    if re.search("[`<]|##", text):
        return f"<code>{markdown(text)}</code>"
    return f"`{text}`" if text else ""


def message(text: str) -> str:
    """Writes one of our own messages, with its `code` set as such."""
    parts = re.split("`([^`]*[^`\\s][^`]*)`", shorten(one_line(text), _MOST_OF_A_MESSAGE))
    return "".join(code(part) if at % 2 else _prose(part) for at, part in enumerate(parts))


def _prose(text: str) -> str:
    return " ".join(map(markdown, text.split(" ")))


def diff_block(lines: Iterable[tuple[str, str]]) -> str:
    """Writes a block of diff lines, each from a mark, such as `+`, and a text."""
    body = "\n".join(
        f"{mark} {line}"
        for mark, text in lines
        for line in textwrap.wrap(one_line(text), _WIDTH, break_on_hyphens=False) or ["(empty)"]
    )
    # Unlike a fence, this leaves none of the text's own tags in the file for any reader to obey.
    escaped = markup(body).replace("&quot;", '"').replace("&#x27;", "'")
    return f'<pre lang="diff"><code>{escaped}</code></pre>\n' if body else ""


def folded(summary: str, name: str, text: str, language: str = "text") -> str:
    """Folds text under a summary, in one line of HTML, so that no line of it can end the block."""
    label = f"{summary} <code>{markup(shorten(one_line(name), _MOST_OF_A_NAME))}</code>"
    lines = markup(text).replace("\n", "&#10;")
    return f'<details><summary>{label}</summary><pre lang="{language}">{lines}</pre></details>\n\n'


def table_lines(table: Sequence[Sequence[str]]) -> tuple[str, list[str]]:
    """Returns a table's header with its rule, and then its rows."""
    header, *rows = (
        "| " + " | ".join(markdown(shorten(cell, _MOST_OF_A_NAME)) for cell in row) + " |\n"
        for row in table
    )
    return header + "|" + "---|" * len(table[0]) + "\n", rows
