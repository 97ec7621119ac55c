"""Builds terminal output: wrapped, coloured if wanted, and with nothing that a terminal obeys."""

import re
import textwrap
from dataclasses import field

from promptreg import shell
from promptreg.frozen import mutable
from promptreg.report.escaping import inert, one_line, visible

_COLOURS = {"red": "1;31", "green": "32", "yellow": "33", "bold": "1", "dim": "2"}
# Stands for a space inside `code` while a line is wrapped; `visible` has removed any real one.
_GLUE = "\x00"


def _glued(code: re.Match[str]) -> str:
    return code[0].replace(" ", _GLUE)


@mutable
class Page:
    width: int = 100
    colour: bool = False
    verbose: bool = False
    _lines: list[str] = field(default_factory=list)

    def _paint(self, text: str, colour: str) -> str:
        return f"\x1b[{_COLOURS[colour]}m{text}\x1b[0m" if self.colour and colour and text else text

    def _hang(self, lines: list[str], label: str, label_colour: str, colour: str = "") -> None:
        """Adds the first line after the label, and the others beneath that line."""
        for line in lines:
            lead, text = (visible(label), line) if visible(label).strip() else ("", label + line)
            text = inert(text.replace(_GLUE, " ").rstrip())
            self._lines.append(self._paint(inert(lead), label_colour) + self._paint(text, colour))
            label = " " * len(label)

    def line(self, text: str, colour: str = "", *, label: str = "", label_colour: str = "") -> None:
        """Adds one line, which is never wrapped."""
        self._hang([visible(text).replace("\n", "\\n")], label, label_colour, colour)

    def prose(
        self, text: str, colour: str = "", *, label: str = "", label_colour: str = ""
    ) -> None:
        text, commands = shell.COMMAND.subn(_glued, one_line(text))
        glued = re.sub(r"`[^`]{1,70}`", _glued, text)
        self._hang(self._wrap(glued, label, cuts=not commands), label, label_colour, colour)

    def fact(self, label: str, text: str) -> None:
        """Adds prose after a faint label."""
        self.prose(text, label=label, label_colour="dim")

    def block(self, label: str, text: str, colour: str = "") -> None:
        """Adds text and keeps its line breaks. The label has its colour, or else is faint."""
        paragraphs = visible(text).strip("\n").split("\n")
        lines = [line for each in paragraphs for line in self._wrap(each, label)]
        self._hang(lines, label, colour or "dim", colour)

    def _wrap(self, paragraph: str, label: str, *, cuts: bool = True) -> list[str]:
        """Wraps a paragraph. Without `cuts`, a word that is longer than a line stays whole."""
        room = max(self.width - len(label), 20)
        wrapper = textwrap.TextWrapper(room, break_on_hyphens=False, break_long_words=cuts)
        # textwrap is quadratic in the length of a word.
        pieces = (paragraph[at : at + 20_000] for at in range(0, len(paragraph), 20_000))
        return [line for piece in pieces for line in wrapper.wrap(piece)] or [""]

    def gap(self) -> None:
        if self._lines and self._lines[-1]:
            self._lines.append("")

    def table(self, rows: list[list[str]], below: dict[int, list[str]] | None = None) -> None:
        """Adds rows in columns. `below` has the notes that follow a row, by its index."""
        cells = [[one_line(cell) for cell in row] for row in rows]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        for number, row in enumerate(cells):
            text = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))
            self.line(text, "bold" if number == 0 else "")
            for note in (below or {}).get(number, ()):
                self.prose(note, "dim", label=" " * (widths[0] + 2))

    def __str__(self) -> str:
        text = "\n".join(self._lines).rstrip("\n")
        return text + "\n" if text else ""
