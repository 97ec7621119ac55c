"""Every kind of check, by name."""

from typing import Any

from promptreg.checks.case import CheckKind
from promptreg.checks.kinds import (
    base,
    calls,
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

KINDS: dict[str, CheckKind[Any]] = {
    kind.name: kind
    for family in (text, regex, measures, structure, tools, base, similarity, judged, python, calls)
    for kind in family.KINDS
}
KINDS |= {kind.name: kind for kind in groups.kinds(KINDS.values())}
# Those that a table's column can be named after.
COLUMN_KINDS = {name: kind for name, kind in KINDS.items() if kind.cell}
