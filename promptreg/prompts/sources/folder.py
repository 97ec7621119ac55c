"""Prompts kept in version folders, such as prompt/v1/."""

from collections.abc import Callable
from typing import TypeVar

from promptreg.parsing.findings import Invalid, Source
from promptreg.parsing.reader import Reader
from promptreg.parsing.scalars import to_data
from promptreg.prompts.prompt_template import MessageTemplate
from promptreg.prompts.sources.folder_layout import VersionFiles, find_versions
from promptreg.prompts.templates.errors import TemplateError
from promptreg.prompts.templates.template import Template
from promptreg.prompts.version import Version
from promptreg.replies.messages import ReplySchema, Tool
from promptreg.replies.settings import Settings, overlay, read_layer

T = TypeVar("T")


def read_versions(folder: str, reader: Reader) -> list[Version]:
    layers: dict[str, Settings | None] = {}
    return [read_version(files, layers, reader) for files in find_versions(folder, reader)]


def read_version(
    files: VersionFiles, layers: dict[str, Settings | None], reader: Reader
) -> Version:
    """`layers` keeps the settings files already read, since versions share them."""
    damaged = False

    def attempt(read: Callable[[str], T], path: str | None) -> T | None:
        nonlocal damaged
        faults_before = len(reader.faults)
        try:
            return read(path) if path else None
        except Invalid as error:
            reader.faults.append(error.fault)
            return None
        finally:
            damaged |= any(fault.stops_loading for fault in reader.faults[faults_before:])

    settings_paths = [*files.inherited_settings, *filter(None, [files.by_role.get("model")])]
    for path in settings_paths:
        if path not in layers:
            layers[path] = attempt(lambda path: read_layer(*reader.data(path), reader), path)
        damaged |= layers[path] is None
    settings = overlay(filter(None, (layers[path] for path in settings_paths)))
    if not settings.model and not damaged:
        nearest_file = (settings_paths or [*files.by_role.values()] or [files.path])[-1]
        reader.refuse(
            "setting-range",
            (reader.sources.get(nearest_file) or Source(nearest_file)).start,
            f"no model is named for {files.path}",
            "Put `model: NAME` in a model.yaml, in the version's folder or in one above it.",
        )

    def template(path: str) -> Template | None:
        return _read_template(path, settings.template, reader)

    messages = tuple(
        MessageTemplate(f"{role}.md", role, found)
        for role in ("system", "user")
        if (found := attempt(template, files.by_role.get(role)))
    )
    if not (messages or damaged):
        place = Source(next(iter(files.by_role.values()), files.path)).start
        remedy = "Write the prompt in system.md or user.md."
        reader.refuse("missing-file", place, f"{files.path} has no prompt text", remedy)
        damaged = True
    schema = attempt(lambda path: _read_schema(path, reader), files.by_role.get("schema"))
    tools = attempt(lambda path: _read_tools(path, reader), files.by_role.get("tools")) or ()
    return Version(
        settings,
        messages,
        schema,
        tools,
        prompt=files.prompt,
        name=files.name,
        path=files.path,
        damaged=damaged,
    )


def _read_template(path: str, style: str, reader: Reader) -> Template | None:
    source = reader.text(path)
    if "\0" in source.text:
        message = "the file holds NUL bytes, so it is not UTF-8 text"
        raise Invalid("parse-error", source.start, message, "Save it as UTF-8.")
    if not source.text.strip():
        return None
    template = Template(source.text, style, source)
    try:
        template.placeholders  # noqa: B018 - parsed now, so that bad syntax is found at load
    except TemplateError as error:
        remedy = f"Correct it, or change `template: {style}` in model.yaml."
        raise Invalid("parse-error", source.at_line(error.line), str(error), remedy) from None
    return template


def _read_schema(path: str, reader: Reader) -> ReplySchema:
    value, place = reader.data(path)
    body = to_data(value, place)
    if not isinstance(body, dict | bool):
        remedy = 'Write a JSON Schema, such as {"type": "object"}, or delete the file.'
        raise Invalid("schema-invalid", place, "schema.json must hold an object", remedy)
    if isinstance(body, dict) and isinstance(body.get("json_schema"), dict):
        body, place = body["json_schema"], place.child("json_schema")
    if isinstance(body, dict) and isinstance(body.get("schema"), dict):
        wrapper = {key: body[key] for key in ("name", "strict", "description") if key in body}
        if body.keys() - wrapper.keys() <= {"schema", "type"}:
            return ReplySchema(body["schema"], place.child("schema"), wrapper)
    return ReplySchema(body, place)


def _read_tools(path: str, reader: Reader) -> tuple[Tool, ...]:
    value, place = reader.data(path)
    tools = to_data(value, place)
    if isinstance(tools, dict) and tools.keys() == {"tools"}:
        tools, place = tools["tools"], place.child("tools")
    if isinstance(tools, dict):
        return (Tool(tools, place),)
    if not isinstance(tools, list) or not all(isinstance(tool, dict) for tool in tools):
        remedy = 'Write [{"type": "function", "function": {"name": ..., "parameters": ...}}].'
        raise Invalid("tool-invalid", place, "tools.json must hold a list of tools", remedy)
    return tuple(Tool(tool, place.child(number)) for number, tool in enumerate(tools))
