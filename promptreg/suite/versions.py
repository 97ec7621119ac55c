"""One version of a prompt: its templates, schema, tools and settings."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from promptreg.parsing.findings import Invalid, Place, Source
from promptreg.parsing.reader import Reader
from promptreg.parsing.scalars import to_data
from promptreg.prompts.templates.errors import TemplateError
from promptreg.prompts.templates.template import Template
from promptreg.replies.messages import ReplySchema, Tool
from promptreg.replies.settings import Settings, overlay, read_layer
from promptreg.suite.layout import DEFAULT_PROMPT, VersionFiles, version_number

T = TypeVar("T")


@dataclass(frozen=True)
class Version:
    prompt: str
    name: str
    path: str
    settings: Settings
    system: Template | None = None
    user: Template | None = None
    schema: ReplySchema | None = None
    tools: tuple[Tool, ...] = ()
    active: bool = False
    damaged: bool = False

    @property
    def address(self) -> str:
        return self.name if self.prompt == DEFAULT_PROMPT else f"{self.prompt}/{self.name}"

    @property
    def number(self) -> tuple[int, ...]:
        return version_number(self.name)

    @property
    def templates(self) -> list[Template]:
        return [template for template in (self.system, self.user) if template]

    @property
    def place(self) -> Place:
        return self.templates[0].source.start if self.templates else Source(self.path).start

    @cached_property
    def variables(self) -> frozenset[str]:
        names = {name for template in self.templates for name in template.placeholders}
        return frozenset(names if self.user else names | {"input"})

    @cached_property
    def content(self) -> str:
        """Equal for two versions that send and demand the same. Unlike ==, tells 1 from true."""
        return repr((self.settings, self.system, self.user, self.schema, self.tools))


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

    system = attempt(template, files.by_role.get("system"))
    user = attempt(template, files.by_role.get("user"))
    if not (system or user or damaged):
        place = Source(next(iter(files.by_role.values()), files.path)).start
        remedy = "Write the prompt in system.md or user.md."
        reader.refuse("missing-file", place, f"{files.path} has no prompt text", remedy)
        damaged = True
    schema = attempt(lambda path: _read_schema(path, reader), files.by_role.get("schema"))
    tools = attempt(lambda path: _read_tools(path, reader), files.by_role.get("tools")) or ()
    return Version(
        files.prompt, files.name, files.path, settings, system, user, schema, tools, damaged=damaged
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
