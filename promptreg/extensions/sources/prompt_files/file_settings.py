"""Gathers a prompt file's settings under our names, less those that the source overrides."""

import re
from typing import Any

from promptreg.extensions.sources.prompt_files.entries import Entry
from promptreg.parsing.findings import Invalid, Place
from promptreg.parsing.reader import Reader
from promptreg.prompts.parts import read_schema
from promptreg.replies.messages import ReplySchema
from promptreg.replies.providers import PROVIDERS
from promptreg.replies.settings import SETTINGS_FIELDS, TOKEN_LIMITS, Settings, overlay

# How a reply is delivered, and to whom, changes nothing that the model is asked.
_NOT_SENT = ("stream", "stream_options", "api_key", "timeout", "extra_headers")
_ENDPOINT = ("provider", "base_url")


def snake_case(name: str) -> str:
    return "stop" if name == "stopSequences" else re.sub("(?<=[a-z])([A-Z])", r"_\1", name).lower()


class FileSettings:
    def __init__(self, overrides: Settings, reader: Reader) -> None:
        self._overrides, self._reader = overrides, reader
        self._own = Settings({}, {})

    @property
    def settings(self) -> Settings:
        return overlay([self._own, self._overrides])

    def is_overridden(self, name: str) -> bool:
        alike = next((group for group in (_ENDPOINT, TOKEN_LIMITS) if name in group), (name,))
        given = self._overrides.values
        return any(each in given or each in (given.get("extra") or {}) for each in alike)

    def set(self, name: str, value: Any, place: Place) -> None:
        self._own.values[name], self._own.places[name] = value, place

    def read(self, name: str, entry: Entry) -> None:
        if entry and not self.is_overridden(name):
            field_type = SETTINGS_FIELDS[name][0]
            self.set(name, field_type.read(entry.written(), entry.place, self._reader), entry.place)

    def parameter(self, name: str, entry: Entry) -> None:
        """Takes a parameter of the model. One that promptreg does not know is sent as it is."""
        if name in _NOT_SENT or not entry or self.is_overridden(name):
            return
        if name == "model" or Settings({name: {}}, {}).parameters:
            self.read(name, entry)
        else:
            extra = self._own.values.get("extra", {})
            self.set("extra", extra | {name: entry.data()}, entry.place)

    def provider(self, name: str, place: Place) -> None:
        if self.is_overridden("provider") or not name:
            return
        if name not in PROVIDERS:
            remedy = "Give `provider` or `base_url` among the source's `settings`."
            raise Invalid("setting-range", place, f"promptreg has no provider `{name}`", remedy)
        self.set("provider", name, place)

    def reply_format(self, written: Any, place: Place) -> ReplySchema | None:
        """Reads the API's `response_format`, and returns any schema in it to check the replies."""
        kind = written.get("type") if isinstance(written, dict) else None
        if kind == "json_schema":
            schema = read_schema(written, place)
            mode = "strict" if schema.wrapper.get("strict") is True else "schema"
            self.set("structured_output", mode, place)
            return schema
        if kind == "json_object":
            self.set("structured_output", "json", place)
        elif not self.is_overridden("structured_output"):
            self.read("response_format", Entry(written, place))
        return None
