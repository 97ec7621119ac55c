"""Case files that git ignores, and that are therefore in no snapshot."""

import os
import posixpath
import re
from collections.abc import Iterator

from promptreg.parsing.findings import Fault, Level, Source
from promptreg.parsing.reader import extension, join
from promptreg.snapshot.snapshot import Snapshot
from promptreg.suite.case_files import EXTENSIONS
from promptreg.suite.fixtures import SAMPLE_BYTES, fixed_part, looks_like_cases, matches
from promptreg.suite.loading import Suite


def ignored_cases(suite: Suite) -> Iterator[Fault]:
    snapshot = suite.reader.files
    if not (suite.prompts and isinstance(snapshot, Snapshot)) or snapshot.kind == "commit":
        return
    for pattern in suite.config.fixtures:
        for path in _absent_from(snapshot, pattern):
            if matches(suite.config.recordings, path) or not _holds_cases(snapshot, path):
                continue
            answer = snapshot.repository.ask("check-ignore", "-v", "--", path) or ""
            if rule := re.match(r"(.*?):(\d+):([^!].*)\t", answer):
                yield _fault(path, fixed_part(pattern), *rule.groups())


def _absent_from(snapshot: Snapshot, pattern: str) -> Iterator[str]:
    """Reading the folders is quicker than asking git, which is left for the rare stray file."""
    top, root = snapshot.repository.root, fixed_part(pattern)
    for parent, folders, names in os.walk(top / root):
        folder = join("", os.path.relpath(parent, top))
        folders[:] = [name for name in folders if name != "files" and not name.startswith(".")]
        if root != pattern:  # a glob may span the whole repository, with its installed packages
            folders[:] = [name for name in folders if snapshot.holds(join(folder, name))]
        for name in names:
            path = posixpath.join(folder, name)
            is_new = path not in snapshot.entries and not name.startswith((".", "~$"))
            if is_new and extension(name) in EXTENSIONS and matches(pattern, path):
                yield path


def _holds_cases(snapshot: Snapshot, path: str) -> bool:
    on_disk = snapshot.repository.root / path
    if not (on_disk.is_file() and os.access(on_disk, os.R_OK)):
        return False
    with on_disk.open("rb") as file:
        return looks_like_cases(path, file.read(SAMPLE_BYTES))


def _fault(path: str, root: str, file: str, line: str, rule: str) -> Fault:
    """A rule that is about these cases in particular keeps them out on purpose."""
    is_about_cases = (rule.lstrip("/").rstrip("*/") + "/").startswith(root + "/")
    is_about_cases = (is_about_cases and rule.strip("*/") != root) or file.startswith(root + "/")
    names_files = extension(rule) in EXTENSIONS
    is_blanket = re.fullmatch(r"(.*/)?\*(\.\w+)?", rule) and names_files
    level: Level = "warning" if (is_about_cases or names_files) and not is_blanket else "error"
    message = f"git ignores this file, by `{rule}` at {file}:{line}, so its cases are not run"
    remedy = f"Run `git add -f` on it, or move it out of {root or 'the cases'}."
    return Fault("unread-file", Source(path).start, message, remedy, level)
