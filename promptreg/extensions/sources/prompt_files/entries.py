"""The keys of a prompt file, read one at a time, so that a key that nobody needs stops nothing."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from promptreg import limits
from promptreg.parsing.findings import Invalid, Place, Source
from promptreg.parsing.scalars import is_null, to_data, too_deep
from promptreg.parsing.yaml_reader import read_yaml
from promptreg.prompts.whole_file import require_text
from promptreg.wording import did_you_mean

_OPENING = re.compile(r"(?:#.*\n|[ \t]*\n)*[ \t]*(---|\+\+\+)[ \t]*\n")


@dataclass(frozen=True)
class Unknown:
    """A value that only the application's environment holds."""

    written: str


@dataclass(frozen=True)
class Entry:
    # None if it is absent or null.
    value: Any
    place: Place
    # Replaces what the format lets stand for a value, such as a reference to a file.
    follow: Callable[["Entry"], "Entry"] = lambda entry: entry

    def __bool__(self) -> bool:
        return self.value is not None

    def __getitem__(self, key: str) -> "Entry":
        return self._child(self._as(dict, "a mapping").get(key), key)

    def names(self) -> list[str]:
        return list(self._as(dict, "a mapping"))

    def items(self) -> list[tuple[str, "Entry"]]:
        return [(name, self[name]) for name in self.names()]

    def members(self) -> list["Entry"]:
        return [self._child(item, number) for number, item in enumerate(self._as(list, "a list"))]

    def text(self) -> str:
        return str(self._as(str, "a text"))

    def is_true(self) -> bool:
        return self.written() is True or str(self.value).lower() in ("true", "yes", "on")

    def written(self) -> Any:
        """Returns the value with every reference followed, and scalars still as they were typed."""
        left, characters = limits.YAML_NODES // 10, 0

        # Files that refer to each other can be endless.
        def whole(entry: Entry, depth: int) -> Any:
            nonlocal left, characters
            if depth > limits.NESTING or (left := left - 1) < 0:
                raise too_deep(self.place)
            if isinstance(entry.value, dict):
                return {name: whole(each, depth + 1) for name, each in entry.items()}
            if isinstance(entry.value, list):
                return [whole(each, depth + 1) for each in entry.members()]
            characters += len(entry.value) if isinstance(entry.value, str) else 0
            if characters > limits.FILE_BYTES:
                message = "with the files that it names, this is larger than 16 MiB"
                raise Invalid("parse-error", self.place, message, "Name them less often.")
            return entry._known()

        return whole(self, 0)

    def data(self) -> Any:
        return to_data(self.written(), self.place, typed=True)

    def allow_only(self, known: Collection[str]) -> None:
        for name in (name for name in self.names() if name not in known):
            remedy = did_you_mean(name, known, f"The keys here are: {', '.join(known)}.")
            raise Invalid("unknown-key", self.place.key(name), f"unknown key `{name}`", remedy)

    def wrong(self, message: str, remedy: str) -> Invalid:
        return Invalid("wrong-type", self.place, message, remedy)

    def _child(self, value: Any, step: str | int) -> "Entry":
        value = None if is_null(value) else value
        return self.follow(Entry(value, self.place.child(step), self.follow))

    def _known(self) -> Any:
        if isinstance(self.value, Unknown):
            message = f"{self.value.written} is not read, since it could send out your variables"
            remedy = "Write the value here, or give it among the source's `settings`."
            raise Invalid("source-dynamic", self.place, message, remedy)
        return self.value

    def _as(self, kind: type, described: str) -> Any:
        if self._known() is None:
            return kind()
        if not isinstance(self.value, kind):
            key = next((step for step in self.place.pointer[::-1] if isinstance(step, str)), "")
            subject = f"`{key}`" if key else "this"
            raise self.wrong(f"{subject} must be {described}", f"Write it as {described}.")
        return self.value


def front_matter(source: Source) -> tuple[Entry, int]:
    """Reads the front matter, and returns it with the body's offset, which is 0 if it has none."""
    require_text(source)
    text = source.text
    if lone := re.match(r"[^\n]*?\r", text):
        message = "the lines end in a carriage return alone"
        place = source.at_offset(lone.end() - 1)
        raise Invalid("parse-error", place, message, "Save the file with LF or CRLF line ends.")
    if re.match(r"\s*```.*\n---", text):
        message = "the file is wrapped in a Markdown code fence"
        remedy = "Delete the two lines that start with ```."
        raise Invalid("parse-error", source.start, message, remedy)
    if not (opening := _OPENING.match(text)):
        return Entry(None, source.start), 0
    rule = re.compile(rf"^{re.escape(opening[1])}[ \t]*(?:\n|\Z)", re.MULTILINE)
    if not (closing := rule.search(text, opening.end())):
        place, remedy = source.at_offset(opening.start(1)), f"End it with a line `{opening[1]}`."
        raise Invalid("parse-error", place, "the front matter is not closed", remedy)
    # The blank lines keep the file's line numbers.
    padded = "\n" * opening[0].count("\n") + text[opening.end() : closing.start()]
    return Entry(*read_yaml(source.path, padded)), closing.end()
