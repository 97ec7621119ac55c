"""One version of a named prompt."""

from dataclasses import KW_ONLY, dataclass

from promptreg.parsing.findings import Place, Source
from promptreg.prompts.prompt_template import PromptTemplate

DEFAULT_PROMPT = "default"


def version_number(name: str) -> tuple[int, ...]:
    return tuple(int(part) for part in name[1:].split("."))


@dataclass(frozen=True)
class Version(PromptTemplate):
    _: KW_ONLY
    prompt: str
    # Empty for a prompt under `sources`, whose history is git's.
    name: str
    path: str
    active: bool = False
    # Part of it did not load, so faults that would follow from that are not reported.
    damaged: bool = False

    @property
    def address(self) -> str:
        if not self.name:
            return self.prompt
        return self.name if self.prompt == DEFAULT_PROMPT else f"{self.prompt}/{self.name}"

    @property
    def number(self) -> tuple[int, ...]:
        return version_number(self.name) if self.name else ()

    @property
    def place(self) -> Place:
        return self.templates[0].place_at(0) if self.templates else Source(self.path).start

    def is_named(self, name: str) -> bool:
        return name in (self.address, f"{self.prompt}/{self.name}", self.path)
