"""An application under `apps`. It is a version beside the prompts, and has no templates."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, field
from functools import cached_property
from typing import Any, NamedTuple

from promptreg.frozen import frozen
from promptreg.parsing.attachment import Attachment
from promptreg.parsing.field_types import Json
from promptreg.parsing.findings import Place
from promptreg.parsing.scalars import shown_variables
from promptreg.prompts.version import Version
from promptreg.replies.messages import Message
from promptreg.snapshot.files import Files, UnreadableFile
from promptreg.snapshot.snapshot import Snapshot

# Of an application's changed files, how much is shown.
_MOST_FILES = 20
_LONGEST_FILE = 256 * 1024


class AppDeclaration(NamedTuple):
    place: Place
    call: str = ""
    run: str = ""
    output: str = ""
    serve: str = ""
    request: Json | None = None
    reply: str = ""
    python: str = ""
    files: tuple[str, ...] = ()
    installed: tuple[str, ...] = ()
    upstream: Json | None = None
    # Compiled patterns.
    mask: tuple[Any, ...] = ()
    timeout: float | None = None
    env: Json | None = None
    hosts: tuple[str, ...] = ()
    live: tuple[str, ...] = ()

    @property
    def command(self) -> str:
        return self.run or self.serve

    def as_data(self) -> Json:
        written = self._asdict() | {"place": None, "mask": [each.pattern for each in self.mask]}
        return {name: value for name, value in written.items() if value}


@frozen
class App(Version):
    kind = "application"
    runs_code = True
    _: KW_ONLY
    declaration: AppDeclaration
    # The state of the repository whose code runs, and the folder in it where the code starts.
    source: Files = field(repr=False, compare=False)
    folder: str
    # An id of each file whose change reruns the cases, by its path in the repository.
    watched: dict[str, str] = field(repr=False)

    @property
    def place(self) -> Place:
        return self.declaration.place

    @property
    def snapshot(self) -> Snapshot:
        assert isinstance(self.source, Snapshot)  # it is never run from a plain folder
        return self.source

    @property
    def endpoint(self) -> str:
        """Only names its appeals, since its code picks a provider for each request."""
        return "openai"

    @cached_property
    def content(self) -> str:
        """Identifies its code, and stays the same when the project moves to another folder."""
        prefix = f"{self.folder}/"
        files = sorted((path.removeprefix(prefix), id_) for path, id_ in self.watched.items())
        return hashlib.sha256(json.dumps([self.declaration.as_data(), files]).encode()).hexdigest()

    def render(
        self,
        variables: Mapping[str, Any],
        history: Sequence[Message] = (),
        attachments: Sequence[Attachment] = (),
    ) -> list[Message]:
        """Returns what its user says, which a judge is shown as the request."""
        return [*history, {"role": "user", "content": shown_variables(variables)}]

    @property
    def code_files(self) -> Iterable[str]:
        return self.watched

    def changed_files(self, before: Version) -> list[tuple[str, str, str]] | None:
        if not isinstance(before, App):
            return None
        declared = (json.dumps(app.declaration.as_data(), indent=2) for app in (before, self))
        parts = [("apps", next(declared), next(declared))]
        paths = sorted({path for path, _ in before.watched.items() ^ self.watched.items()})
        parts += ((path, before._code(path), self._code(path)) for path in paths[:_MOST_FILES])
        if more := paths[_MOST_FILES:]:
            parts.append(("other files", "", f"{len(more):,} more have changed"))
        return parts

    def _code(self, path: str) -> str:
        if path not in self.watched:
            return ""
        try:
            return self.source.read(path, _LONGEST_FILE).decode()
        except (UnreadableFile, UnicodeDecodeError):
            return f"(not shown: {self.watched[path][:10]})"
