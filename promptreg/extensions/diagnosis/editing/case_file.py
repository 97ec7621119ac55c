"""Edits one case in the work tree."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from promptreg.checks.case import Case
from promptreg.disk import ChangedMeanwhile, in_work_tree, update_file
from promptreg.errors import PromptregError
from promptreg.extensions.diagnosis.editing.changes import ValueChange, changed
from promptreg.extensions.diagnosis.editing.proof import prove
from promptreg.extensions.diagnosis.editing.refusal import Refusal
from promptreg.extensions.diagnosis.editing.splices import as_loaded
from promptreg.suite.loading import Suite


class CaseEdit(NamedTuple):
    case: Case
    changes: Sequence[ValueChange]
    # The case as it must load afterwards.
    intended: Case


class EditedFile(NamedTuple):
    # Where any symbolic links lead, from the top of the work tree.
    path: str
    before: str
    after: str


def draft(root: Path, suite: Suite, edit: CaseEdit) -> EditedFile:
    """Returns the file's new text, proved but not written. `suite` must have no lint error."""
    name = edit.case.place.file
    file = in_work_tree(root, name)
    if file is None:
        raise Refusal(f"{name} is outside the work tree")
    if not file.is_file():
        raise Refusal(f"{name} is not checked out", "Check it out, and run this again.")
    before = file.read_bytes().decode(errors="replace")
    if as_loaded(before) != suite.reader.sources[name].text:
        raise _edited_meanwhile(name)
    after = changed(before, edit.changes)
    # Half of a surrogate pair is let through here, for the loader to refuse.
    content = after.encode(errors="surrogatepass")
    names = [path for path in suite.reader.sources if (root / path).resolve() == file]
    prove(suite, dict.fromkeys(names, content), edit.case, edit.intended)
    return EditedFile(file.relative_to(root).as_posix(), before, after)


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
