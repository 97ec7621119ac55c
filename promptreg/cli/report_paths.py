"""Keeps a report from being written over the user's work, or from outliving its verdict."""

import os
import re
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from promptreg.disk import update_file
from promptreg.errors import PromptregError, UsageError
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


@contextmanager
def without_stale_reports(arguments: Namespace) -> Iterator[None]:
    """Removes an earlier run's reports if this one ends with none, since they may say "Passed"."""
    files = (Path(os.path.realpath(name)) for name in arguments.report)
    earlier = {file: file.stat() for file in files if file.is_file()}
    try:
        yield
    except BaseException:
        for file, status in earlier.items():
            with suppress(OSError, PromptregError):
                if os.path.samestat(status, file.stat()):  # a new report is another file
                    content = file.read_bytes()
                    if _is_report(file, content):
                        update_file(file, content, None)
        raise


def _is_report(file: Path, content: bytes) -> bool:
    is_text = file.suffix.lower() == ".txt"
    return bool(_OUR_OPENING.match(content) or (is_text and _OUR_VERDICT.search(content)))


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
    is_report = not content or _is_report(file, content)
    return "git tracks and is not a report" if is_tracked and not is_report else ""
