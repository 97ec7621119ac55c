"""Every kind of check, by name."""

from typing import Any

from promptreg.checks.check import CheckKind
from promptreg.checks.kinds import (
    base,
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
    for family in (text, regex, measures, structure, tools, base, similarity, judged, python)
    for kind in family.KINDS
}
