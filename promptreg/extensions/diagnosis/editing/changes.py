"""Sets the value at a Place, in whichever format its file has."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from promptreg.extensions.diagnosis.editing.json_editor import set_in_json, set_in_json_lines
from promptreg.extensions.diagnosis.editing.splices import Splice, as_loaded, spliced_as_stored
from promptreg.extensions.diagnosis.editing.table_editor import set_in_table
from promptreg.extensions.diagnosis.editing.yaml_editor import set_in_yaml
from promptreg.parsing.findings import Place
from promptreg.parsing.reader import extension


class ValueChange(NamedTuple):
    # The last step may name a key that the case does not have yet.
    place: Place
    # Plain JSON data, to be written as it is. A table's cell holds it as text.
    value: Any
    # The case may take a value of its own where it now inherits one.
    override: bool = False


def changed(stored: str, changes: Iterable[ValueChange]) -> str:
    """Applies one case's changes to a file's text, which has its byte-order mark and line ends."""
    for change in changes:
        stored = spliced_as_stored(stored, _splices(as_loaded(stored), change))
    return stored


def _splices(text: str, change: ValueChange) -> list[Splice]:
    place, value, override = change
    match extension(place.file):
        case ".csv" | ".tsv":
            return set_in_table(text, place.position[0], place.pointer[1:], value)
        case ".jsonl" | ".ndjson" | ".jsonlines":
            return [set_in_json_lines(text, place.pointer, value)]
        case ".json":
            return [set_in_json(text, place.pointer, value)]
        case _:
            return [set_in_yaml(text, place.pointer, value, override=override)]
