"""Texts inside a data file, and the line on which each of their own lines is written."""

from collections.abc import Callable, Iterator
from typing import Any

from promptreg.frozen import frozen
from promptreg.parsing.findings import Place, Source
from promptreg.parsing.scalars import is_null
from promptreg.prompts.templates.template import RenderOptions, Template


@frozen
class DataText:
    constant: str
    place: Place

    def template(self, style: str, habits: RenderOptions) -> Template:
        source, spans, offset = self.place.source, [], 0
        for line, place in placed_lines(self.constant, source, self.place.position[0]):
            spans.append((offset, place))
            offset += len(line)
        return Template(self.constant, style, source, habits, spans=tuple(spans))


def with_texts(data: Any, place: Place, text_at: Callable[[str, Place], object]) -> Any:
    """Returns the data, with each of its texts replaced by what `text_at` makes of it."""
    if isinstance(data, dict):
        if "tool_calls" in data and is_null(data.get("content")):
            data = data | {"content": None}
        return {key: with_texts(item, place.child(key), text_at) for key, item in data.items()}
    if isinstance(data, list):
        return [with_texts(item, place.child(number), text_at) for number, item in enumerate(data)]
    if data is None or isinstance(data, bool | int | float):
        return data
    return text_at(str(data), place)


def placed_lines(text: str, source: Source, line: int) -> Iterator[tuple[str, Place]]:
    """Yields each line of a text with its place, from `line` on, even if folded or escaped."""
    for each in text.splitlines(keepends=True):
        start = each.strip()[:24]
        nearby = enumerate(source.lines[line - 1 : line + 200], line)
        found = next((number for number, written in nearby if start and start in written), None)
        yield each, source.at_line(found or line)
        is_whole_line = found and source.lines[found - 1].strip() == each.strip()
        line = min((found or line) + bool(is_whole_line), len(source.lines))
