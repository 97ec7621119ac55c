"""Whose reply is it? The rules for which recorded lines stay. All of it is pure.

- A reply belongs to its request, whatever the case, the version or the file is called.
- A case's later samples belong to its first reply. They go where it goes, and end with it.
- Of two replies to one request, the one that replaced the other counts.
"""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from promptreg.replies.reply import Reply
from promptreg.replies.stored.recordings import PAIRS, STEADINESS, Line

_FirstSample = frozenset[tuple[str, Reply]]


def _first_samples(lines: Iterable[Line]) -> dict[str, _FirstSample]:
    by_case: dict[str, set[tuple[str, Reply]]] = {}
    for line in lines:
        if line.sample == 0 and line.is_reply:
            by_case.setdefault(line.case, set()).add((line.key, line.reply))
    return {case: frozenset(first) for case, first in by_case.items()}


def _is_later(line: Line) -> bool:
    return line.sample > 0 and line.is_reply


def _replies(lines: Iterable[Line]) -> dict[str, Reply]:
    return {line.key: line.reply for line in lines if line.is_reply}


def _sample_of(line: Line) -> tuple[str, int]:
    return line.case, line.sample


def _samples(lines: Iterable[Line]) -> set[tuple[str, int]]:
    return {_sample_of(line) for line in lines if line.is_reply}


def _with_replies(replies: dict[str, Reply], lines: Iterable[Line]) -> list[Line]:
    return [line._replace(reply=replies.get(line.key, line.reply)) for line in lines]


def merged_lines(
    old: Collection[Line],
    fresh: Collection[Line],
    dropped_cases: Collection[str],
    elsewhere: Iterable[Collection[Line]] = (),
) -> list[Line]:
    """Returns the lines with `fresh` in place of the old lines of `dropped_cases`.

    A case whose first reply is as it was keeps its later samples. One that has it from another
    case, or from a file in `elsewhere`, gets them from there. A kept line takes the fresh reply to
    its key, or the key would have two. A case keeps its steadiness until that is counted anew.
    """
    before, now = _first_samples(old), _first_samples(fresh)
    unchanged = {case for case in now if before.get(case) == now[case]}
    later = [line for line in old if _is_later(line) and line.case in unchanged]
    later += _later_samples_for(
        {case: now[case] for case in now.keys() - unchanged}, old, elsewhere
    )
    drawn = _samples(fresh)
    kept = [line for line in old if line.case not in dropped_cases]
    kept += (line for line in later if _sample_of(line) not in drawn)
    uncounted = now.keys() - {line.case for line in fresh if line.role == STEADINESS}
    kept += (line for line in old if line.role == STEADINESS and line.case in uncounted)
    return [*_with_replies(_replies(fresh), kept), *fresh]


def _later_samples_for(
    wanted: dict[str, _FirstSample], old: Collection[Line], elsewhere: Iterable[Collection[Line]]
) -> list[Line]:
    """Gives each case in `wanted` the later samples of another with the same first reply."""
    found: dict[_FirstSample, list[Line]] = {}
    for lines in (old, *elsewhere) if wanted else ():
        firsts = _first_samples(lines)
        later: dict[str, list[Line]] = {}
        for line in filter(_is_later, lines):
            later.setdefault(line.case, []).append(line)
        for case in sorted(later.keys() & firsts.keys()):
            found.setdefault(firsts[case], later[case])
    return [line._replace(case=case) for case in wanted for line in found.get(wanted[case], ())]


def without_replaced(lines: Collection[Line], replaced: Collection[Line]) -> list[Line]:
    """Drops the replaced lines and their cases' later samples, which may be drawn for them."""
    cases = {line.case for line in lines if line in replaced}
    return [e for e in lines if e not in replaced and not (_is_later(e) and e.case in cases)]


class Sides(NamedTuple):
    """One file's lines at a merge base, and on the two sides."""

    base: frozenset[Line]
    ours: frozenset[Line]
    theirs: frozenset[Line]

    def merged(self, lines: Iterable[Line]) -> list[Line]:
        """Drops what one side replaced or deleted, however the merge brought it back."""
        gone = self.base - (self.ours & self.theirs)
        successors: dict[tuple[str, Reply], Reply] = {}
        for side, other in ((self.ours, self.theirs), (self.theirs, self.ours)):
            present, replies = {(line.key, line.reply) for line in side}, _replies(sorted(side))
            for line in self.base:
                if line.key in replies and (line.key, line.reply) not in present:
                    successors[line.key, line.reply] = replies[line.key]
            # Samples that the other side added to a first reply that is no more.
            was, now, there = map(_first_samples, (self.base, side, other))
            ended = {case for case in was if now.get(case) != was[case] == there.get(case)}
            gone |= {line for line in other - side if _is_later(line) and line.case in ended}
        return [
            line._replace(reply=successors.get((line.key, line.reply), line.reply))
            for line in lines
            if line not in gone or (line.key, line.reply) in successors
        ]

    def added_samples(self, lines: Collection[Line]) -> list[Line]:
        """Returns a side's new later samples, where `lines` has their first reply without them."""
        firsts, drawn = _first_samples(lines), _samples(lines)
        keys = {line.key for line in lines}
        added: list[Line] = []
        for side in (self.ours, self.theirs):
            same = {case for case, _ in _first_samples(side).items() & firsts.items()}
            new = [each for each in side - self.base if _is_later(each) and each.case in same]
            added += (line for line in new if _sample_of(line) not in drawn)
            drawn |= _samples(new)
            # A count is tied to its key, so one that fits no case is never read.
            counts = [each for each in side - self.base if each.role in (STEADINESS, PAIRS)]
            added += (line for line in counts if line.key not in keys)
            keys |= {line.key for line in counts}
        return added


def with_unstaged(
    lines: Collection[Line], unstaged: Collection[Line], *, other_requests: bool
) -> list[Line]:
    """Joins `lines`, worked out from the index, with the `unstaged` ones recorded since.

    With `other_requests`, the work tree may send requests that the index does not.
    """
    replies = _replies(unstaged)
    firsts = [line for line in lines if line.sample == 0 and line.role == "model"]
    refreshed = {line.case for line in firsts if replies.get(line.key, line.reply) != line.reply}
    recounted = {(line.case, line.key) for line in unstaged if line.role in (STEADINESS, PAIRS)}
    kept = firsts + [
        line
        for line in lines
        if line.case not in refreshed or line.role == STEADINESS
        if (line.case, line.key) not in recounted
    ]
    keys, cases = {line.key for line in firsts}, {line.case for line in firsts}
    stale = {
        case
        for case, first in _first_samples(e for e in unstaged if e.role == "model").items()
        if case in cases and not other_requests and keys.isdisjoint(key for key, _ in first)
    }
    return [*_with_replies(replies, kept), *(line for line in unstaged if line.case not in stale)]
