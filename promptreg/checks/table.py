"""Every kind of check, by name."""

from typing import Any

from promptreg.checks.case import CheckKind
from promptreg.checks.kinds import (
    base,
    calls,
    cites,
    grounded,
    groups,
    judged,
    measures,
    python,
    regex,
    similarity,
    structure,
    text,
    tools,
)

_ON_THE_REPLY = (text, regex, measures, structure, tools, base, similarity, judged, python, calls)
KINDS: dict[str, CheckKind[Any]] = {
    kind.name: kind for family in (*_ON_THE_REPLY, cites, grounded) for kind in family.KINDS
}
KINDS |= {kind.name: kind for kind in groups.kinds(KINDS.values())}
# Those that a table's column can be named after.
COLUMN_KINDS = {name: kind for name, kind in KINDS.items() if kind.cell}
