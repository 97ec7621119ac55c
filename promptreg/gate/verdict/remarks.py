"""What a step of a run has to say. A step returns these, and never touches a result."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from promptreg.reasons import Code

# A block makes the exit code 1, and an error makes it 3.
Kind = Literal["block", "error", "warning", "note", "advice"]
# How the note about a stand-in's replies ends. Reports that leave out other notes show this one.
STAND_IN = "at an address that is not the provider's."


class Remark(NamedTuple):
    kind: Kind
    text: str
    # Only where some code branches on it.
    code: Code | None = None


def remarks_of(kind: Kind, texts: Iterable[str]) -> list[Remark]:
    return [Remark(kind, text) for text in texts]


def texts_of(kind: Kind, remarks: Iterable[Remark]) -> list[str]:
    return [each.text for each in remarks if each.kind == kind]
