"""Loads the project with an edited file, to prove that the edit does what was meant and no more."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from promptreg import limits
from promptreg.checks.case import Case
from promptreg.extensions.diagnosis.editing.refusal import Refusal
from promptreg.extensions.diagnosis.editing.splices import ValueChange
from promptreg.lint.linter import lint
from promptreg.snapshot.files import Files, folders_above, too_large
from promptreg.suite.loading import Suite
from promptreg.suite.shared_cases import load_beside


class CaseEdit(NamedTuple):
    case: Case
    changes: Sequence[ValueChange]
    # The case as it must load afterwards.
    intended: Case


class Edited(Files):
    """Files, of which some have other contents or are new."""

    def __init__(self, files: Files, contents: Mapping[str, bytes]) -> None:
        self._files, self._contents = files, contents

    def under(self, folder: str) -> list[str]:
        new = (path for path in self._contents if folder in folders_above(path))
        return sorted({*self._files.under(folder), *new})

    def exists(self, path: str) -> bool:
        return path in self._contents or self._files.exists(path)

    def read(self, path: str, limit: int = limits.FILE_BYTES) -> bytes:
        if path not in self._contents:
            return self._files.read(path, limit)
        if len(self._contents[path]) > limit:
            raise too_large(limit)
        return self._contents[path]


def prove(suite: Suite, contents: Mapping[str, bytes], edits: Sequence[CaseEdit]) -> None:
    """Refuses unless, with these `contents`, the cases load as intended and the rest as before."""
    files = Edited(suite.reader.files, contents)
    edited = load_beside(files, suite.config.place.file, suite, lambda path: path not in contents)
    # The code that names versions is as it was.
    prompts = {
        name: each._replace(versions=suite.prompts[name].versions)
        for name, each in edited.prompts.items()
    }
    edited = replace(edited, prompts=prompts)
    intended = {id(each.case): each.intended for each in edits}
    before, found = _cases(suite), _cases(edited)
    if not edited.loads or len(found) != len(before):
        raise Refusal(f"{edits[-1].case.place.file} would not load with the new value")
    for old, new in zip(before, found, strict=True):
        if new != intended.get(id(old), new):
            raise Refusal(f"{old.place.file} cannot hold the new value as it is")
        if id(old) not in intended and new != old:
            raise Refusal(f"the edit would also change {old.id} at {old.place}")
    # A lint error would block the commit that the edit is meant to let through.
    for finding in lint(edited):
        if finding.level == "error":
            raise Refusal(f"the edit would cause a lint error, {finding.rule}: {finding.message}")


def _cases(suite: Suite) -> list[Case]:
    return [case for prompt in suite.prompts.values() for case in prompt.cases]
