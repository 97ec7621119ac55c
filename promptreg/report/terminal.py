"""Builds terminal output: wrapped, coloured if wanted, and with nothing that a terminal obeys."""

import re
import textwrap
from dataclasses import dataclass, field

from promptreg import shell
from promptreg.report.escaping import inert, one_line, visible

_COLOURS = {"red": "1;31", "green": "32", "yellow": "33", "bold": "1", "dim": "2"}
# Stands for a space inside `code` while a line is wrapped; `visible` has removed any real one.
_GLUE = "\x00"


def _glued(code: re.Match[str]) -> str:
    return code[0].replace(" ", _GLUE)


@dataclass
class Page:
    width: int = 100
    colour: bool = False
    verbose: bool = False
    _lines: list[str] = field(default_factory=list)

    def _paint(self, text: str, colour: str) -> str:
        return f"\x1b[{_COLOURS[colour]}m{text}\x1b[0m" if self.colour and colour and text else text

    def line(self, text: str, colour: str = "", *, label: str = "", label_colour: str = "") -> None:
        """One line that is never wrapped."""
        self._add(visible(label), visible(text).replace("\n", "\\n"), colour, label_colour)

    def _add(self, label: str, text: str, colour: str, label_colour: str) -> None:
        if not label.strip():
            label, text = "", label + text
        self._lines.append(
            self._paint(inert(label), label_colour) + self._paint(inert(text.rstrip()), colour)
        )

    def prose(
        self, text: str, colour: str = "", *, label: str = "", label_colour: str = ""
    ) -> None:
        text, commands = shell.COMMAND.subn(_glued, one_line(text))
        glued = re.sub(r"`[^`]{1,70}`", _glued, text)
        self._wrapped([glued], colour, label, label_colour, cuts=not commands)

    def block(
        self, text: str, colour: str = "", *, label: str = "", label_colour: str = ""
    ) -> None:
        """Text whose own line breaks are kept."""
        self._wrapped(visible(text).strip("\n").split("\n"), colour, label, label_colour)

    def _wrapped(
        self,
        paragraphs: list[str],
        colour: str,
        label: str,
        label_colour: str,
        *,
        cuts: bool = True,
    ) -> None:
        """Without `cuts`, a word that is longer than a line stays whole."""
        room = max(self.width - len(label), 20)
        for paragraph in paragraphs:
            # textwrap is quadratic in the length of a word.
            pieces = (paragraph[at : at + 20_000] for at in range(0, len(paragraph), 20_000))
            lines = [
                line
                for piece in pieces
                for line in textwrap.wrap(
                    piece, room, break_on_hyphens=False, break_long_words=cuts
                )
            ]
            for line in lines or [""]:
                self._add(visible(label), line.replace(_GLUE, " "), colour, label_colour)
                label = " " * len(label)

    def gap(self) -> None:
        if self._lines and self._lines[-1]:
            self._lines.append("")

    def table(self, rows: list[list[str]]) -> None:
        cells = [[one_line(cell) for cell in row] for row in rows]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        for number, row in enumerate(cells):
            text = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))
            self.line(text, "bold" if number == 0 else "")

    def __str__(self) -> str:
        text = "\n".join(self._lines).rstrip("\n")
        return text + "\n" if text else ""
