"""`promptreg.load`, which runs in production: the request that was tested, and its reply."""

import copy
import os
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from datetime import date, time
from enum import Enum
from typing import Any

from promptreg.errors import ReplyError, UsageError
from promptreg.prompts.on_disk import read_one
from promptreg.prompts.templates.errors import TemplateError
from promptreg.prompts.version import PromptVersion


class LoadedPrompt:
    def __init__(self, version: PromptVersion, path: str) -> None:
        self._version = version
        self.path = path

    def __repr__(self) -> str:
        return f"LoadedPrompt(path={self.path!r}, version={self.version!r})"

    @property
    def version(self) -> str:
        """Returns the version's name, such as `v2`."""
        return self._version.name

    @property
    def endpoint(self) -> str:
        """Returns the provider's name, or the `base_url`."""
        return self._version.settings.endpoint

    @property
    def api(self) -> str:
        """Returns the API that requests are written for: `chat` or `responses`."""
        return self._version.settings.api

    @property
    def schema(self) -> Any:
        """Returns a copy of the reply's JSON Schema, or None if there is none."""
        return copy.deepcopy(self._version.schema.body) if self._version.schema else None

    def request(
        self,
        variables: Mapping[str, Any] | None = None,
        /,
        *,
        history: Sequence[dict[str, Any]] = (),
        **named: Any,
    ) -> dict[str, Any]:
        """Returns the body that the gate sends for a case with these variables and this history."""
        version = self._version
        if not isinstance(variables, Mapping | None):
            raise UsageError("Name each variable, as in request(input=text).")
        # An SDK's message has None in each field that does not apply.
        earlier = [_dumped(each, exclude_none=True) for each in history]
        if not all(isinstance(each, Mapping) for each in earlier):
            raise UsageError(
                '`history` is a list of messages, such as {"role": ..., "content": ...}.'
            )
        try:
            messages = version.render(_plain({**(variables or {}), **named}), _plain(earlier))
        except TemplateError as error:
            raise UsageError(f"{self.path}: {error}.") from None
        except (TypeError, RecursionError) as error:
            remedy = "Pass text, or data that JSON can hold."
            raise UsageError(f"{self.path}: a value cannot be sent: {error}. {remedy}") from None
        return copy.deepcopy(version.body(messages))

    def parse(self, text: str | None, *, fences: bool = False) -> Any:
        """Returns a reply as the gate reads it: with no thinking, and as data if there is a schema.

        `fences` accepts JSON in a code fence, as that option of the `json` check does.
        """
        from promptreg.checks.transcript import Transcript
        from promptreg.replies.reply import Reply

        if not isinstance(text, str | None):
            raise UsageError("Pass the reply's text, as in parse(message.content).")
        version = self._version
        sent = tuple({"role": "user", "content": each.text} for each in version.texts.values())
        transcript = Transcript(sent, (), Reply(text or "", model=version.settings.model))
        answer = transcript.reply.answer
        if transcript.is_all_thinking or not answer.strip():
            raise ReplyError(f"{self.path}: the reply has no answer.")
        return self._held_to(version.schema.text, answer, fences) if version.schema else answer

    def _held_to(self, schema: str, answer: str, fences: bool) -> Any:
        from promptreg.checks import json_schema, json_values
        from promptreg.checks.outcome import CheckError, Mismatch

        try:
            value = copy.deepcopy(json_values.parse(answer, fences))  # `parse` keeps its results
            broken = json_schema.violation_of_json(schema, value)
        except (Mismatch, CheckError) as error:
            raise ReplyError(f"{self.path}: the reply breaks schema.json: {error}") from None
        if broken:
            raise ReplyError(f"{self.path}: the reply breaks schema.json {broken}")
        return value


def load(path: str | os.PathLike[str]) -> LoadedPrompt:
    """Reads a version, such as `prompt/v1`, or the latest in a folder. git is not needed."""
    return LoadedPrompt(read_one(os.fspath(path)), os.fspath(path))


def _plain(value: Any) -> Any:
    """Returns a value as a case would hold it. One of an unknown type is left as it is."""
    if isinstance(value, Enum):
        return _plain(value.value)
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, set | frozenset):
        return sorted(map(_plain, value), key=repr)
    if isinstance(value, date | time):
        return value.isoformat()
    if is_dataclass(value) and not isinstance(value, type):
        return {each.name: _plain(getattr(value, each.name)) for each in fields(value)}
    from decimal import Decimal
    from uuid import UUID

    if isinstance(value, Decimal):
        return format(value, "f")
    if isinstance(value, UUID | os.PathLike):
        return str(value)
    return value if (dumped := _dumped(value)) is value else _plain(dumped)


def _dumped(value: Any, *, exclude_none: bool = False) -> Any:
    """Returns the data of a model of pydantic 2 or 1, and any other value as it is."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", exclude_none=exclude_none)
    return value.dict(exclude_none=exclude_none) if hasattr(value, "__fields__") else value
