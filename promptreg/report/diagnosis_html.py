"""HTML for coverage (the prompt, shaded) and for history (a chart of the score)."""

from collections.abc import Iterator
from typing import NamedTuple

from promptreg.diagnose.coverage import Coverage, VersionCoverage
from promptreg.diagnose.history import History, Point
from promptreg.report import phrases
from promptreg.report.html_page import page

_WIDTH, _HEIGHT, _LEFT, _MARGIN = 720, 240, 52, 28


class _Line(NamedTuple):
    text: str
    shade: str = ""
    note: str = ""


class _Dot(NamedTuple):
    point: Point
    x: float
    y: float


class _Chart(NamedTuple):
    """Oldest first, a step for each commit."""

    dots: list[_Dot]
    lines: list[list[_Dot]]


def render_coverage(report: Coverage) -> str:
    heading = phrases.plan(report) or (
        "Coverage" if report.result == "passed" else phrases.verdict(report)
    )
    versions = [
        (version, {file: list(_shaded(version, file)) for file in version.files})
        for version in report.versions
    ]
    return page("coverage.html", report, heading, versions=versions)


def _shaded(version: VersionCoverage, file: str) -> Iterator[_Line]:
    by_line = {
        line: each
        for each in version.instructions
        if each.file == file
        for line in range(each.first_line, each.last_line + 1)
    }
    for number, text in enumerate(version.files[file].removesuffix("\n").split("\n"), 1):
        if each := by_line.get(number):
            shade = "guarded" if each.guarded_by else "unguarded" if each.measured else "unknown"
            note = (each.guarded_by or shade) if number == each.first_line else ""
            yield _Line(text, shade, note)
        else:
            yield _Line(text)


def render_history(report: History) -> str:
    prompts = []
    for name in sorted({point.prompt for point in report.points}):
        points = [point for point in report.points if point.prompt == name]
        prompts.append((name, points, _chart(points[::-1])))
    return page(
        "history.html",
        report,
        "Scores over time",
        prompts=prompts,
        score=_score,
        frame={"width": _WIDTH, "height": _HEIGHT, "left": _LEFT, "right": _WIDTH - _MARGIN},
        levels={f"{level:.0%}": _y(level) for level in (0, 0.25, 0.5, 0.75, 1)},
    )


def _score(point: Point) -> str:
    tally = point.tally
    return f"{tally.errors} unrecorded" if tally.errors else f"{tally.passed}/{tally.ran}"


def _y(score: float) -> float:
    return round(_HEIGHT - _MARGIN - score * (_HEIGHT - 1.5 * _MARGIN), 1)


def _chart(points: list[Point]) -> _Chart:
    """The line follows each commit's newest version. A commit with no score breaks it."""
    commits = list(dict.fromkeys(point.commit for point in points))
    step = (_WIDTH - _LEFT - _MARGIN) / max(len(commits) - 1, 1)
    newest_versions = {point.commit: point for point in reversed(points)}
    dots = []
    lines: list[list[_Dot]] = [[]]
    for point in points:
        x = round(_LEFT + commits.index(point.commit) * step, 1)
        is_on_line = point is newest_versions[point.commit]
        if point.score is not None:
            dots.append(_Dot(point, x, _y(point.score)))
            if is_on_line:
                lines[-1].append(dots[-1])
        elif is_on_line:
            lines.append([])
    return _Chart(dots, [line for line in lines if len(line) > 1])
