"""The places that prompts are read from."""

from collections.abc import Iterable, Iterator
from typing import Protocol

from promptreg.parsing.reader import Reader
from promptreg.prompts.sources import folder
from promptreg.prompts.version import Version


class Locations(Protocol):
    """What the configuration says of where prompts are."""

    @property
    def prompts(self) -> str: ...


class PromptSource(Protocol):
    """Reads through `reader` alone, so that an edit to any of it is seen, and runs no user code."""

    def __call__(self, locations: Locations, reader: Reader, /) -> Iterable[Version]: ...


SOURCES: dict[str, PromptSource] = {
    "folder": lambda locations, reader: folder.read_versions(locations.prompts, reader),
}


def read_versions(locations: Locations, reader: Reader) -> Iterator[Version]:
    """The versions of each prompt come oldest first."""
    for source in SOURCES.values():
        yield from source(locations, reader)
