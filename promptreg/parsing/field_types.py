"""The building blocks of the file formats.

A field type both reads a value and describes it as JSON Schema, so editors and the loader agree.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from promptreg.parsing.findings import Fault, Invalid, Place
from promptreg.parsing.reader import Reader
from promptreg.parsing.scalars import Plain, as_text, is_null, parse_number, to_data
from promptreg.parsing.unquoted import Unquoted, unquoted
from promptreg.parsing.yaml_reader import NO_BREAK_REMEDY
from promptreg.wording import did_you_mean, quote

Json = dict[str, Any]
_FLAGS = dict.fromkeys(("true", "yes", "on", "1"), True)
_FLAGS |= dict.fromkeys(("false", "no", "off", "0"), False)


def wrong_value(value: Any, place: Place, wanted: str, remedy: str = "") -> Invalid:
    name = next((f"`{step}`" for step in reversed(place.pointer) if isinstance(step, str)), "this")
    if isinstance(value, dict | list):
        found = "a mapping" if isinstance(value, dict) else "a list"
    else:
        found = "empty" if value is None or value == "" else quote(value, 40)
    if type(value) is Plain and ":\xa0" in value:
        remedy = NO_BREAK_REMEDY
    message = f"{name} must be {wanted}, but is {found}"
    return Invalid("wrong-type", place, message, remedy or f"Write {wanted}.")


class FieldType(ABC):
    @abstractmethod
    def read(self, value: Any, place: Place, reader: Reader) -> Any:
        """Returns the typed value. Faults in parts go to `reader`; one in the whole is raised."""

    @abstractmethod
    def schema(self) -> Json: ...

    def is_absent(self, value: Any) -> bool:
        """Says whether a key with this value counts as left out."""
        return is_null(value)


class Text(FieldType):
    def __init__(self, *, literal: bool = False) -> None:
        """Makes a text field. With `literal`, an unquoted `null` is those four letters."""
        self._literal = literal

    def read(self, value: Any, place: Place, reader: Reader) -> str:
        if value is None or isinstance(value, dict | list):
            raise wrong_value(value, place, "text", "Write it as text, in quotes.")
        if self._literal and type(value) in (Plain, Unquoted):
            return unquoted(value)
        return str(as_text(value))

    def is_absent(self, value: Any) -> bool:
        return value is None if self._literal else is_null(value)

    def schema(self) -> Json:
        return {"type": ["string", "number", "boolean"]}


class Number(FieldType):
    def __init__(
        self, low: float | None = None, high: float | None = None, *, whole: bool = False
    ) -> None:
        self._low, self._high, self._whole = low, high, whole

    def read(self, value: Any, place: Place, reader: Reader) -> int | float:
        number = parse_number(str(value).strip()) if type(value) is not bool else None
        wanted = "a whole number" if self._whole else "a number"
        if number is None or (self._whole and number != int(number)):
            remedy = f"Write {wanted} in digits, with no comma."
            percent = parse_number(str(value).strip().removesuffix("%").strip())
            if self._high == 1 and percent is not None:
                remedy = f"Write it as a fraction: {percent / 100:g}."
            raise wrong_value(value, place, wanted, remedy)
        too_low = self._low is not None and number < self._low
        if too_low or (self._high is not None and number > self._high):
            limit = f"{self._low} or more" if self._high is None else f"{self._low} to {self._high}"
            raise wrong_value(value, place, limit, "Choose a value in that range.")
        return int(number) if self._whole else number

    def schema(self) -> Json:
        bounds = {"minimum": self._low, "maximum": self._high}
        return {"type": "integer" if self._whole else "number"} | {
            name: bound for name, bound in bounds.items() if bound is not None
        }


class Flag(FieldType):
    def read(self, value: Any, place: Place, reader: Reader) -> bool:
        flag = _FLAGS.get(str(value).strip().lower())
        if flag is None:
            raise wrong_value(value, place, "true or false")
        return flag

    def schema(self) -> Json:
        return {"type": "boolean"}


class Choice(FieldType):
    def __init__(self, options: Iterable[str]) -> None:
        self._options = {option.lower(): option for option in options}

    def read(self, value: Any, place: Place, reader: Reader) -> str:
        word = "off" if value is False else str(value).strip().lower()
        if word not in self._options:
            options = list(self._options.values())
            remedy = did_you_mean(word, options, "Choose one of those.")
            raise wrong_value(value, place, "one of " + ", ".join(options), remedy)
        return self._options[word]

    def schema(self) -> Json:
        return {"enum": list(self._options.values())}


class Data(FieldType):
    """Any JSON value; see `to_data` for `typed`."""

    def __init__(self, *, typed: bool = False, mapping: bool = False) -> None:
        self._typed, self._mapping = typed, mapping

    def read(self, value: Any, place: Place, reader: Reader) -> Any:
        if self._mapping and not isinstance(value, dict):
            raise wrong_value(value, place, "a mapping")
        return to_data(value, place, typed=self._typed, marked=True)

    def is_absent(self, value: Any) -> bool:
        return (self._typed or self._mapping) and is_null(value)

    def schema(self) -> Json:
        return {"type": "object"} if self._mapping else {}


class Many(FieldType):
    """A list. One item may stand alone."""

    def __init__(self, item: FieldType) -> None:
        self._item = item

    def read(self, value: Any, place: Place, reader: Reader) -> tuple[Any, ...]:
        if not isinstance(value, list):
            return (self._item.read(value, place, reader),)
        items = []
        for number, item in enumerate(value):
            try:
                items.append(self._item.read(item, place.child(number), reader))
            except Invalid as error:
                reader.faults.append(error.fault)
        return tuple(items)

    def is_absent(self, value: Any) -> bool:
        return self._item.is_absent(value)

    def schema(self) -> Json:
        item = self._item.schema()
        return {"anyOf": [{"type": "array", "items": item}, item]}


class Named(FieldType):
    """A mapping whose keys the user chooses."""

    def __init__(self, item: FieldType) -> None:
        self._item = item

    def read(self, value: Any, place: Place, reader: Reader) -> Json:
        if not isinstance(value, dict):
            raise wrong_value(value, place, "a mapping of names to values")
        items = {}
        for name, item in value.items():
            try:
                items[name] = self._item.read(item, place.child(name), reader)
            except Invalid as error:
                reader.faults.append(error.fault)
        return items

    def schema(self) -> Json:
        return {"type": "object", "additionalProperties": self._item.schema()}


class FileText(str):
    """A text that was given as `{file: path}`."""

    path: str


@lru_cache(maxsize=256)
def _file_text(path: str, content: str) -> FileText:
    """Returns one shared copy of a file's text, however many cases name the file."""
    text = FileText(content)
    text.path = path
    return text


class OrFile(FieldType):
    """A value, or `{file: path}` for the text of a file."""

    def __init__(self, inline: FieldType) -> None:
        self._inline = inline

    def read(self, value: Any, place: Place, reader: Reader) -> Any:
        if type(value) is dict and len(value) == 1 and isinstance(value.get("file"), str):
            source = reader.referenced(value["file"], place.child("file"))
            return _file_text(source.path, source.text)
        return self._inline.read(value, place, reader)

    def is_absent(self, value: Any) -> bool:
        return value is None

    def schema(self) -> Json:
        file = Record({"file": (Text(), "A path relative to this file.")}, required=("file",))
        return {"anyOf": [file.schema(), self._inline.schema()]}


Fields = Mapping[str, tuple[FieldType, str]]


class Record(FieldType):
    """A mapping with known keys, each with a type and a description."""

    def __init__(
        self,
        fields: Fields,
        required: tuple[str, ...] = (),
        hints: Mapping[str, str] | None = None,
        otherwise: str = "",
    ) -> None:
        """Makes a record. `hints` has remedies for keys that people try, and `otherwise` for
        others."""
        self.fields = fields
        self._required = required
        self._hints = hints or {}
        self._otherwise = otherwise or "The keys here are " + ", ".join(fields) + "."

    def read(self, value: Any, place: Place, reader: Reader) -> Any:
        if not isinstance(value, dict):
            example = "{" + next(iter(self.fields)) + ": ...}"
            raise wrong_value(value, place, "a mapping", f"Write keys and values, as in {example}.")
        record = {}
        for name, item in value.items():
            if name not in self.fields:
                reader.faults.append(self._unknown(name, place))
                continue
            field_type = self.fields[name][0]
            if (item is None or type(item) is Plain) and field_type.is_absent(item):
                continue
            try:
                record[name] = field_type.read(item, place.child(name), reader)
            except Invalid as error:
                if name in self._required:
                    raise
                reader.faults.append(error.fault)
        for name in self._required:
            if name not in record:
                raise Invalid("missing-key", place, f"`{name}` is missing", f"Add `{name}`.")
        return record

    def _unknown(self, name: str, place: Place) -> Fault:
        remedy = self._hints.get(name) or did_you_mean(name, self.fields, self._otherwise)
        return Fault("unknown-key", place.key(name), f"unknown key `{name}`", remedy)

    def schema(self) -> Json:
        properties = {
            name: {"description": description} | field_type.schema()
            for name, (field_type, description) in self.fields.items()
        }
        required = {"required": list(self._required)} if self._required else {}
        return {
            "type": "object",
            "properties": properties,
            "additionalProperties": False,
            **required,
        }


class Shorthand(Record):
    """A record whose first field may stand alone."""

    def read(self, value: Any, place: Place, reader: Reader) -> Any:
        if isinstance(value, dict):
            return super().read(value, place, reader)
        name, (field_type, _) = next(iter(self.fields.items()))
        return {name: field_type.read(value, place, reader)}

    def schema(self) -> Json:
        return {"anyOf": [super().schema(), next(iter(self.fields.values()))[0].schema()]}
