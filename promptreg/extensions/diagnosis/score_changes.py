"""What changed from one commit's score to the next, and where the cause may lie."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from promptreg.extensions.diagnosis.history import Point, ScoreHistory
from promptreg.wording import plural, some


class _Cases(NamedTuple):
    """The cases to which the same thing happened."""

    what: str
    tone: str
    ids: list[str]


class Entry(NamedTuple):
    """A point, and how it differs from the last one before it that has a score."""

    point: Point
    # In percentage points, over the cases that both have. None if that is unknown.
    change: float | None = None
    cases: tuple[_Cases, ...] = ()
    # What it was compared with, and where else the cause of a change may lie.
    notes: tuple[str, ...] = ()
    has_other_cases: bool = False


def entries_by_prompt(report: ScoreHistory) -> Iterator[tuple[str, list[Entry]]]:
    for name in sorted({point.prompt for point in report.points}):
        yield name, list(_entries([each for each in report.points[::-1] if each.prompt == name]))


def _entries(points: list[Point]) -> Iterator[Entry]:
    """Yields entries, oldest first. A new version is compared with the previous commit's newest."""
    scored: dict[str, Point] = {}
    commits: list[str] = []
    for commit, group in groupby(points, key=lambda point: point.commit):
        own = list(group)
        for point in own:
            before = scored.get(point.version) or next(iter(scored.values()), None)
            yield _entry(point, before, commits) if before else Entry(point)
        scored = {each.version: each for each in own if each.score is not None} or scored
        scored = {version: each.with_ids(own[0].next_ids) for version, each in scored.items()}
        commits.append(commit)


def _entry(point: Point, before: Point, commits: list[str]) -> Entry:
    if point.score is None or before.score is None:
        return Entry(point)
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
    return Entry(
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
