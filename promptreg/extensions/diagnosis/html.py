"""HTML for coverage (the prompt, shaded) and for history (the score, and its changes)."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from promptreg.extensions.diagnosis.coverage import Coverage, VersionCoverage
from promptreg.extensions.diagnosis.history import Point, ScoreHistory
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


class _Cases(NamedTuple):
    """The cases to which the same thing happened."""

    what: str
    tone: str
    ids: list[str]


class _Entry(NamedTuple):
    """A point, and how it differs from the last one before it that has a score."""

    point: Point
    # In percentage points. None if either score is unknown.
    change: float | None = None
    cases: tuple[_Cases, ...] = ()
    # That earlier point, unless it is the same version in the commit just before.
    against: str = ""


class _Dot(NamedTuple):
    entry: _Entry
    x: float
    y: float


class _Chart(NamedTuple):
    """The chart of scores, oldest first, with a step for each commit."""

    dots: list[_Dot]
    lines: list[tuple[_Dot, _Dot]]


def render_coverage(report: Coverage) -> str:
    heading = phrases.plan(report) or (
        "Coverage" if report.result == "passed" else phrases.verdict(report)
    )
    versions = [(version, _shaded(version)) for version in report.versions]
    return page("coverage.html", report, heading, __package__, versions=versions)


def _shaded(version: VersionCoverage) -> dict[str, list[_Line]]:
    files: dict[str, list[_Line]] = {}
    above = None
    for file, number, text, each in version.lines:
        shade = note = ""
        if each:
            shade = "guarded" if each.guarded_by else "unguarded" if each.measured else "unknown"
            note = "" if each is above else each.guarded_by or _NOTES[shade]
        files.setdefault(file, []).append(_Line(number, text, shade, note))
        above = each
    return files


def render_history(report: ScoreHistory) -> str:
    prompts = []
    for name in sorted({point.prompt for point in report.points}):
        entries = list(_entries([each for each in report.points[::-1] if each.prompt == name]))
        prompts.append((name, entries[::-1], _chart(entries)))
    return page(
        "history.html",
        report,
        "Scores over time",
        __package__,
        prompts=prompts,
        score=_score,
        height=_HEIGHT,
        levels={f"{level:.0%}": _y(level) for level in (0, 0.25, 0.5, 0.75, 1)},
    )


def _entries(points: list[Point]) -> Iterator[_Entry]:
    """Yields entries, oldest first. A new version is compared with the previous commit's newest."""
    scored: dict[str, Point] = {}
    last_commit = ""
    for commit, group in groupby(points, key=lambda point: point.commit):
        own = list(group)
        for point in own:
            before = scored.get(point.version) or next(iter(scored.values()), None)
            yield _entry(point, before, last_commit) if before else _Entry(point)
        scored = {each.version: each for each in own if each.score is not None} or scored
        last_commit = commit


def _entry(point: Point, before: Point, last_commit: str) -> _Entry:
    if point.score is None or before.score is None:
        return _Entry(point)
    version = before.version if before.version != point.version else ""
    commit = before.commit[:7] if before.commit != last_commit else ""
    return _Entry(
        point,
        100 * (point.score - before.score),
        tuple(each for each in _changed_cases(point, before) if each.ids),
        " at ".join(filter(None, (version, commit))),
    )


def _changed_cases(point: Point, before: Point) -> Iterator[_Cases]:
    """Yields the cases whose outcome changed between two points.

    Recordings do not say whether the gate ruled on a commit, so nothing is called regressed.
    """
    was, now, passed = before.failing, point.failing, set(before.passing)
    steady = [name for name in now if not now[name].unreliable]
    still = [name for name in steady if name in was]
    mended = [name for name in point.passing if name in was]
    was_unreliable = {name for name in was if was[name].unreliable}
    unreliable = [name for name in now if now[name].unreliable and name not in was_unreliable]
    more = [name for name in still if now[name].wrong_fields > was[name].wrong_fields]
    fewer = [name for name in still if now[name].wrong_fields < was[name].wrong_fields]
    yield _Cases("Now failing", "bad", [name for name in steady if name in passed])
    yield _Cases("More fields wrong", "bad", more)
    yield _Cases("Unreliable", "wary", unreliable)
    yield _Cases("Passed, but was unreliable", "wary", [n for n in mended if n in was_unreliable])
    yield _Cases("Now passing", "good", [name for name in mended if name not in was_unreliable])
    yield _Cases("Fewer fields wrong", "good", fewer)
    ran_before, ran = {*passed, *was}, {*point.passing, *now}
    yield _Cases("Added", "faint", sorted(ran - ran_before))
    yield _Cases("Removed or skipped", "faint", sorted(ran_before - ran))


def _score(point: Point) -> str:
    tally = point.tally
    return f"{tally.errors} unrecorded" if tally.errors else f"{tally.passed}/{tally.ran}"


def _y(score: float) -> float:
    return round(_HEIGHT - 2 * _MARGIN - score * (_HEIGHT - 3 * _MARGIN), 1)


def _chart(entries: list[_Entry]) -> _Chart:
    """Plots a line through each commit's newest version. A commit with no score breaks it."""
    commits = [list(own) for _, own in groupby(entries, key=lambda entry: entry.point.commit)]
    dots = []
    on_line: list[_Dot | None] = []
    for number, own in enumerate(commits):
        x = round(100 * number / max(len(commits) - 1, 1), 2)
        scored = [_Dot(e, x, _y(e.point.score)) for e in own if e.point.score is not None]
        dots += scored
        on_line.append(scored[0] if own[0].point.score is not None else None)
    return _Chart(dots, [(start, end) for start, end in pairwise(on_line) if start and end])
