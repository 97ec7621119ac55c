"""Sets the values at some places of a file, in whichever format it has."""

from collections.abc import Sequence

from promptreg.extensions.diagnosis.editing.json_editor import set_in_json, set_in_json_lines
from promptreg.extensions.diagnosis.editing.splices import ValueChange, as_loaded, spliced_as_stored
from promptreg.extensions.diagnosis.editing.table_editor import set_in_table
from promptreg.extensions.diagnosis.editing.yaml_editor import set_in_yaml
from promptreg.parsing.reader import extension
from promptreg.suite.case_files import JSON_LINES, TABLES

_EDITORS = {
    ".json": set_in_json,
    **dict.fromkeys(JSON_LINES, set_in_json_lines),
    **dict.fromkeys(TABLES, set_in_table),
}


def changed(stored: str, changes: Sequence[ValueChange]) -> str:
    """Applies changes to one file's text, which has its byte-order mark and line ends."""
    if not changes:
        return stored
    editor = _EDITORS.get(extension(changes[0].place.file), set_in_yaml)
    return spliced_as_stored(stored, editor(as_loaded(stored), changes))
