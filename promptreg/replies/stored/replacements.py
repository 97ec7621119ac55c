"""Has a refreshed line name the lines that it replaces.

A rebase under `merge=union` brings those back, and leaves no history that tells them from another
branch's refresh. The reader drops a line that another line of its case names.
"""

from collections.abc import Iterator, Sequence

from promptreg.replies.stored.recordings import BASE, Line, Row, name_of

# Those of earlier refreshes matter if the commits in between are squashed, or were never made.
_MOST_NAMES = 12


def encoded(lines: Sequence[Line], before: Sequence[Row]) -> Iterator[bytes]:
    """One case's lines, as they are written over its rows `before`."""
    named = {name for row in before for name in row.replaces}
    standing = [row for row in before if name_of(row.raw) not in named]
    kept = {row.line: row.replaces for row in sorted(standing, key=lambda e: len(e.replaces))}
    keys = {line.key for line in lines}
    # A verdict on a reply that is gone is never looked up, so it needs no name.
    replaced = [
        row
        for row in standing
        if row.line not in lines and (row.line.key in keys or row.line.sample or _is_base(row))
    ]
    rivalled = {row.line.key for row in replaced if not _is_base(row)}
    heir = next((line for line in lines if line.key in rivalled and line not in kept), None)
    for line in lines:
        replaces = kept.get(line, ())
        if line == heir:
            own = [name_of(row.raw) for row in replaced]
            inherited = [name for row in replaced for name in row.replaces]
            replaces = tuple(dict.fromkeys(own + inherited))[: max(_MOST_NAMES, len(own))]
        # A reply that the model gives again must not be taken for the line that was replaced.
        while (name := name_of(raw := line.encode(replaces))) in named:
            replaces = (name, *replaces)
        yield raw


def _is_base(row: Row) -> bool:
    return row.line.role == BASE
