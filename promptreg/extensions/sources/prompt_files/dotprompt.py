"""Dotprompt files, which Genkit reads."""

from dataclasses import replace

from promptreg.extensions.sources.prompt_files.dotprompt_script import DotpromptScript
from promptreg.extensions.sources.prompt_files.entries import Entry, front_matter
from promptreg.extensions.sources.prompt_files.file_settings import FileSettings, snake_case
from promptreg.extensions.sources.prompt_files.picoschema import (
    NamedSchema,
    json_schema,
    optional_names,
)
from promptreg.extensions.sources.prompt_files.table import in_code
from promptreg.extensions.sources.styles.handlebars import DOTPROMPT
from promptreg.extensions.sources.whole_file import text_from
from promptreg.parsing.findings import Fault, Invalid, Source
from promptreg.parsing.reader import Reader
from promptreg.prompts.prompt_template import MessageTemplate, PromptTemplate
from promptreg.prompts.templates.loading import finished, habits_of
from promptreg.prompts.templates.template import Template
from promptreg.replies.messages import ReplySchema
from promptreg.replies.settings import SETTINGS_FIELDS, Settings

_PLUGINS = {"googleai": "gemini", "azure-openai": "azure"}
# These do not know `max_completion_tokens`.
_OLD_LIMIT = ("ollama", "deepseek", "mistral", "together")


def read(source: Source, overrides: Settings, reader: Reader) -> PromptTemplate:
    top, offset = front_matter(source)
    settings = FileSettings(overrides, reader)
    _read_model(top, settings)
    schema, lacking = _read_output(top["output"], settings)
    for tools in (top["tools"], top["toolDefs"]):
        if tools.members():
            lacking |= in_code("tools", tools.place, "each of these tools")
    body = _body(source, offset, top["input"]["schema"], overrides, reader)
    return PromptTemplate(
        settings.settings,
        (MessageTemplate("body", "user", body),) if body.text.strip() else (),
        schema,
        defaults={name: each.data() for name, each in top["input"]["default"].items()},
        script=DotpromptScript(),
        in_code=lacking,
    )


def _read_model(top: Entry, settings: FileSettings) -> None:
    plugin, slash, name = top["model"].text().partition("/")
    if slash:
        settings.provider(_PLUGINS.get(plugin, plugin), top["model"].place)
    if top["model"]:
        settings.read("model", replace(top["model"], value=name if slash else plugin))
    limit = "max_tokens" if settings.settings.endpoint in _OLD_LIMIT else "max_completion_tokens"
    if settings.settings.api == "responses":
        limit = "max_output_tokens"
    # Genkit asks for `version` in place of the model's own name.
    renamed = {"maxOutputTokens": limit, "version": "model", "topK": "top_k", "apiKey": "api_key"}
    for key, entry in top["config"].items():
        ours = snake_case(key)
        settings.parameter(renamed.get(key, ours if ours in SETTINGS_FIELDS else key), entry)
    settings.parameter("tool_choice", top["toolChoice"])


def _read_output(
    output: Entry, settings: FileSettings
) -> tuple[ReplySchema | None, dict[str, Fault]]:
    written = output["schema"]
    kind = output["format"].text() or ("json" if written else "text")
    if kind == "json":
        settings.set("structured_output", "schema" if written else "json", output.place)
    elif kind != "text" and not settings.is_overridden("structured_output"):
        remedy = "Say what to send with `structured_output` among the source's `settings`."
        raise output["format"].wrong(f"the output format `{kind}` is not supported", remedy)
    try:
        return ReplySchema(json_schema(written), written.place) if written else None, {}
    except NamedSchema as named:
        return None, in_code("schema", named.place, f"the schema `{named.name}`")


def _body(
    source: Source, offset: int, inputs: Entry, overrides: Settings, reader: Reader
) -> Template:
    if overrides.values.get("template") not in (None, "handlebars"):
        message, remedy = "a .prompt file is always Handlebars", "Remove `template`."
        raise Invalid("setting-range", overrides.places["template"], message, remedy)
    options = (DOTPROMPT, ("optional", tuple(sorted(optional_names(inputs)))))
    habits = habits_of(overrides, "handlebars", native=True)._replace(options=options)
    # The runtime trims only a body that follows front matter.
    start = len(source.text) - len(source.text[offset:].lstrip()) if offset else 0
    body = text_from(source, start).template("handlebars", habits)
    return finished(replace(body, text=body.text.rstrip()) if offset else body, reader)
