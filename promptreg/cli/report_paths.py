"""Keeps a report from being written over the user's work."""

import os
import re
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from promptreg.errors import UsageError
from promptreg.gate.project.project import config_path
from promptreg.snapshot.repository import Repository
from promptreg.snapshot.states import WorkTree
from promptreg.suite.loading import find_config, load_suite

_OUR_OPENING = re.compile(
    rb'## promptreg: |\{\s*"format": \d+,\s*"result":|<\?xml.*\s*<testsuites name="promptreg"'
    rb"|(?s:\s*<!doctype html>.{,600}<title>promptreg: )"
)
# A text report has no heading, so its verdict is all that tells it from other text.
_OUR_VERDICT = re.compile(rb"(?m)(^|\. )(Passed\.$|Could not check\.$|Blocked: )")


def refuse_overwriting(arguments: Namespace) -> None:
    """Raises if a `--report` names a file that promptreg reads, or other tracked work."""
    for name in arguments.report:
        file = Path(os.path.realpath(name))
        if file.is_file() and (why := _why_kept(file, arguments)):
            raise UsageError(f"--report would overwrite {name}, which {why}. Name another file.")


def _why_kept(file: Path, arguments: Namespace) -> str:
    content = file.read_bytes()
    if _OUR_OPENING.match(content):
        return ""
    repository = Repository(Path.cwd())
    read = [Path(each) for each in vars(arguments).values() if isinstance(each, str)]
    is_tracked = False
    if file.is_relative_to(root := repository.root.resolve()):
        path, tree = file.relative_to(root), WorkTree(repository)
        nearest = find_config(tree, "/".join(path.parts[:-1]))
        with suppress(UsageError):  # the command has its own say about a missing configuration
            for config in dict.fromkeys((config_path(tree, arguments.config), nearest)):
                load_suite(tree, config)
        read += (root / each for each in tree.opened)
        is_tracked = repository.is_tracked(path.as_posix())
    if any(os.path.isfile(each) and file.samefile(each) for each in read):
        return "promptreg reads"
    is_report = not content or (file.suffix.lower() == ".txt" and _OUR_VERDICT.search(content))
    return "git tracks and is not a report" if is_tracked and not is_report else ""
