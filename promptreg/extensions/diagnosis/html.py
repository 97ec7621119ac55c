"""HTML for coverage (the prompt, shaded) and for history (the score, and its changes)."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from math import ceil, floor
from typing import NamedTuple
from urllib.parse import quote

from promptreg.extensions.diagnosis.coverage import Coverage, VersionCoverage
from promptreg.extensions.diagnosis.history import Point, ScoreHistory
from promptreg.report import phrases
from promptreg.report.html.page import page
from promptreg.wording import plural, some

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


class _Cases(NamedTuple):
    """The cases to which the same thing happened."""

    what: str
    tone: str
    ids: list[str]


class _Entry(NamedTuple):
    """A point, and how it differs from the last one before it that has a score."""

    point: Point
    # In percentage points, over the cases that both have. None if that is unknown.
    change: float | None = None
    cases: tuple[_Cases, ...] = ()
    # What it was compared with, and where else the cause of a change may lie.
    notes: tuple[str, ...] = ()
    has_other_cases: bool = False


class _Dot(NamedTuple):
    entry: _Entry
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
        score=Point.counted,
        height=_HEIGHT,
        anchor=_anchor,
    )


def _entries(points: list[Point]) -> Iterator[_Entry]:
    """Yields entries, oldest first. A new version is compared with the previous commit's newest."""
    scored: dict[str, Point] = {}
    commits: list[str] = []
    for commit, group in groupby(points, key=lambda point: point.commit):
        own = list(group)
        for point in own:
            before = scored.get(point.version) or next(iter(scored.values()), None)
            yield _entry(point, before, commits) if before else _Entry(point)
        scored = {each.version: each for each in own if each.score is not None} or scored
        commits.append(commit)


def _entry(point: Point, before: Point, commits: list[str]) -> _Entry:
    if point.score is None or before.score is None:
        return _Entry(point)
    ran_before, ran = ({*each.passing, *each.failing} for each in (before, point))
    shared = ran & ran_before
    gain = len(shared.intersection(point.passing)) - len(shared.intersection(before.passing))
    between = [each[:7] for each in commits[commits.index(before.commit) + 1 :]]
    version = before.version if before.version != point.version else ""
    against = " at ".join(filter(None, (version, before.commit[:7] if between else "")))
    has_moved = shared & ({*point.passing} ^ {*before.passing})
    notes = {
        f"Compared with {against}.": against,
        f"The change is over the {plural(len(shared), 'case')} that both have.": (
            shared and ran != ran_before
        ),
        f"The cause may lie in the commits between, which have no score: {some(between)}.": (
            has_moved and between
        ),
        "This is a merge, so the cause may lie in any commit that it brought in.": (
            has_moved and point.is_merge
        ),
    }
    return _Entry(
        point,
        100 * gain / len(shared) if shared else None,
        tuple(each for each in _changed_cases(point, before) if each.ids),
        tuple(note for note, holds in notes.items() if holds),
        ran != ran_before,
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
    edited = (before.later_edits - point.later_edits).keys() & ran_before & ran
    yield _Cases("Input or checks edited", "wary", sorted(edited))
    yield _Cases("Added, and failing", "wary", sorted({*now} - ran_before))
    yield _Cases("Added", "faint", sorted({*point.passing} - ran_before))
    yield _Cases("Removed or skipped", "faint", sorted(ran_before - ran))


def _anchor(point: Point) -> str:
    return quote(f"{point.commit[:7]}-{point.prompt}-{point.version}").replace("%", "")


def _axis(scores: list[float]) -> range:
    """Returns the round percentages that enclose the scores, so that a small change is seen."""
    low, high = (round(100 * pick(scores, default=end), 6) for pick, end in ((min, 0), (max, 1)))
    step = next(each for each in (1, 2, 5, 10, 25) if 4 * each >= high - low)
    top = max(ceil(high / step), 2)
    return range(min(floor(low / step), top - 2) * step, top * step + 1, step)


def _chart(entries: list[_Entry]) -> _Chart:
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
