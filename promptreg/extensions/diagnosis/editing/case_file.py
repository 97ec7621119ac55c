"""Edits cases in the work tree."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from promptreg.disk import ChangedMeanwhile, in_work_tree, update_file
from promptreg.errors import PromptregError
from promptreg.extensions.diagnosis.editing.changes import changed
from promptreg.extensions.diagnosis.editing.proof import CaseEdit, prove
from promptreg.extensions.diagnosis.editing.refusal import Refusal
from promptreg.extensions.diagnosis.editing.splices import ValueChange, as_loaded
from promptreg.suite.loading import Suite


class EditedFile(NamedTuple):
    # Where any symbolic links lead, from the top of the work tree.
    path: str
    before: str
    after: str


def draft(root: Path, suite: Suite, edits: Sequence[CaseEdit]) -> list[EditedFile]:
    """Returns the files' new texts, proved but not written. `suite` must have no lint error."""
    by_name: dict[str, list[ValueChange]] = {}
    for edit in edits:
        by_name.setdefault(edit.case.place.file, []).extend(edit.changes)
    files = [_edited(root, suite, name, changes) for name, changes in by_name.items()]
    # Half of a surrogate pair is let through here, for the loader to refuse.
    new = {root / each.path: each.after.encode(errors="surrogatepass") for each in files}
    real = {name: (root / name).resolve() for name in suite.reader.sources}
    if edits:
        prove(suite, {name: new[file] for name, file in real.items() if file in new}, edits)
    return files


def _edited(root: Path, suite: Suite, name: str, changes: Sequence[ValueChange]) -> EditedFile:
    file = in_work_tree(root, name)
    if file is None:
        raise Refusal(f"{name} is outside the work tree")
    if not file.is_file():
        raise Refusal(f"{name} is not checked out", "Check it out, and run this again.")
    before = file.read_bytes().decode(errors="replace")
    if as_loaded(before) != suite.reader.sources[name].text:
        raise _edited_meanwhile(name)
    return EditedFile(file.relative_to(root).as_posix(), before, changed(before, changes))


def write(root: Path, new: EditedFile) -> None:
    """Refuses if the file is no longer the one that the draft was made from."""
    file = root / new.path
    if not os.access(file, os.W_OK):
        raise PromptregError(f"Cannot write {new.path}: it is read-only. It is unchanged.")
    try:
        update_file(file, new.before.encode(), new.after.encode())
    except ChangedMeanwhile:
        raise _edited_meanwhile(new.path) from None
    except OSError as error:
        message = f"Cannot write {new.path}: {error.strerror}. It is unchanged."
        raise PromptregError(message) from None


def _edited_meanwhile(name: str) -> Refusal:
    return Refusal(f"{name} was edited in the meantime", "Run this again.")
