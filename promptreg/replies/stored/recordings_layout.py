"""Where each line of a recordings file goes, so that git can merge two edits with no driver.

git merges two changes only if an unchanged line lies between them. So a blank line parts the
cases, nothing that stays is moved, and new cases go somewhere in a run of blank lines. A case's
steadiness stands apart from its replies, since an edit to its checks changes the one and an edit
to the prompt the other.
"""

import json
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from promptreg.replies.stored.recordings import (
    BAD_LINE,
    FORMAT,
    ROLES,
    STEADINESS,
    Line,
    Row,
    name_of,
    parse_row,
)

# A blank line on each side of a place makes 64 places.
RESERVE = 65
_BLANK = b"\n"
# Those of earlier refreshes matter if the commits in between are squashed, or were never made.
_MOST_NAMES = 12
# The lines that stand together: a case's id, and whether they are its steadiness.
_Group = tuple[str, bool]


def encode(lines: Iterable[Line], earlier: bytes = b"") -> bytes:
    """Returns the file that holds `lines`, and differs from `earlier` as little as it can."""
    cases: dict[_Group, list[Line]] = {}
    for line in sorted(set(lines), key=_order):
        cases.setdefault(_group(line), []).append(line)
    header = json.dumps({"promptreg": "recordings", "format": FORMAT}).encode() + b"\n"
    if not cases:
        return header
    old = list(_read(earlier))
    known = {_group(row.line) for row in old if row}
    new = [each for case, each in cases.items() if case not in known]
    if not known:
        return b"".join([header, *_fresh(new)])
    rows = [header, *_rewritten(old, cases)]
    if new:
        _insert(rows, new)
    if rows[-1] == _BLANK:
        rows.append(header)  # or an end-of-file fixer would strip the reserve
    return b"".join(rows)


def _group(line: Line) -> _Group:
    return line.case, line.role == STEADINESS


def _order(line: Line) -> tuple[object, ...]:
    """Returns a line's sort key. The whole line comes last, to break any tie."""
    return _group(line), line.sample, ROLES.index(line.role), line


def _read(content: bytes) -> Iterator[Row | None]:
    """Yields the replies, and None for each blank line."""
    for raw in content.removesuffix(b"\n").split(b"\n"):
        try:
            parsed = parse_row(raw) if raw.strip() else None
        except BAD_LINE:
            continue
        if not isinstance(parsed, int):
            yield parsed


def _block(lines: list[Line]) -> bytes:
    return b"".join(line.encode() for line in lines)


def _fresh(cases: list[list[Line]]) -> Iterator[bytes]:
    last = next(lines for lines in cases if lines[0].case == cases[-1][0].case)
    for lines in cases:
        yield _BLANK * (RESERVE if lines is last else 1)
        yield _block(lines)


def _rewritten(old: list[Row | None], cases: dict[_Group, list[Line]]) -> list[bytes]:
    """Rewrites cases in place. A dropped one leaves its blank lines, to touch no neighbour."""
    before: dict[_Group, list[Row]] = {}
    for each in filter(None, old):
        before.setdefault(_group(each.line), []).append(each)
    rows: list[bytes] = []
    wants_gap = False
    for row in old:
        if row is None:
            rows.append(_BLANK)
            wants_gap = False
        elif (case := _group(row.line)) in cases and case in before:
            was = before.pop(case)
            # A file without blank lines gains them only where it changes anyway. Adding them all
            # at once would conflict with every open branch.
            changed = {each.line for each in was} != {*cases[case]}
            if wants_gap or (changed and rows[-1:] != [_BLANK]):
                rows.append(_BLANK)
            rows.append(b"".join(_encoded(cases[case], was)))
            wants_gap = changed
    return rows


def _encoded(lines: Sequence[Line], before: Sequence[Row]) -> Iterator[bytes]:
    """Yields one case's lines, as they are written over its rows `before`.

    A refreshed line names the lines that it replaces, and the reader drops those. A rebase under
    `merge=union` brings them back, with no history that tells them from another branch's refresh.
    """
    named = {name for row in before for name in row.replaces}
    standing = [row for row in before if name_of(row.raw) not in named]
    kept = {row.line: row.replaces for row in sorted(standing, key=lambda e: len(e.replaces))}
    bare = {row.line for row in standing if row.is_bare}
    keys = {line.key for line in lines}
    # A verdict on a reply that is gone is never looked up, so it needs no name.
    replaced = [
        row
        for row in standing
        if (old := row.line) not in lines and (old.key in keys or old.sample or not old.is_reply)
    ]
    rivalled = {row.line.key for row in replaced if row.line.is_reply}
    heir = next((line for line in lines if line.key in rivalled and line not in kept), None)
    # A line keeps the tokens that it has, so the same reply with another count changes nothing.
    counted = {row.line: row.line for row in standing if row.line.token_fields}
    for line in (counted.get(each, each) for each in lines):
        replaces = kept.get(line, ())
        if line == heir:
            own = [name_of(row.raw) for row in replaced]
            inherited = [name for row in replaced for name in row.replaces]
            replaces = tuple(dict.fromkeys(own + inherited))[: max(_MOST_NAMES, len(own))]
        # A reply that the model gives again must not be taken for the line that was replaced.
        while (name := name_of(raw := line.encode(replaces, bare=line in bare))) in named:
            replaces = (name, *replaces)
        yield raw


def _insert(rows: list[bytes], new: list[list[Line]]) -> None:
    choice = zlib.crc32(json.dumps([*dict.fromkeys(lines[0].case for lines in new)]).encode())
    added = [_BLANK.join(map(_block, new))]
    places = [n for n, pair in enumerate(pairwise(rows), 1) if pair == (_BLANK, _BLANK)]
    if len(places) < RESERVE // 2:
        # The file has no reserve yet.
        place = 1 + choice % max(len(rows) - 1, 1)
        added = [*[_BLANK] * RESERVE, *added, _BLANK]
    else:
        place = places[choice % len(places)]
        if len(places) < RESERVE:
            added.append(_BLANK)  # gives back the place that was taken
    rows[place:place] = added
