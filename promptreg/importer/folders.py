"""Folders of our own, for a repository that uses the usual ones for something else."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import count

from promptreg.parsing.findings import Invalid
from promptreg.parsing.reader import Reader, join
from promptreg.prompts.version import DEFAULT_PROMPT
from promptreg.suite.case_files import NotCases, read_cases
from promptreg.suite.fixtures import find_case_files
from promptreg.suite.loading import Suite


def own_folders(suite: Suite) -> dict[str, str]:
    """The `prompts` and `fixtures` that a new promptreg.yaml must name."""
    config, reader = suite.config, Reader(suite.reader.files)
    case_files = [file.path for file in find_case_files(config, [DEFAULT_PROMPT], reader)]
    if any(_holds_our_cases(path, reader) for path in case_files):
        return {}
    folders = {"fixtures": "tests/fixtures/promptreg"} if case_files else {}
    others = set(reader.listing(config.prompts)) - {join(config.prompts, "model.yaml")}
    if others and not any(version.settings.model for version in suite.versions):
        free = (name for name in _names() if not reader.listing(join(config.folder, name)))
        folders["prompts"] = next(free)
    return folders


def _names() -> Iterator[str]:
    yield from ("prompt", "promptreg-prompts")
    yield from (f"promptreg-prompts-{number}" for number in count(2))


def _holds_our_cases(path: str, reader: Reader) -> bool:
    """promptfoo's own tests have `vars` too, but no `checks`."""
    with suppress(NotCases, Invalid):
        return any(case.checks or case.skip for case in read_cases(path, "", (), reader))
    return False
