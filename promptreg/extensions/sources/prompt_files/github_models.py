"""The .prompt.yml files of GitHub Models."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from promptreg.extensions.sources.prompt_files.conversation import completed, rendered
from promptreg.extensions.sources.prompt_files.entries import Entry
from promptreg.extensions.sources.prompt_files.file_settings import FileSettings, snake_case
from promptreg.extensions.sources.text import located
from promptreg.identity import identified
from promptreg.parsing.findings import Fault, Invalid, Source
from promptreg.parsing.json_reader import read_json
from promptreg.parsing.reader import Reader
from promptreg.parsing.scalars import to_data
from promptreg.prompts.prompt_template import MessageTemplate, PromptTemplate
from promptreg.prompts.templates.errors import TemplateError
from promptreg.prompts.templates.loading import finished, habits_of
from promptreg.prompts.templates.template import Template
from promptreg.replies.messages import Message, ReplySchema
from promptreg.replies.settings import Settings

_HOST = "https://models.github.ai/inference"
_ROLES = ("system", "user", "assistant")
_PARAMETERS = ("temperature", "topP", "maxTokens")


@identified("_LoneMessage", by="")
@dataclass(frozen=True)
class _LoneMessage:
    """A prompt that is one system message. It may use `input` itself, or need none."""

    def has_user(self, template: Template) -> bool:
        return False

    def doubts(self, template: Template, variables: Mapping[str, Any]) -> Iterable[TemplateError]:
        return ()

    def __call__(
        self, template: Template, variables: Mapping[str, Any], history: Sequence[Message], /
    ) -> list[Message]:
        message = {"role": "system", "content": rendered(template, variables)}
        return completed([message], template, variables, history)


def read(source: Source, overrides: Settings, reader: Reader) -> PromptTemplate:
    top = Entry(*reader.data(source.path))
    settings = FileSettings(overrides, reader)
    _read_model(top, settings, reader)
    schema = _read_format(top, settings)
    written = top["messages"].members()
    messages = tuple(
        _message(number, each, overrides, reader) for number, each in enumerate(written, 1)
    )
    roles = [message.role for message in messages]
    if roles == ["system"]:
        return PromptTemplate(settings.settings, messages, schema, script=_LoneMessage())
    uses_input = any("input" in message.template.placeholders for message in messages)
    if uses_input and roles[-1] != "user":
        # The case's `input` would be sent a second time, as the closing message.
        message = "the messages use `input`, but do not end with one from the user"
        raise written[-1].wrong(message, "End them with a user message.")
    return PromptTemplate(settings.settings, messages, schema)


def _read_model(top: Entry, settings: FileSettings, reader: Reader) -> None:
    model = top["model"]
    if not settings.is_overridden("base_url"):
        settings.set("base_url", _HOST, model.place)
    if model:
        # A publisher's own host knows the model without the publisher's name.
        name = model.text().removeprefix(f"{settings.settings.endpoint}/")
        settings.read("model", replace(model, value=name))
    for key, entry in top["modelParameters"].items():
        settings.parameter(snake_case(key), entry)
        if key not in _PARAMETERS and not settings.is_overridden(snake_case(key)):
            message = f"`{key}` is sent, although `gh models` ignores it"
            remedy = f"Use {', '.join(_PARAMETERS)}, or set `{snake_case(key)}` in the source."
            reader.faults.append(Fault("unknown-key", entry.place, message, remedy, "warning"))


def _read_format(top: Entry, settings: FileSettings) -> ReplySchema | None:
    kind, written = top["responseFormat"], top["jsonSchema"]
    if not kind:
        return None
    if kind.text() in ("text", "json_object"):
        return settings.reply_format({"type": kind.text()}, kind.place)
    if kind.text() != "json_schema":
        message = f"there is no `responseFormat` {kind.text()}"
        raise kind.wrong(message, "Use text, json_object or json_schema.")
    text = written.text()
    try:
        wrapper = to_data(read_json("", text)[0], written.place)
    except Invalid as error:
        raise written.wrong(f"`jsonSchema` is {error}", error.fault.remedy) from None
    if not (isinstance(wrapper, dict) and wrapper.keys() >= {"name", "schema"}):
        remedy = 'Write it as a text of JSON: {"name": ..., "schema": {...}}.'
        raise (written or kind).wrong("`jsonSchema` needs a `name` and a `schema`", remedy)
    return settings.reply_format({"type": "json_schema", "json_schema": wrapper}, written.place)


def _message(number: int, entry: Entry, overrides: Settings, reader: Reader) -> MessageTemplate:
    role, content = entry["role"].text().lower(), entry["content"]
    if role not in _ROLES or not content:
        remedy = f"Write {{role: user, content: TEXT}}. The roles are {', '.join(_ROLES)}."
        raise entry.wrong(f"message {number} is not a role and a text", remedy)
    style = overrides.values.get("template") or "github_models"
    text = located(content.text(), content.place.source, content.place.position[0])
    template = text.template(style, habits_of(overrides, style, native=True))
    return MessageTemplate(f"message {number}", role, finished(template, reader))
