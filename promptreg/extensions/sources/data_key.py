"""The value at a key of a YAML, JSON or TOML file."""

import re
from collections.abc import Iterable
from typing import Any

from promptreg.extensions.sources.text import Value, located, unresolved
from promptreg.parsing.findings import Invalid, Place, Source
from promptreg.parsing.reader import Reader, extension
from promptreg.parsing.scalars import to_data
from promptreg.prompts.data_text import with_texts
from promptreg.wording import did_you_mean, some


def extract(source: Source, names: str, wanted_at: Place, reader: Reader) -> Value:
    data, place = parse(source, reader)
    rest = names
    while rest:
        keys = data if isinstance(data, dict) else {}
        if isinstance(data, list):
            keys = {str(number): item for number, item in enumerate(data)}
        key = first_key(rest, keys)
        if key is None:
            name = rest.partition(".")[0]
            remedy = did_you_mean(
                name, keys, f"The keys there are: {some(list(keys), 10) or 'none'}."
            )
            raise unresolved(wanted_at, f"{source.path} has no `{name}` there", remedy)
        place = place.child(int(key) if isinstance(data, list) else key)
        data, rest = keys[key], rest[len(key) + 1 :]
    return as_value(to_data(data, place, typed=True), place)


def first_key(names: str, keys: Iterable[str]) -> str | None:
    """Finds the longest of `keys` that the dotted names start with, since a key may hold a dot."""
    return max((key for key in keys if f"{names}.".startswith(f"{key}.")), key=len, default=None)


def parse(source: Source, reader: Reader) -> tuple[Any, Place]:
    if extension(source.path) != ".toml":
        return reader.data(source.path)
    import tomllib

    try:
        return tomllib.loads(source.text), source.start
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        line = re.search(r"at line ([0-9]+)", str(error))
        place = source.at_line(int(line[1]) if line else 1)
        raise Invalid("parse-error", place, f"not valid TOML: {error}", "Correct it.") from None


def as_value(data: Any, place: Place) -> Value:
    return with_texts(data, place, lambda text, at: located(text, at.source, first_line(at)))


def first_line(place: Place) -> int:
    if extension(place.file) != ".toml":
        return place.position[0]
    # tomllib keeps no positions, so each key is sought below the one before.
    line = 1
    for key in (step for step in place.pointer if isinstance(step, str)):
        written = re.compile(rf"""(?:^|[\[.{{,])\s*["']?{re.escape(key)}["']?\s*[=.\]]""")
        below = enumerate(place.source.lines[line - 1 :], line)
        line = next((number for number, text in below if written.search(text)), line)
    return line
