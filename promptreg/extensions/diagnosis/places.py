"""Where a changed line is written, when code makes it of pieces from several places."""

from itertools import pairwise
from typing import NamedTuple

from promptreg.parsing.findings import Place
from promptreg.prompts.templates.template import Template


class Stretch(NamedTuple):
    """A line or a sentence of a template, and its offset there."""

    template: Template
    start: int
    text: str

    def pieces(self) -> list[str]:
        cuts = [at - self.start for at, _ in self.template.spans]
        inside = [at for at in cuts if 0 < at < len(self.text)]
        return [self.text[start:end] for start, end in pairwise([0, *inside, len(self.text)])]


def place_of_change(old: Stretch, new: Stretch) -> Place:
    """Locates the first piece that differs, which is in the old text if it was only removed."""
    before, after = old.pieces(), new.pieces()
    skipped = 0
    while before and after and before[0] == after[0]:
        skipped += len(before.pop(0))
        del after[0]
    while before and after and before[-1] == after[-1]:
        del before[-1], after[-1]
    side, differing = (new, "".join(after)) if after else (old, "".join(before))
    pairs = enumerate(zip(old.text, new.text, strict=False))
    same = next((at for at, (one, other) in pairs if one != other), len(side.text))
    # What is cut from the end of a piece differs first in the piece that follows.
    first = min(same, skipped + len(differing) - 1)
    return side.template.place_at(side.start + first)


def place_of_addition(added: Stretch, other: Template | None) -> Place:
    """Locates the first piece that `other` lacks, and so not a bullet that every line has."""
    offset = added.start
    for piece in added.pieces():
        if other and piece.strip() not in other.text:
            return added.template.place_at(offset)
        offset += len(piece)
    return added.template.place_at(added.start)
