"""Model settings: model.yaml, and the judge and embeddings models in promptreg.yaml."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import field
from functools import cached_property
from typing import Any

from promptreg.frozen import frozen
from promptreg.identity import identified
from promptreg.parsing.field_types import Choice, Data, Fields, Flag, Json, Number, Record, Text
from promptreg.parsing.findings import Invalid, Place
from promptreg.parsing.reader import Reader
from promptreg.parsing.scalars import is_null
from promptreg.replies.apis.table import CHAT_FORMATS
from promptreg.replies.messages import Chat, Message, ReplySchema, Tool
from promptreg.replies.providers import PROVIDERS

TEMPLATE_STYLES = ("double", "single", "format", "jinja", "mustache", "handlebars", "none")
# The settings that say how a template is filled, and are no part of a request.
TEMPLATE_SETTINGS = ("template", "strip", "jinja")
TOKEN_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")


class _Url(Text):
    def read(self, value: Any, place: Place, reader: Reader) -> str:
        from urllib.parse import urlsplit

        url = super().read(value, place, reader).strip().rstrip("/")
        try:
            parts = urlsplit(url)
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        # Parsers disagree on the host of a URL with these, and the host decides which key is sent.
        if not valid or not url.isascii() or re.search(r"[\x00-\x20\x7f\\@?#]", url):
            raise Invalid(
                "setting-range",
                place,
                "`base_url` must be an http or https address with no login, query or fragment",
                "Write it like http://127.0.0.1:8089/v1. A query goes in the variable "
                "PROMPTREG_QUERY_<HOST>.",
            )
        return url


class _Stop(Text):
    def read(self, value: Any, place: Place, reader: Reader) -> Any:
        one = super().read
        if isinstance(value, list):
            return [one(item, place, reader) for item in value]
        return one(value, place, reader)

    def schema(self) -> Json:
        return {"type": ["string", "array"]}


_SENT = "Sent to the API as it is."
_PARAMETERS: Fields = {
    name: (field_type, _SENT)
    for field_type, names in (
        (Number(), "temperature top_p presence_penalty frequency_penalty"),
        (Number(whole=True), " ".join(TOKEN_LIMITS) + " seed top_logprobs max_tool_calls"),
        (Number(whole=True), "dimensions"),
        (Flag(), "logprobs parallel_tool_calls store"),
        (_Stop(), "stop"),
        (Text(), "reasoning_effort verbosity service_tier truncation user safety_identifier"),
        (Text(), "prompt_cache_key prompt_cache_retention"),
        (Data(typed=True, mapping=True), "response_format text reasoning logit_bias prediction"),
        (Data(typed=True, mapping=True), "web_search_options prompt_cache_options"),
        (Data(mapping=True), "metadata"),
        (Data(typed=True), "tool_choice include modalities moderation"),
    )
    for name in names.split()
}
_JINJA_FLAGS = ("trim_blocks", "lstrip_blocks", "keep_trailing_newline", "autoescape")
_JINJA_DELIMITERS = tuple(
    f"{tag}_{end}_string" for tag in ("variable", "block", "comment") for end in ("start", "end")
)
_JINJA = Record(
    {
        **dict.fromkeys(_JINJA_FLAGS, (Flag(), "As in Jinja.")),
        **dict.fromkeys(_JINJA_DELIMITERS, (Text(), "As in Jinja.")),
        "root": (Text(), "The loader's folder, from which included templates are named."),
    }
)
SETTINGS_FIELDS: Fields = {
    "model": (Text(), "The model's name at its provider."),
    "provider": (Choice(PROVIDERS), "A provider with a fixed host. Default: openai."),
    "base_url": (_Url(), "Instead of provider: any OpenAI-compatible server."),
    "api": (Choice(CHAT_FORMATS), "The API to call. Default: chat."),
    "template": (Choice(TEMPLATE_STYLES), "The placeholder syntax. Default: double."),
    "strip": (Flag(), "The rendered text is trimmed at both ends."),
    "jinja": (_JINJA, "Jinja's own options."),
    "structured_output": (
        Choice(("off", "json", "schema", "strict")),
        "Whether the reply's format is also sent. Default: off.",
    ),
    "extra": (Data(typed=True, mapping=True), "Parameters that are passed through unchecked."),
    **_PARAMETERS,
}
_HINTS = {
    "n": "Give a case `samples` to get several replies.",
    "stream": "Remove it: promptreg reads whole replies.",
    "tools": "Put tools in tools.json, beside the prompt.",
    "api_key": "Remove it, and set the key in the environment or an untracked .env file.",
}


def settings_record(fields: Fields) -> Record:
    return Record(fields, hints=_HINTS, otherwise="Put a provider's own parameters under `extra`.")


_REVISION = Number(1, whole=True), "Raise it to allow a breaking change to the interface. Not sent."
SETTINGS = settings_record({**SETTINGS_FIELDS, "revision": _REVISION})


@identified("Settings", by="values")
@frozen
class Settings:
    values: Json
    places: dict[str, Place] = field(repr=False, compare=False)
    # It is kept out of `values`, so that raising it changes no key and affects no case.
    revision: int | None = field(default=None, compare=False)

    @property
    def model(self) -> str:
        return str(self.values.get("model", ""))

    @property
    def endpoint(self) -> str:
        """Returns a provider's name, or a base URL."""
        return str(self.values.get("base_url") or self.values.get("provider", "openai"))

    @property
    def api(self) -> str:
        return str(self.values.get("api", "chat"))

    @property
    def template(self) -> str:
        return str(self.values.get("template", "double"))

    @property
    def structured_output(self) -> str:
        return str(self.values.get("structured_output", "off"))

    @cached_property
    def parameters(self) -> Json:
        known = {name: value for name, value in self.values.items() if name in _PARAMETERS}
        return {**known, **self.values.get("extra", {})}

    def body(
        self,
        messages: Sequence[Message],
        schema: ReplySchema | None = None,
        tools: Sequence[Tool] = (),
    ) -> Json:
        """Writes the request's body, with nothing added."""
        chat = Chat(self.model, self.parameters, messages, self.structured_output, schema, tools)
        return CHAT_FORMATS[self.api].write_request(chat)


def read_layer(value: Any, place: Place, reader: Reader, record: Record = SETTINGS) -> Settings:
    """Reads one file's settings. A null stays, to take back what a folder above has set."""
    values = record.read({} if value is None else value, place, reader)
    if "provider" in values and "base_url" in values:
        message = "`provider` and `base_url` are both set"
        reader.refuse("setting-range", place.key("base_url"), message, "Keep one of them.")
    values |= {name: None for name, item in (value or {}).items() if is_null(item)}
    places = {name: place.child(name) for name in values}
    revision = (values.pop("revision") or 1) if "revision" in values else None
    return Settings(values, places, revision)


def overlay(layers: Iterable[Settings]) -> Settings:
    values: Json = {}
    places: dict[str, Place] = {}
    revision = None
    for layer in layers:
        revision = layer.revision or revision
        inherited_extra = values.get("extra") or {}
        if layer.values.get("provider"):
            values.pop("base_url", None)
        if layer.values.get("base_url"):
            values.pop("provider", None)
        values |= layer.values
        places |= layer.places
        if layer.values.get("extra"):
            values["extra"] = inherited_extra | layer.values["extra"]
    values = {name: values[name] for name in sorted(values) if values[name] is not None}
    return Settings(values, places, revision)
