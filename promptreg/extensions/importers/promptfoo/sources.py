"""The files of a promptfoo configuration, and the list of what could not be converted."""

import glob
import re
from pathlib import Path
from typing import Any

from promptreg.parsing.findings import Invalid
from promptreg.parsing.json_reader import read_json_lines
from promptreg.parsing.reader import Reader, extension
from promptreg.parsing.scalars import to_data
from promptreg.snapshot.files import Folder

FILE = "file://"
_CODE = re.compile(r"\.([cm]?[jt]s|py|rb|go|sh)(:[\w.]+)?$")


class NoEqual(Exception):
    """Something that promptreg has no equal for. The message says what."""


def is_file(value: Any) -> bool:
    return isinstance(value, str) and value.startswith(FILE)


def listed(value: Any) -> list[Any]:
    return [] if value is None else value if isinstance(value, list) else [value]


def mapping(value: Any, what: str) -> dict[str, Any]:
    if value is not None and not isinstance(value, dict):
        raise NoEqual(f"{what} is not a mapping")
    return value or {}


class Sources:
    def __init__(self, folder: Path, repository_root: Path) -> None:
        self._folder, self._root = folder, repository_root.resolve()
        self._reader = Reader(Folder(folder))
        # Each thing that was left out, with where it was found.
        self.left_out: dict[str, list[str]] = {}
        self.notes: list[str] = []
        # The keys that change no request and no verdict.
        self.ignored: set[str] = set()

    def leave_out(self, where: str, what: object) -> None:
        self.left_out.setdefault(str(what), []).append(where)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def paths(self, reference: str) -> list[str]:
        pattern = reference.removeprefix(FILE)
        if _CODE.search(pattern) or "://" in pattern or "\0" in pattern:
            raise NoEqual(f"{pattern} is code or is remote")
        paths = sorted(glob.glob(pattern, root_dir=self._folder, recursive=True))
        if not paths:
            raise NoEqual(f"{pattern} was not found")
        # What is read here gets committed and sent to a model.
        if not all((self._folder / path).resolve().is_relative_to(self._root) for path in paths):
            raise NoEqual(f"{pattern} is outside the repository")
        return paths

    def text(self, path: str) -> str:
        try:
            return self._reader.text(path).text
        except Invalid as error:
            raise _unreadable(error) from None

    def data(self, path: str) -> Any:
        try:
            if extension(path) != ".jsonl":
                return to_data(*self._reader.data(path), typed=True)
            values, place, errors = read_json_lines(path, self.text(path))
            if errors:
                raise errors[0]
            return to_data(values, place)
        except Invalid as error:
            raise _unreadable(error) from None

    def inlined(self, value: Any) -> Any:
        """Returns the value itself, or the data or trimmed text of the file that it names."""
        if not is_file(value):
            return value
        path = self.paths(value)[0]
        is_data = extension(path) in (".json", ".yaml", ".yml")
        return self.data(path) if is_data else self.text(path).strip()


def _unreadable(error: Invalid) -> NoEqual:
    return NoEqual(f"{error.fault.place}: {error}. {error.fault.remedy.rstrip('.')}")
