"""A text as code or a data file builds it, each piece knowing where it is written."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from promptreg import limits
from promptreg.identity import identity_of
from promptreg.parsing.findings import Invalid, Place, Source
from promptreg.prompts.data_text import placed_lines
from promptreg.prompts.templates.computed import FieldStep, TemplateField
from promptreg.prompts.templates.template import RenderOptions, Template, marker_pattern


class Piece(NamedTuple):
    """Literal text from one line of a file, or a field."""

    content: str | TemplateField
    place: Place


@dataclass(frozen=True)
class SourceText:
    pieces: tuple[Piece, ...]
    place: Place
    # What is still to be done to the whole, once its fields are filled.
    steps: tuple[FieldStep, ...] = ()
    # The style of template that the code shows it to be, as by handing it to a template class.
    style: str | None = None

    @property
    def constant(self) -> str | None:
        """The whole text, or None if it has a field."""
        contents = [piece.content for piece in self.pieces]
        literals = [content for content in contents if isinstance(content, str)]
        return "".join(literals) if len(literals) == len(contents) else None

    def applied(self, identity: str, change: Callable[[str], str]) -> "SourceText":
        """Applies `change`, such as `dedent`. With fields, that must wait for their values."""
        if self.constant is None:
            return replace(self, steps=(*self.steps, FieldStep(identity, change)))
        return replace(self, pieces=_realigned(change(self.constant), self.pieces, self.place))

    def template(self, style: str, habits: RenderOptions) -> Template:
        pieces = _with_unique_markers(self.pieces)
        spans, offset = [], 0
        for piece in pieces:
            spans.append((offset, piece.place))
            offset += len(_shown(piece))
        fields = dict.fromkeys(each for each, _ in pieces if isinstance(each, TemplateField))
        text = "".join(map(_shown, pieces))
        source = self.place.source
        return Template(text, style, source, habits, {}, tuple(fields), self.steps, tuple(spans))


# What a reference stands for: a Text, a number, a boolean, None, or a list or dict of values.
Value = Any
# The roles, by how the names of LangChain's message classes start.
LANGCHAIN_ROLES = {"System": "system", "Human": "user", "AI": "assistant"}


class _Whole(int):
    place: Place


class _Fraction(float):
    place: Place


def number_at(number: float, place: Place) -> float:
    """Returns a number that knows where it is written, for when it is printed into a text."""
    placed = _Whole(number) if isinstance(number, int) else _Fraction(number)
    placed.place = place
    return placed


def place_of_number(value: Value, otherwise: Place) -> Place:
    return value.place if isinstance(value, _Whole | _Fraction) else otherwise


def without_place(value: Value) -> Value:
    return value.real if isinstance(value, _Whole | _Fraction) else value


def lines_of(text: str) -> list[str]:
    """Splits lines, with their ends. Unlike `splitlines`, it breaks only where line numbers do."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def literal(text: str, place: Place) -> SourceText:
    """Makes a text that is all written at one place."""
    return SourceText((Piece(text, place),) if text else (), place)


def located(text: str, source: Source, first_line: int) -> SourceText:
    """Makes a text that is written from `first_line` on, perhaps indented, folded or escaped."""
    pieces = tuple(Piece(*each) for each in placed_lines(text, source, first_line))
    return SourceText(pieces, source.at_line(first_line))


def joined(parts: Iterable[SourceText], place: Place) -> SourceText:
    pieces = tuple(piece for part in parts for piece in _pieces_within(part))
    if (
        len(pieces) > limits.YAML_NODES
        or sum(len(_shown(each)) for each in pieces) > limits.FILE_BYTES
    ):
        raise Invalid("parse-error", place, "the text is larger than 16 MiB", "Shorten it.")
    return SourceText(pieces, place)


def as_data(value: Value, place: Place) -> Any:
    """Converts a value to plain JSON data, for a setting, a schema or tools."""
    if isinstance(value, SourceText):
        if value.constant is None:
            raise dynamic(value.place, "this text depends on a variable")
        return value.constant
    if isinstance(value, dict):
        return {key: as_data(item, place) for key, item in value.items()}
    return [as_data(item, place) for item in value] if isinstance(value, list | tuple) else value


def dynamic(place: Place, what: str) -> Invalid:
    return Invalid(
        "source-dynamic",
        place,
        f"{what}, which cannot be known without running the code",
        "Move the text into a constant or a template, and refer to that. "
        "Or test the code itself, under `apps`.",
    )


def unresolved(place: Place, message: str, remedy: str) -> Invalid:
    return Invalid("source-unresolved", place, message, remedy)


def _shown(piece: Piece) -> str:
    return piece.content if isinstance(piece.content, str) else piece.content.marker


def _pieces_within(part: SourceText) -> tuple[Piece, ...]:
    """Returns a part's pieces. One with steps becomes one field, as they apply to it alone."""
    if not part.steps:
        return part.pieces
    inner = part.template("none", RenderOptions())
    field = TemplateField(inner.text, tuple(inner.placeholders), identity_of(inner), inner.render)
    return (Piece(field, part.place),)


def _with_unique_markers(pieces: tuple[Piece, ...]) -> list[Piece]:
    """Numbers the markers by which fields are found, if one could be found out of place."""
    fields = list(dict.fromkeys(each for each, _ in pieces if isinstance(each, TemplateField)))
    if _markers_are_clear(pieces, fields):
        return list(pieces)
    text, opening = "".join(map(_shown, pieces)), "{#"
    while opening in text:
        opening += "#"
    numbered = {
        each: replace(each, marker=f"{opening}{number} {each.marker}}}")
        for number, each in enumerate(fields, 1)
    }
    return [Piece(each if isinstance(each, str) else numbered[each], at) for each, at in pieces]


def _markers_are_clear(pieces: tuple[Piece, ...], fields: list[TemplateField]) -> bool:
    """Whether a search of the text finds each field where it stands, and nothing else."""
    if len({each.marker for each in fields}) < len(fields):
        return False
    spans, offset = [], 0
    for piece in pieces:
        end = offset + len(_shown(piece))
        if isinstance(piece.content, TemplateField):
            spans.append((offset, end))
        offset = end
    found = marker_pattern(fields).finditer("".join(map(_shown, pieces)))
    return [match.span() for match in found] == spans


def _realigned(text: str, old: tuple[Piece, ...], place: Place) -> tuple[Piece, ...]:
    """Keeps the places, by counting the characters that are not white space."""

    def places() -> Iterator[Place]:
        for piece in old:
            yield from [piece.place] * len("".join(_shown(piece).split()))

    by_character, seen, pieces = list(places()) or [place], 0, []
    # Once characters have come or gone, the count is good only for whole lines.
    is_exact = len("".join(text.split())) == len(by_character)
    for line in text.splitlines(keepends=True):
        start, current = 0, by_character[min(seen, len(by_character) - 1)]
        for at in (at for at, each in enumerate(line) if not each.isspace()):
            if is_exact and by_character[seen] != current:
                pieces.append(Piece(line[start:at], current))
                start, current = at, by_character[seen]
            seen += 1
        pieces.append(Piece(line[start:], current))
    return tuple(pieces)


class Cursor:
    """Goes through a constant text from its start."""

    def __init__(self, text: SourceText) -> None:
        self._ahead = [each for each in reversed(text.pieces) if each.content]
        self._offset, self._end = 0, text.place

    @property
    def place(self) -> Place:
        return self._ahead[-1].place if self._ahead else self._end

    def take(self, count: int) -> SourceText:
        pieces, start = [], self.place
        while count and self._ahead:
            content = str(self._ahead[-1].content)
            taken = content[self._offset : self._offset + count]
            pieces.append(Piece(taken, self.place))
            count, self._offset = count - len(taken), self._offset + len(taken)
            if self._offset == len(content):
                self._ahead.pop()
                self._offset = 0
        return SourceText(tuple(pieces), start)
