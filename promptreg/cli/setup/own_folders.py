"""Folders of our own, for a repository that uses the usual ones for something else."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

from promptreg.checks.case import Case
from promptreg.parsing.findings import Invalid
from promptreg.parsing.reader import Reader, join
from promptreg.prompts.version import DEFAULT_PROMPT
from promptreg.suite.case_files import NotCases, read_cases
from promptreg.suite.fixtures import find_case_files
from promptreg.suite.loading import Suite

_OWN_FIXTURES = "tests/fixtures/promptreg"


def own_fixtures(suite: Suite) -> dict[str, str]:
    """Returns the `fixtures` that `init` must name, if the usual folder holds only other data."""
    files = _cases_by_file(suite)
    return {"fixtures": _OWN_FIXTURES} if files and not any(files) else {}


def own_folders(suite: Suite) -> dict[str, str]:
    """Returns the `prompts` and `fixtures` that `import` must name in a new promptreg.yaml."""
    config, reader = suite.config, Reader(suite.reader.files)
    files = _cases_by_file(suite)
    # promptfoo's own tests read as cases too, but nothing would check them.
    has_schema = any(version.schema for version in suite.versions)
    if any(has_schema or case.all_checks or case.skip for cases in files for case in cases):
        return {}
    folders = {"fixtures": _OWN_FIXTURES} if files else {}
    others = set(reader.listing(config.prompts)) - {join(config.prompts, "model.yaml")}
    if others and not any(version.settings.model for version in suite.prompt_versions):
        free = (name for name in _names() if not reader.listing(join(config.folder, name)))
        folders["prompts"] = next(free)
    return folders


def _names() -> Iterator[str]:
    yield from ("prompt", "promptreg-prompts")
    yield from (f"promptreg-prompts-{number}" for number in count(2))


def _cases_by_file(suite: Suite) -> list[Sequence[Case]]:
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
