"""The places that prompts are read from."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Protocol

from promptreg.extensions.sources.declaration import Declaration
from promptreg.parsing.reader import Reader
from promptreg.prompts import folder
from promptreg.prompts.version import Version


class Locations(Protocol):
    """What the configuration says of where prompts are."""

    @property
    def prompts(self) -> str: ...

    @property
    def sources(self) -> Mapping[str, Declaration]: ...


class PromptSource(Protocol):
    """Reads through `reader` alone, so that an edit to any of it is seen, and runs no user code."""

    def __call__(self, locations: Locations, reader: Reader, /) -> Iterable[Version]: ...


def _declared(locations: Locations, reader: Reader) -> Iterable[Version]:
    if not locations.sources:
        return ()
    from promptreg.extensions.sources import declared

    return declared.read_versions(locations.sources, reader)


SOURCES: dict[str, PromptSource] = {
    "folder": lambda locations, reader: folder.read_versions(locations.prompts, reader),
    "declared": _declared,
}


def read_versions(locations: Locations, reader: Reader) -> Iterator[Version]:
    """The versions of each prompt come oldest first."""
    for source in SOURCES.values():
        yield from source(locations, reader)
