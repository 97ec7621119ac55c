"""HTML for coverage (the prompt, shaded) and for history (the score, and its changes)."""

from itertools import groupby, pairwise
from math import ceil, floor
from typing import NamedTuple
from urllib.parse import quote

from promptreg.extensions.diagnosis.coverage import Coverage, VersionCoverage
from promptreg.extensions.diagnosis.history import Point, ScoreHistory
from promptreg.extensions.diagnosis.score_changes import Entry, entries_by_prompt
from promptreg.report import phrases
from promptreg.report.html.page import page

# The chart's height is in pixels. Across, it is in percent, so that its text never shrinks.
_HEIGHT, _MARGIN = 200, 14
_NOTES = {"unguarded": "unguarded", "unknown": "not measured"}


class _Line(NamedTuple):
    number: int
    text: str
    shade: str
    note: str
    # Set on the first line of an unguarded instruction.
    anchor: str
    instruction: str


class _Dot(NamedTuple):
    entry: Entry
    x: float
    y: float


class _Chart(NamedTuple):
    """The chart of scores, oldest first, with a step for each commit."""

    dots: list[_Dot]
    lines: list[tuple[_Dot, _Dot]]
    # The height of each label of the axis.
    levels: dict[str, float]


def render_coverage(report: Coverage) -> str:
    heading = phrases.plan(report) or (
        "Coverage" if report.result == "passed" else phrases.verdict(report)
    )
    versions = [(each, _shaded(each, n)) for n, each in enumerate(report.versions, 1)]
    return page("coverage.html", report, heading, __package__, versions=versions)


def _shaded(version: VersionCoverage, ordinal: int) -> dict[str, list[_Line]]:
    files: dict[str, list[_Line]] = {}
    above = None
    parts = ((line.file, line.number, *part) for line in version.lines for part in line.parts)
    for at, (file, number, text, each) in enumerate(parts, 1):
        shade = note = ""
        if each:
            shade = "guarded" if each.guarded_by else "unguarded" if each.measured else "unknown"
            note = "" if each is above else each.guard or _NOTES[shade]
        anchor = f"line-{ordinal}-{at}" if note and shade == "unguarded" else ""
        line = _Line(number, text, shade, note, anchor, each.text if each else "")
        files.setdefault(file, []).append(line)
        above = each
    return files


def render_history(report: ScoreHistory) -> str:
    prompts = [(name, own[::-1], _chart(own)) for name, own in entries_by_prompt(report)]
    return page(
        "history.html",
        report,
        "Scores over time",
        __package__,
        prompts=prompts,
        score=Point.counted,
        height=_HEIGHT,
        anchor=_anchor,
    )


def _anchor(point: Point) -> str:
    return quote(f"{point.commit[:7]}-{point.prompt}-{point.version}").replace("%", "")


def _axis(scores: list[float]) -> range:
    """Returns the round percentages that enclose the scores, so that a small change is seen."""
    low, high = (round(100 * pick(scores, default=end), 6) for pick, end in ((min, 0), (max, 1)))
    step = next(each for each in (1, 2, 5, 10, 25) if 4 * each >= high - low)
    top = max(ceil(high / step), 2)
    return range(min(floor(low / step), top - 2) * step, top * step + 1, step)


def _chart(entries: list[Entry]) -> _Chart:
    """Plots a line through each commit's newest version. A commit with no score breaks it."""
    commits = [list(own) for _, own in groupby(entries, key=lambda entry: entry.point.commit)]
    axis = _axis([each.point.score for each in entries if each.point.score is not None])

    def _y(score: float) -> float:
        share = (100 * score - axis[0]) / (axis[-1] - axis[0])
        return round(_HEIGHT - 2 * _MARGIN - share * (_HEIGHT - 3 * _MARGIN), 1)

    dots = []
    on_line: list[_Dot | None] = []
    for number, own in enumerate(commits):
        x = round(100 * number / max(len(commits) - 1, 1), 2)
        scored = [_Dot(e, x, _y(e.point.score)) for e in own if e.point.score is not None]
        dots += scored
        on_line.append(scored[0] if own[0].point.score is not None else None)
    lines = [(start, end) for start, end in pairwise(on_line) if start and end]
    return _Chart(dots, lines, {f"{level}%": _y(level / 100) for level in axis})
