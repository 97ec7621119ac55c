"""How a prompt is declared under `sources` in promptreg.yaml."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from promptreg.parsing.field_types import FieldType, Json, Many, Named, Record, Text, wrong_value
from promptreg.parsing.findings import Invalid, Place
from promptreg.parsing.reader import Reader, join
from promptreg.replies.settings import SETTINGS
from promptreg.suite.config import Config


class Reference(NamedTuple):
    """`FILE` or `FILE:a.b`, as it is written."""

    file: str
    names: str
    place: Place
    # The style of template of this text alone.
    style: str | None = None


class Declaration(NamedTuple):
    place: Place
    # By key: `system`, `user`, `messages`, `file`, `schema` or `tools`.
    references: dict[str, tuple[Reference, ...]]
    # As they are written, since any of them may be `{from: REFERENCE}`.
    settings: Json


def parse_reference(written: str, place: Place) -> Reference:
    match = re.fullmatch(r"(.*?\.\w+):(.+)", written.strip(), re.DOTALL)
    return Reference(match[1], match[2], place) if match else Reference(written.strip(), "", place)


def references_of(name: str, config: Config) -> Iterator[tuple[str, str, str]]:
    """Yields the key, the file and the dotted names of each reference that a source has."""
    declaration: Declaration = config.declared["sources"][name]

    def within(value: Any) -> Iterator[Reference]:
        if isinstance(value, dict) and value.keys() == {"from"}:
            yield parse_reference(str(value["from"]), declaration.place)
        elif isinstance(value, dict):
            yield from (each for item in value.values() for each in within(item))

    for key, own in {**declaration.references, "settings": within(declaration.settings)}.items():
        yield from ((key, join(config.folder, each.file), each.names) for each in own)


class _Reference(Text):
    def read(self, value: Any, place: Place, reader: Reader) -> Any:
        if not isinstance(value, str):
            raise wrong_value(value, place, "a reference", "Write FILE or FILE:NAME.")
        return parse_reference(value, place)


_STYLED = Record(
    {
        "from": (_Reference(), "A reference."),
        "template": (SETTINGS.fields["template"][0], "The placeholder syntax of this text alone."),
    },
    required=("from",),
)


class _TextReference(_Reference):
    def read(self, value: Any, place: Place, reader: Reader) -> Any:
        if not isinstance(value, dict):
            return super().read(value, place, reader)
        given = _STYLED.read(value, place, reader)
        return given["from"]._replace(style=given.get("template"))

    def schema(self) -> Json:
        return {"anyOf": [super().schema(), _STYLED.schema()]}


class _Settings(FieldType):
    def read(self, value: Any, place: Place, reader: Reader) -> Any:
        if not isinstance(value, dict):
            raise wrong_value(value, place, "a mapping", "Write it as in {model: NAME}.")
        return value

    def schema(self) -> Json:
        schema = SETTINGS.schema()
        read = Record({"from": (Text(), "A reference.")}, required=("from",)).schema()
        return schema | {
            "properties": {
                name: {"anyOf": [each, read]} for name, each in schema["properties"].items()
            }
        }


class _Declaration(Record):
    def read(self, value: Any, place: Place, reader: Reader) -> Declaration:
        given = super().read(value, place, reader)
        settings = given.pop("settings", {})
        if "file" in given and (others := sorted(given.keys() & {"messages", "system", "user"})):
            message = f"`file` brings its own messages, so `{others[0]}` has no place"
            raise Invalid("unknown-key", place.key(others[0]), message, "Keep one of them.")
        references = {
            key: (each,) if isinstance(each, Reference) else each for key, each in given.items()
        }
        return Declaration(place, references, settings)


SOURCES = Named(
    _Declaration(
        {
            "system": (
                Many(_TextReference()),
                "The system message. Several are joined by a blank line.",
            ),
            "user": (Many(_TextReference()), "The user message. Default: the case's `input`."),
            "messages": (_Reference(), "A list of {role, content}, between those two."),
            "file": (_Reference(), "A .prompty, .prompt or .prompt.yml file."),
            "schema": (_Reference(), "The reply's JSON Schema."),
            "tools": (_Reference(), "The tool definitions."),
            "settings": (_Settings(), "The keys of model.yaml. Any may be {from: REFERENCE}."),
        },
        hints=dict.fromkeys(SETTINGS.fields, "Put it under `settings`."),
    )
)
