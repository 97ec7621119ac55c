"""Prompts kept in version folders, such as prompt/v1/."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from promptreg.parsing.findings import Fault, Invalid, Source
from promptreg.parsing.reader import Reader
from promptreg.prompts.folder_layout import VersionFiles, find_versions
from promptreg.prompts.parts import read_messages, read_schema, read_tools
from promptreg.prompts.prompt_template import MessageTemplate
from promptreg.prompts.templates.loading import finished, habits_of, style_of_file
from promptreg.prompts.templates.template import Template
from promptreg.prompts.version import PromptVersion
from promptreg.prompts.whole_file import require_text
from promptreg.replies.settings import Settings, overlay, read_layer

T = TypeVar("T")


def read_versions(folder: str, reader: Reader) -> list[PromptVersion]:
    layers: dict[str, Settings | None] = {}
    return [read_version(files, layers, reader) for files in find_versions(folder, reader)]


def unread_files(folder: str, reader: Reader) -> Iterator[Fault]:
    """Reports files that nothing reads. Call it after the cases load, since they may name one."""
    for files in find_versions(folder, Reader(reader.files)):
        for path in (path for path in files.others if path not in reader.sources):
            message = "nothing reads this file, so the model is never sent it"
            remedy = "Include it from a template, or move it out of the version's folder."
            yield Fault("unread-file", Source(path).start, message, remedy, "warning")


def read_version(
    files: VersionFiles, layers: dict[str, Settings | None], reader: Reader
) -> PromptVersion:
    """Reads one version. `layers` keeps the settings files already read, as versions share them."""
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
            damaged |= reader.failed_since(faults_before)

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

    def message(role: str) -> list[MessageTemplate]:
        found = attempt(
            lambda path: _read_template(path, settings, reader), files.by_role.get(role)
        )
        return [MessageTemplate(f"{role}.md", role, found)] if found else []

    turns = attempt(lambda path: _read_turns(path, settings, reader), files.by_role.get("messages"))
    messages = (*message("system"), *(turns or ()), *message("user"))
    if not (messages or damaged):
        place = Source(next(iter(files.by_role.values()), files.path)).start
        remedy = "Write the prompt in system.md or user.md."
        reader.refuse("missing-file", place, f"{files.path} has no prompt text", remedy)
        damaged = True
    schema = attempt(lambda path: read_schema(*reader.data(path)), files.by_role.get("schema"))
    tools = attempt(lambda path: read_tools(*reader.data(path)), files.by_role.get("tools")) or ()
    return PromptVersion(
        settings,
        messages,
        schema,
        tools,
        prompt=files.prompt,
        name=files.name,
        path=files.path,
        damaged=damaged,
    )


def _read_template(path: str, settings: Settings, reader: Reader) -> Template | None:
    source = reader.text(path)
    require_text(source)
    if not source.text.strip():
        return None
    style = style_of_file(path) or settings.template
    return finished(
        Template(source.text, style, source, habits_of(settings, style, native=False)), reader
    )


def _read_turns(path: str, settings: Settings, reader: Reader) -> tuple[MessageTemplate, ...]:
    from promptreg.prompts.data_text import DataText, with_texts

    data, place = reader.data(path)
    if isinstance(data, dict) and data.keys() == {"messages"}:
        data, place = data["messages"], place.child("messages")
    habits = habits_of(settings, settings.template, native=False)
    return read_messages(
        with_texts(data, place, DataText),
        place,
        DataText,
        lambda text: finished(text.template(settings.template, habits), reader),
    )
