"""A text in spans: the words that changed, and those that broke a check or met one."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from promptreg.checks.json_spans import Range
from promptreg.report.differences import differences, quick_differences

# Where they overlap, the first wins.
Style = Literal["broke", "met", "added", "removed"]
_STYLES: tuple[Style, ...] = ("broke", "met", "added", "removed")


class Mark(NamedTuple):
    start: int
    end: int
    style: Style


class Span(NamedTuple):
    text: str
    style: Style | None = None


# By the text of a reply, what the checks have to show in it.
Marks = dict[str, list[Mark]]


class Comparison(NamedTuple):
    """A text in base and target. None stands for a side that lacks it."""

    was: list[Span] | None
    now: list[Span] | None
    is_same: bool = False
    note: str = ""


def styled(ranges: Sequence[Range], style: Style) -> list[Mark]:
    return [Mark(start, end, style) for start, end in ranges if start < end]


def spans(text: str, marks: Sequence[Mark] = ()) -> list[Span]:
    stretches = groupby(_stretches(text, marks), key=lambda span: span.style)
    return [Span("".join(span.text for span in same), style) for style, same in stretches]


def _stretches(text: str, marks: Sequence[Mark]) -> Iterator[Span]:
    edges = [(len(text), 0, _STYLES[0])]
    for start, end, style in marks:
        edges += (start, 1, style), (end, -1, style)
    depth = dict.fromkeys(_STYLES, 0)
    start = 0
    for end, step, style in sorted(edges):
        end -= text[end - 1 : end + 1] == "\r\n"  # a lone half of it would be shown as an escape
        if start < end:
            yield Span(text[start:end], next((each for each in _STYLES if depth[each]), None))
            start = end
        depth[style] += step


def compare(
    was: str | None, now: str | None, base_marks: Marks, marks: Marks, *, quick: bool = False
) -> Comparison:
    old, new = base_marks.get(was or "", []), marks.get(now or "", [])
    if was is None or now is None:
        return Comparison(
            None if was is None else spans(was, old), None if now is None else spans(now, new)
        )
    if was == now:
        return Comparison(None, spans(now, new), is_same=True)
    changed = (quick_differences if quick else differences)(was, now)
    return Comparison(
        spans(was, old + styled(changed.old, "removed")),
        spans(now, new + styled(changed.new, "added")),
        note=changed.note,
    )
