"""Prompty files, in versions 1 and 2."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

from promptreg.extensions.sources.prompt_files import prompty_model
from promptreg.extensions.sources.prompt_files.entries import Entry, Unknown, front_matter
from promptreg.extensions.sources.prompt_files.file_settings import FileSettings
from promptreg.extensions.sources.prompt_files.prompty_model import TEST_AS_APP
from promptreg.extensions.sources.prompt_files.prompty_properties import (
    function_tool,
    named,
    output_schema,
)
from promptreg.extensions.sources.prompt_files.prompty_script import PromptyScript
from promptreg.extensions.sources.prompt_files.table import in_code
from promptreg.extensions.sources.styles.includes import Includes
from promptreg.extensions.sources.whole_file import text_from
from promptreg.parsing.findings import Invalid, Source
from promptreg.parsing.reader import DATA_EXTENSIONS, Reader, extension
from promptreg.parsing.scalars import Block, Plain
from promptreg.prompts.parts import read_tools
from promptreg.prompts.prompt_template import MessageTemplate, PromptTemplate
from promptreg.prompts.templates.loading import finished, habits_of
from promptreg.prompts.templates.template import Template, style_named
from promptreg.replies.settings import Settings

_REFERENCE = re.compile(r"\$\{(env|file):([^:]*)(?::(.*))?\}", re.IGNORECASE)
_STYLES = {"": "jinja", "jinja2": "jinja", "mustache": "mustache"}


def read(source: Source, overrides: Settings, reader: Reader) -> PromptTemplate:
    top, offset = front_matter(source)
    _require_plain_front_matter(source, offset)
    top = replace(top, follow=partial(_followed, reader, False))
    version = _version(top)
    top = replace(top, follow=partial(_followed, reader, version == 1))
    if top["base"]:
        message = "a file that builds on a `base` is not supported"
        raise top["base"].wrong(message, "Copy what it inherits into this file.")
    settings = FileSettings(overrides, reader)
    parts = _version_1(top, settings, reader) if version == 1 else _version_2(top, settings)
    body = _body(source, offset, version, top["template"], overrides, reader)
    inputs = {name: each for name, each in named(top["inputs"]) if isinstance(each.value, dict)}
    return PromptTemplate(
        settings.settings,
        (MessageTemplate("body", "system", body),) if body.text.strip() else (),
        defaults={name: each["default"].data() for name, each in inputs.items() if each["default"]},
        script=_script(version, inputs, top),
        **parts,
    )


def _require_plain_front_matter(source: Source, offset: int) -> None:
    rules = list(re.finditer(r"---|\+\+\+", source.text[:offset]))
    if len(rules) > 2:
        message = f"Prompty would end the front matter at this `{rules[1][0]}`"
        raise Invalid("parse-error", source.at_offset(rules[1].start()), message, "Remove it.")
    if not offset and (key := re.search(r"(?m)^(?:model|instructions):", source.text)):
        message, remedy = "this key is not within front matter", "Start the file with `---`."
        raise Invalid("parse-error", source.at_offset(key.start()), message, remedy)


def _followed(reader: Reader, trims: bool, entry: Entry) -> Entry:
    """Follows the entry if it is a reference. Version 1 trims every text of the front matter."""
    if trims and type(entry.value) in (str, Block):
        entry = replace(entry, value=entry.value.strip())
    reference = _REFERENCE.fullmatch(entry.value) if isinstance(entry.value, str) else None
    if not reference:
        return entry
    if reference[1].lower() == "env":
        return replace(entry, value=Plain(reference[3]) if reference[3] else Unknown(reference[0]))
    file = reader.referenced(reference[2], entry.place)
    if extension(file.path) in DATA_EXTENSIONS:
        return Entry(*reader.data(file.path), entry.follow)
    return Entry(file.text, file.start, entry.follow)


def _version(top: Entry) -> int:
    model = top["model"]
    keys = set(model.names()) if isinstance(model.value, dict) else {"id"} if model else set()
    if keys:
        return 2 if keys & set(prompty_model.KEYS[2]) else 1
    typed = (each for _, each in named(top["inputs"]) if isinstance(each.value, dict))
    is_old = "sample" in top.names() or any(each["type"] and not each["kind"] for each in typed)
    return 1 if is_old or isinstance(top["template"].value, str) else 2


def _version_1(top: Entry, settings: FileSettings, reader: Reader) -> dict[str, Any]:
    prompty_model.read_version_1(top["model"], settings, reader)
    parameters = top["model"]["parameters"]
    parts: dict[str, Any] = {}
    if (wanted := parameters["response_format"]) and not settings.is_overridden("response_format"):
        parts["schema"] = settings.reply_format(wanted.data(), wanted.place)
    if tools := parameters["tools"]:
        parts["tools"] = read_tools(tools.data(), tools.place)
    return parts


def _version_2(top: Entry, settings: FileSettings) -> dict[str, Any]:
    prompty_model.read_version_2(top["model"], settings)
    parts: dict[str, Any] = {"tools": ()}
    if named(top["outputs"]):
        parts["schema"] = output_schema(top["outputs"])
        settings.set("structured_output", "strict", top["outputs"].place)
    for name, tool in named(top["tools"]):
        if tool["kind"].text() == "function":
            parts["tools"] += (function_tool(name, tool),)
        else:
            parts["in_code"] = in_code("tools", tool.place, f"the tool `{name}`")
    return parts


def _script(version: int, inputs: dict[str, Entry], top: Entry) -> PromptyScript:
    if version == 1:
        # It is read as it is written, so that a broken `sample` stops nothing.
        sample = top.value.get("sample") if top else None
        return PromptyScript(1, sampled=tuple(sample) if isinstance(sample, dict) else ())
    thread = ""
    for name, each in inputs.items():
        kind = each["kind"].text()
        if kind in ("image", "file", "audio") or (kind == "thread" and thread):
            raise each["kind"].wrong(f"the {kind} input `{name}` is not supported", TEST_AS_APP)
        thread = name if kind == "thread" else thread
    required = (name for name, each in inputs.items() if each["required"].is_true())
    format_ = top["template"]["format"] if isinstance(top["template"].value, dict) else None
    strict = format_["strict"] if format_ and isinstance(format_.value, dict) else None
    is_loose = strict is not None and bool(strict) and not strict.is_true()
    return PromptyScript(2, tuple(sorted(set(required) - {thread})), thread, is_loose)


def _kind(entry: Entry) -> str:
    return (entry["kind"] if isinstance(entry.value, dict) else entry).text()


def _style(template: Entry) -> str:
    engine = template
    if isinstance(template.value, dict):
        engine = template["format"] or template["type"]
        if _kind(template["parser"]) not in ("", "prompty"):
            raise template["parser"].wrong("only the parser `prompty` is supported", TEST_AS_APP)
    if _kind(engine) not in _STYLES:
        message = f"Prompty has no template format `{_kind(engine)}`"
        raise engine.wrong(message, "Use jinja2 or mustache, or set `template` in the source.")
    return _STYLES[_kind(engine)]


def _body(
    source: Source, offset: int, version: int, written: Entry, overrides: Settings, reader: Reader
) -> Template:
    style = overrides.values.get("template") or _style(written)
    habits = habits_of(overrides, style, native=True)
    options: dict[str, Any] = {"keep_trailing_newline": version == 2} if style == "jinja" else {}
    if style == "mustache":
        options = {"library": "chevron"}
    habits = habits._replace(lenient=True, options=tuple((options | dict(habits.options)).items()))
    start = len(source.text) - len(source.text[offset:].lstrip())
    body = finished(text_from(source, start).template(style, habits), reader)
    includes = style_named(style).with_includes
    for include in includes.named_in(body.text, body) if isinstance(includes, Includes) else ():
        message = "Prompty's runtime does not pull in a template from beside the file"
        raise Invalid("parse-error", body.place_of_line(include.line), message, "Write it here.")
    return body
