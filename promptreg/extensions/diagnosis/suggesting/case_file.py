"""The file of suggested cases, which is only ever added to."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from promptreg.checks.case import Case
from promptreg.cli.setup.scaffold import further_case_path
from promptreg.disk import in_work_tree, read_if_present, update_file
from promptreg.errors import PromptregError, UsageError
from promptreg.extensions.diagnosis.editing.proof import Edited
from promptreg.parsing.reader import Reader
from promptreg.prompts.version import Version
from promptreg.suite.fixtures import CaseFile
from promptreg.suite.loading import Prompt, Suite, load_cases

_HEADING = (
    "# A model wrote these cases, for `promptreg suggest`. Each passed with the line that its\n"
    "# `rationale` names, and failed without it. Its checks may still be wrong, so read them.\n"
)


@dataclass
class WrittenFile:
    path: str
    created: bool
    cases: list[str]


def paths_for(root: Path, suite: Suite, prompt: str) -> Iterator[str]:
    """Yields the names that the file may have, without end."""
    for number in count(1):
        path = further_case_path(suite, prompt, "suggested" + f"-{number}" * (number > 1))
        if os.path.islink(root / path) or (root / path).is_dir():
            continue
        if in_work_tree(root, path) is None:
            raise UsageError(f"{path} is outside the repository. Nothing was written.")
        yield path


def load_alone(suite: Suite, version: Version, path: str, content: bytes) -> Suite:
    """Returns a suite of one version, and of the cases that the file would have."""
    reader = Reader(Edited(suite.reader.files, {path: content}))
    prompts = {version.prompt: Prompt(version.prompt, (version,))}
    files = (CaseFile(path, version.prompt, ""),)
    return load_cases(replace(suite, prompts=prompts, case_files=files, reader=reader))


def write(
    root: Path, suite: Suite, version: Version, kept: Sequence[tuple[str, Case]]
) -> WrittenFile:
    """Adds the texts to the first file that then loads as it did, and with the cases as proved."""
    added, proved = "".join(f"\n{text}" for text, _ in kept), tuple(case for _, case in kept)

    def cases_in(path: str, content: bytes) -> tuple[Case, ...] | None:
        prompt = load_alone(suite, version, path, content).prompts[version.prompt]
        return None if prompt.damaged else prompt.cases

    for path in paths_for(root, suite, version.prompt):
        try:
            old = read_if_present(root / path)
            start = _HEADING.encode() if old is None else old
            end = b"\r\n" if b"\r\n" in start else b"\n"
            new = start + end * (not start.endswith(b"\n")) + added.encode().replace(b"\n", end)
            before = cases_in(path, start)
            if before is not None and cases_in(path, new) == (*before, *proved):
                update_file(root / path, old, new)
                return WrittenFile(path, old is None, [case.id for case in proved])
        except OSError as error:
            raise PromptregError(f"Cannot write {path}: {error.strerror}.") from None
        if old is None:
            break
    raise PromptregError(f"{path} would not load with the new cases, so it was not written.")
