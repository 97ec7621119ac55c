"""What cases are run on: one version of a named prompt, or what an extension puts beside it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, field
from typing import Any, ClassVar

from promptreg.frozen import frozen
from promptreg.parsing.attachment import Attachment
from promptreg.parsing.findings import Place, Source
from promptreg.parsing.reader import Reader
from promptreg.prompts.prompt_template import PromptTemplate
from promptreg.replies.messages import Message, ReplySchema

DEFAULT_PROMPT = "default"


def version_number(name: str) -> tuple[int, ...]:
    return tuple(int(part) for part in name[1:].split("."))


def can_name_prompt(name: str, place: Place, reader: Reader) -> bool:
    """Refuses a name that cannot also name the prompt's folder of cases and its recordings."""
    if re.fullmatch(r"(?!(?i:v[0-9.]+|calibration|latest|all|files)$)\w[\w.-]*", name):
        return True
    remedy = "Use letters, digits, `-` and `_`, and no word that promptreg uses itself."
    reader.refuse("wrong-type", place, f"`{name}` cannot name a prompt", remedy)
    return False


@frozen
class Version(ABC):
    """All that the core asks of a version. Templates, settings and tools are behind `as_prompt`."""

    # Unless it is a prompt, its row in `extension_table.SUBJECTS`.
    kind: ClassVar[str]
    # The user's code makes its requests, so they and its variables are known only as it runs.
    runs_code: ClassVar[bool]

    _: KW_ONLY
    prompt: str
    # Empty for what the configuration declares, whose history is git's.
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

    def is_named(self, name: str) -> bool:
        return name in (self.address, f"{self.prompt}/{self.name}", self.path)

    @property
    @abstractmethod
    def place(self) -> Place: ...

    @property
    @abstractmethod
    def content(self) -> str:
        """Returns a text that is equal for two versions that send and demand the same."""

    @property
    @abstractmethod
    def endpoint(self) -> str:
        """Returns the provider or address under which the cache keeps its appeals."""

    @abstractmethod
    def render(
        self,
        variables: Mapping[str, Any],
        history: Sequence[Message] = (),
        attachments: Sequence[Attachment] = (),
    ) -> list[Message]:
        """Returns the messages that a judge is shown as the request. Raises TemplateError."""

    @property
    def as_prompt(self) -> "PromptVersion | None":
        return None

    @property
    def variables(self) -> frozenset[str]:
        """Returns the variables that the version is known to read."""
        return frozenset()

    @property
    def schema(self) -> ReplySchema | None:
        return None

    @property
    def code_files(self) -> Iterable[str]:
        """Returns the files that count towards its content, though loading reads none of them."""
        return ()

    def changed_files(self, before: "Version") -> list[tuple[str, str, str]] | None:
        """Returns each part's name with its old and new text for a diff of code, or else None."""
        return None


@frozen
class PromptVersion(PromptTemplate, Version):
    kind = "prompt"
    runs_code = False

    # Which of `variables`, `schema` and `tools` are written in code. They change with the code that
    # relies on them, and so are no part of its interface.
    beside_callers: frozenset[str] = field(default=frozenset(), kw_only=True)

    @property
    def revision(self) -> int:
        return self.settings.revision or 1

    @property
    def place(self) -> Place:
        return self.templates[0].place_at(0) if self.templates else Source(self.path).start

    @property
    def endpoint(self) -> str:
        return self.settings.endpoint

    @property
    def as_prompt(self) -> "PromptVersion":
        return self
