"""Where an import puts its files, in a repository whose usual folders hold something else."""

from collections.abc import Iterator
from itertools import count

from promptreg.cli.setup.own_folders import OWN_FIXTURES, cases_by_file
from promptreg.parsing.reader import Reader, join
from promptreg.suite.loading import Suite


def own_folders(suite: Suite) -> dict[str, str]:
    """Returns the `prompts` and `fixtures` that `import` must name in a new promptreg.yaml."""
    config, reader = suite.config, Reader(suite.reader.files)
    files = cases_by_file(suite)
    # promptfoo's own tests read as cases too, but nothing would check them.
    has_schema = any(version.schema for version in suite.versions)
    if any(has_schema or case.all_checks or case.skip for cases in files for case in cases):
        return {}
    folders = {"fixtures": OWN_FIXTURES} if files else {}
    others = set(reader.listing(config.prompts)) - {join(config.prompts, "model.yaml")}
    if others and not any(version.settings.model for version in suite.prompt_versions):
        free = (name for name in _names() if not reader.listing(join(config.folder, name)))
        folders["prompts"] = next(free)
    return folders


def _names() -> Iterator[str]:
    yield from ("prompt", "promptreg-prompts")
    yield from (f"promptreg-prompts-{number}" for number in count(2))
