"""A unified diff for a page: its lines, with the words that changed in them."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from promptreg.report.differences import differences
from promptreg.report.html.marks import Span, Style, spans, styled
from promptreg.wording import shorten, some

_HUNK = re.compile(r"@@ -\d+(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
# The parts whose lines are settings.
_SETTINGS = re.compile(r"(?:.*/)?settings|(judge|embeddings)")
# A diff is open if it takes about this many rows, with its long lines wrapped and folded.
_MOST_OPEN_ROWS = 25


class Line(NamedTuple):
    # `+`, `-`, a space, or `@` for where a stretch starts.
    sign: str
    spans: list[Span]

    @property
    def text(self) -> str:
        return "".join(each.text for each in self.spans)


class Part(NamedTuple):
    name: str
    lines: list[Line]


class Diff(NamedTuple):
    parts: list[Part]
    # Names what was edited, for when the diff is closed.
    summary: str
    is_short: bool


def read(diff: str) -> Diff:
    parts = _parts(diff)
    names = [name for part in parts for name in _names(part)]
    names.sort(key=lambda name: "model" not in name.split()[:2])
    rows = sum(1 + min(len(line.text) // 120, 6) for part in parts for line in part.lines)
    return Diff(parts, some(names, 6), rows <= _MOST_OPEN_ROWS)


def _parts(diff: str) -> list[Part]:
    """Reads each hunk by its counts, since a line of text may look like a header."""
    parts: list[Part] = []
    lines = iter(diff.split("\n"))
    for line in lines:
        if line.startswith("+++ "):
            parts.append(Part(line[4:], []))
        elif hunk := _HUNK.fullmatch(line):
            left, own = int(hunk[1] or 1) + int(hunk[3] or 1), []
            while left > 0:
                own.append(next(lines))
                left -= 1 + own[-1].startswith(" ")
            if int(hunk[2]) > 1:
                parts[-1].lines.append(Line("@", [Span(f"line {hunk[2]}")]))
            parts[-1].lines.extend(_marked(own))
    return parts


def _marked(lines: list[str]) -> Iterator[Line]:
    for is_kept, group in groupby(lines, lambda line: line.startswith(" ")):
        own = list(group)
        was, now = ("\n".join(e[1:] for e in own if e[0] == sign) for sign in "-+")
        if is_kept or not (was and now):
            yield from (Line(each[0], [Span(each[1:])]) for each in own)
            continue
        changed = differences(was, now)
        yield from _by_line("-", was, changed.old, "removed")
        yield from _by_line("+", now, changed.new, "added")
        if changed.note:
            yield Line("@", [Span(changed.note)])


def _by_line(sign: str, text: str, ranges: list[tuple[int, int]], style: Style) -> list[Line]:
    lines = [Line(sign, [])]
    for span in spans(text, styled(ranges, style)):
        first, *others = (Span(each, span.style) for each in span.text.split("\n"))
        lines[-1].spans.append(first)
        lines += (Line(sign, [each]) for each in others)
    return lines


def _names(part: Part) -> list[str]:
    """Names a part, or else each of its settings that changed, with both values."""
    if not (match := _SETTINGS.fullmatch(part.name)):
        return [part.name]
    was, now = (
        dict(line.text.partition(": ")[::2] for line in part.lines if line.sign == sign)
        for sign in "-+"
    )
    lead = f"{match[1]} " if match[1] else ""
    values = {key: [shorten(e.get(key, "unset"), 40) for e in (was, now)] for key in now | was}
    return [f"{lead}{key} ({old} \u2192 {new})" for key, (old, new) in values.items()]
