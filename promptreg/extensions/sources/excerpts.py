"""What a finding may show of a line in the application's own files."""

from functools import cached_property

from promptreg.extensions.sources.declaration import references_of
from promptreg.extensions.sources.references import DATA
from promptreg.parsing.findings import Place
from promptreg.parsing.reader import extension
from promptreg.suite.loading import Suite


class PromptLines:
    """Shows only the prompt in an application's line, since the line may hold a password too.

    A fault in code that is no part of a prompt's text still shows its line, which has to be edited.
    """

    def __init__(self, suite: Suite) -> None:
        self._suite = suite

    def __call__(self, place: Place, written: str) -> str:
        otherwise = "" if place.file in self._data_files else written
        return self._prompt_lines.get((place.file, place.position[0]), otherwise)

    @cached_property
    def _data_files(self) -> set[str]:
        """The data files of which a source reads only some keys."""
        config = self._suite.config
        references = (e for name in config.declared["sources"] for e in references_of(name, config))
        return {file for _, file, names in references if names and extension(file) in DATA}

    @cached_property
    def _prompt_lines(self) -> dict[tuple[str, int], str]:
        pieces: dict[tuple[str, int], list[str]] = {}
        for template in (t for version in self._suite.prompt_versions for t in version.templates):
            ends = [start for start, _ in template.spans[1:]] + [len(template.text)]
            for (start, place), end in zip(template.spans, ends, strict=False):
                own = pieces.setdefault((place.file, place.position[0]), [])
                own.append(template.text[start:end])
        lines = {at: "".join(own).rstrip("\n").replace("\n", " ") for at, own in pieces.items()}
        return {at: line for at, line in lines.items() if line.strip()}
