"""Prompts that are declared under `sources`, and read where the application keeps them."""

from collections.abc import Callable, Container, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from promptreg.extensions.sources.declaration import (
    Declaration,
    Reference,
    parse_reference,
)
from promptreg.extensions.sources.prompt_files.table import read_prompt_file
from promptreg.extensions.sources.references import CODE, resolve
from promptreg.extensions.sources.text import SourceText, as_data, joined, literal
from promptreg.parsing.findings import Invalid, Place
from promptreg.parsing.reader import DATA_EXTENSIONS, Reader, extension
from promptreg.prompts.parts import read_messages, read_schema, read_tools
from promptreg.prompts.prompt_template import MessageTemplate, PromptTemplate
from promptreg.prompts.templates.loading import finished, habits_of, style_of_file
from promptreg.prompts.templates.template import Template
from promptreg.prompts.version import PromptVersion, can_name_prompt
from promptreg.replies.settings import Settings, overlay, read_layer
from promptreg.suite.config import Config

T = TypeVar("T")


def read_versions(config: Config, taken: Container[str], reader: Reader) -> Iterator[PromptVersion]:
    for name, declaration in config.declared["sources"].items():
        if not can_name_prompt(name, declaration.place, reader):
            continue
        version = _read_version(name, declaration, reader)
        if name in taken:
            message = f"`{name}` is both a source and a folder in {config.prompts}"
            reader.refuse("duplicate-id", declaration.place, message, "Rename or remove one.")
        else:
            yield version


def _read_version(name: str, declaration: Declaration, reader: Reader) -> PromptVersion:
    faults_before, given = len(reader.faults), declaration.references

    def attempt(read: Callable[..., T], key: str) -> T | None:
        try:
            return read(*given[key]) if given.get(key) else None
        except Invalid as error:
            reader.faults.append(error.fault)
            return None

    own = _read_settings(declaration, reader)
    prompt = attempt(partial(read_prompt_file, own, reader), "file") or PromptTemplate(
        overlay([own])
    )
    reader.faults += [fault for key, fault in prompt.in_code.items() if not given.get(key)]
    as_template = partial(_as_template, prompt.settings, reader)

    def message(role: str, *references: Reference) -> tuple[MessageTemplate, ...]:
        style = next(filter(None, (each.style for each in references)), None)
        template = as_template(_text(references, reader), style)
        return (MessageTemplate(role, role, template),) if template.text.strip() else ()

    def turns(reference: Reference) -> tuple[MessageTemplate, ...]:
        value = resolve(reference, reader, as_data=True)
        return read_messages(value, reference.place, SourceText, as_template)

    messages = (
        *prompt.messages,
        *(attempt(partial(message, "system"), "system") or ()),
        *(attempt(turns, "messages") or ()),
        *(attempt(partial(message, "user"), "user") or ()),
    )
    schema = attempt(lambda each: read_schema(*_data(each, reader)), "schema") or prompt.schema
    tools = attempt(lambda each: read_tools(*_data(each, reader)), "tools") or prompt.tools
    if not reader.failed_since(faults_before):
        _require_whole(name, declaration.place, prompt.settings, messages, reader)
    damaged = reader.failed_since(faults_before)
    return PromptVersion(
        prompt.settings,
        messages,
        schema,
        tools,
        prompt.defaults,
        prompt.script,
        prompt=name,
        name="",
        path=name,
        active=True,
        damaged=damaged,
        beside_callers=frozenset(
            key if key in ("schema", "tools") else "variables"
            for key, references in given.items()
            if "file" not in given and any(extension(each.file) in CODE for each in references)
        ),
    )


def _require_whole(
    name: str,
    place: Place,
    settings: Settings,
    messages: tuple[MessageTemplate, ...],
    reader: Reader,
) -> None:
    if not messages:
        remedy = "Point `system`, `user`, `messages` or `file` at a text that is not empty."
        reader.refuse("missing-key", place, f"`{name}` has no prompt text", remedy)
    if not settings.model:
        remedy = "Add `settings: {model: NAME}` to the source."
        reader.refuse("setting-range", place, f"no model is named for `{name}`", remedy)


def _read_settings(declaration: Declaration, reader: Reader) -> Settings:
    place = declaration.place.child("settings")

    def resolved(value: Any, at: Place) -> Any:
        if not isinstance(value, dict):
            return value
        if value.keys() == {"from"}:
            return _data(parse_reference(str(value["from"]), at.child("from")), reader)[0]
        return {key: resolved(item, at.child(key)) for key, item in value.items()}

    values = {}
    for key, value in declaration.settings.items():
        try:
            values[key] = resolved(value, place.child(key))
        except Invalid as error:
            reader.faults.append(error.fault)
    return read_layer(values, place, reader)


def _data(reference: Reference, reader: Reader) -> tuple[Any, Place]:
    if not reference.names and extension(reference.file) in DATA_EXTENSIONS:
        return reader.data(reader.referenced(reference.file, reference.place).path)
    return as_data(resolve(reference, reader, as_data=True), reference.place), reference.place


def _text(references: tuple[Reference, ...], reader: Reader) -> SourceText:
    parts = []
    for reference in references:
        value = resolve(reference, reader)
        if not isinstance(value, SourceText):
            message = f"{reference.file}:{reference.names} is not a text"
            remedy = "Name a text within it. A list of {role, content} goes under `messages`."
            raise Invalid("wrong-type", reference.place, message, remedy)
        parts.append(
            replace(value, style=reference.style or style_of_file(reference.file) or value.style)
        )
    if len(parts) == 1:
        return parts[0]
    styles = {part.style for part in parts} - {None}
    if len(styles) > 1:
        message = "these texts are in different styles of template"
        raise Invalid("wrong-type", references[1].place, message, "Join texts of one style.")
    spaced = [each for part in parts for each in (part, literal("\n\n", part.place))]
    return replace(joined(spaced[:-1], parts[0].place), style=next(iter(styles), None))


def _as_template(
    settings: Settings, reader: Reader, text: SourceText, style: str | None = None
) -> Template:
    # An f-string has been filled already, and is filled again only if the settings say so.
    otherwise = settings.template if text.constant is not None else "none"
    by_file = style_of_file(text.place.file)
    style = style or by_file or settings.values.get("template") or text.style or otherwise
    return finished(text.template(style, habits_of(settings, style, native=True)), reader)
