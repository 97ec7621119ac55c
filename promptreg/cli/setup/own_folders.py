"""Folders of our own, for a repository that uses the usual ones for something else."""

from collections.abc import Sequence
from dataclasses import replace

from promptreg.checks.case import Case
from promptreg.parsing.findings import Invalid
from promptreg.parsing.reader import Reader, join
from promptreg.prompts.version import DEFAULT_PROMPT
from promptreg.suite.case_files import NotCases, read_cases
from promptreg.suite.fixtures import find_case_files
from promptreg.suite.loading import Suite

OWN_FIXTURES = "tests/fixtures/promptreg"


def own_fixtures(suite: Suite) -> dict[str, str]:
    """Returns the `fixtures` that `init` must name, if the usual folder holds only other data."""
    files = cases_by_file(suite)
    return {"fixtures": OWN_FIXTURES} if files and not any(files) else {}


def cases_by_file(suite: Suite) -> list[Sequence[Case]]:
    """Lists the cases of each file of fixtures. A file of other data has none."""
    reader = Reader(suite.reader.files)
    files = find_case_files(suite.config, [DEFAULT_PROMPT], reader)
    return [_cases_in(file.path, reader) for file in files]


def _cases_in(path: str, reader: Reader) -> Sequence[Case]:
    try:
        return read_cases(path, "", (), reader)
    except (NotCases, Invalid):
        return ()


def with_folders(suite: Suite, folders: dict[str, str]) -> Suite:
    """Returns the suite as it would load once those folders, which are still empty, are named."""
    config = suite.config
    if "fixtures" in folders:
        config = replace(config, fixtures=(join(config.folder, folders["fixtures"]),))
        suite = replace(suite, case_files=())
    if "prompts" in folders:
        config = replace(config, prompts=join(config.folder, folders["prompts"]))
        suite = replace(suite, prompts={})
    return replace(suite, config=config)
