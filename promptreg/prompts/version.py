"""One version of a named prompt."""

import re
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

from promptreg.parsing.findings import Place, Source
from promptreg.parsing.reader import Reader
from promptreg.prompts.prompt_template import PromptTemplate

DEFAULT_PROMPT = "default"


def version_number(name: str) -> tuple[int, ...]:
    return tuple(int(part) for part in name[1:].split("."))


def can_name_prompt(name: str, place: Place, reader: Reader) -> bool:
    """The name is also that of its folder of cases and of its recordings."""
    if re.fullmatch(r"(?!(?i:v[0-9.]+|calibration|latest|all|files)$)\w[\w.-]*", name):
        return True
    remedy = "Use letters, digits, `-` and `_`, and no word that promptreg uses itself."
    reader.refuse("wrong-type", place, f"`{name}` cannot name a prompt", remedy)
    return False


@dataclass(frozen=True)
class Version(PromptTemplate):
    kind: ClassVar[str] = "prompt"
    runs_code: ClassVar[bool] = False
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

    @property
    def as_prompt(self) -> "PromptVersion | None":
        return None if self.runs_code else self

    @property
    def endpoint(self) -> str:
        return self.settings.endpoint

    @property
    def code_files(self) -> Iterable[str]:
        return ()

    def changed_files(self, before: "Version") -> list[tuple[str, str, str]] | None:
        return None


PromptVersion = Version
