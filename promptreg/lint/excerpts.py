"""The line that a finding shows."""

import posixpath
from functools import cached_property

from promptreg.extensions.sources.declaration import Reference, parse_reference
from promptreg.lint import secrets
from promptreg.parsing.findings import Place
from promptreg.parsing.reader import DATA_EXTENSIONS, extension, join
from promptreg.suite.loading import Suite

_WIDTH = 160


class Excerpts:
    """Of an application's file it shows the prompt alone, since the line may hold a password too.

    A fault in code that is no part of a prompt's text still shows its line, which has to be edited.
    """

    def __init__(self, suite: Suite) -> None:
        self._suite = suite

    @cached_property
    def _data_files(self) -> set[str]:
        """Those of which a source reads only some keys."""
        references: list[Reference] = []
        for source in self._suite.config.sources.values():
            references += (each for some in source.references.values() for each in some)
            references += (
                parse_reference(str(each["from"]), source.place)
                for each in source.settings.values()
                if isinstance(each, dict) and "from" in each
            )
        return {
            join(posixpath.dirname(each.place.file), each.file)
            for each in references
            if each.names and extension(each.file) in (*DATA_EXTENSIONS, ".toml")
        }

    @cached_property
    def _prompt_lines(self) -> dict[tuple[str, int], str]:
        pieces: dict[tuple[str, int], list[str]] = {}
        for template in (t for version in self._suite.versions for t in version.templates):
            ends = [start for start, _ in template.spans[1:]] + [len(template.text)]
            for (start, place), end in zip(template.spans, ends, strict=False):
                own = pieces.setdefault((place.file, place.position[0]), [])
                own.append(template.text[start:end])
        lines = {at: "".join(own).rstrip("\n").replace("\n", " ") for at, own in pieces.items()}
        return {at: line for at, line in lines.items() if line.strip()}

    def at(self, place: Place) -> str:
        (line, column), lines = place.position, place.source.lines
        written = lines[line - 1] if line <= len(lines) else ""
        if written and self._suite.config.sources:
            otherwise = "" if place.file in self._data_files else written
            written = self._prompt_lines.get((place.file, line), otherwise)
        written = secrets.redact(written)
        if len(written) <= _WIDTH:
            return written
        start = max(0, column - _WIDTH // 4) if column < len(written) else 0
        return ("..." if start else "") + written[start : start + _WIDTH] + "..."
