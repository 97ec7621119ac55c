"""Rules on files that seem to be tested and are not, and on text that is sent by mistake."""

import os
import posixpath
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace

from promptreg.lint.scope import all_templates, warning
from promptreg.parsing.findings import Fault, Level, Source
from promptreg.parsing.reader import conflict_in, extension, join, parts_below
from promptreg.prompts.folder import unread_files
from promptreg.prompts.whole_file import front_matter_end
from promptreg.snapshot.snapshot import Snapshot, fold_name
from promptreg.suite.case_files import EXTENSIONS
from promptreg.suite.fixtures import SAMPLE_BYTES, fixed_part, looks_like_cases, matches
from promptreg.suite.loading import Suite

_VERSION_MARK = re.compile(r"(?<![a-z0-9])v(?:er|ersion)?[ _.-]?[0-9]", re.IGNORECASE)
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp")
# A black flag followed by tag characters is a regional flag, so it is matched and passed over.
_INVISIBLE = re.compile(
    "\U0001f3f4[\U000e0030-\U000e007a]{2,7}\U000e007f"
    "|([\x01-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff"
    "\U000e0001-\U000e007f])"
)


def front_matter(suite: Suite) -> Iterator[Fault]:
    for template in all_templates(suite):
        # A text with spans is a string within a file, such as an example of a reply.
        if not template.spans and front_matter_end(template.text):
            message = "this front matter is sent to the model as part of the prompt"
            remedy = "Remove it. Model settings go in model.yaml."
            yield warning("front-matter", template.place_at(0), message, remedy)


def empty_case_file(suite: Suite) -> Iterator[Fault]:
    filled = {case.place.file for prompt in suite.prompts.values() for case in prompt.cases}
    filled |= {fault.place.file for fault in suite.faults}
    for file in suite.case_files:
        source = suite.reader.sources.get(file.path)
        if source and file.path not in filled and not suite.prompts[file.prompt].damaged:
            remedy = "Add its cases, or delete it."
            yield warning("empty-case-file", source.start, "this file holds no case", remedy)


def unread_file(suite: Suite) -> Iterator[Fault]:
    yield from unread_files(suite.config.prompts, suite.reader)
    yield from ignored_cases(suite)
    for path in unread_versions(suite):
        message = "this file is named like a version, but it is not read, so it is not checked"
        remedy = "Name it like v2.md or v2/system.md, or move it out of the prompts folder."
        yield warning("unread-file", Source(path).start, message, remedy)


def unread_versions(suite: Suite) -> Iterator[str]:
    # A project that has only `sources` names its files as it likes.
    version_folders = tuple(version.path + "/" for version in suite.versions if version.name)
    if not version_folders:
        return
    folder = suite.config.prompts
    reported = [fault.place.file for fault in suite.faults]
    known = {*suite.reader.sources, *reported, *(file.path for file in suite.case_files)}
    reported_folders = set(map(posixpath.dirname, reported))
    for path in suite.reader.listing(folder):
        if path in known or path.startswith(version_folders) or extension(path) in _PICTURES:
            continue
        *folders, name = parts_below(folder, path)
        if "files" in folders or "__pycache__" in folders or matches(suite.config.recordings, path):
            continue
        in_misnamed_folder = posixpath.dirname(path) not in reported_folders and any(
            _VERSION_MARK.search(each) for each in folders if each not in suite.prompts
        )
        if in_misnamed_folder or _VERSION_MARK.search(name):
            yield path


def name_clash(suite: Suite) -> Iterator[Fault]:
    spellings: dict[str, str] = {}
    for path in (*suite.reader.sources, *map(suite.recordings_path, suite.versions)):
        if (other := spellings.setdefault(fold_name(path), path)) != path:
            message = f"this and {other} are one file on macOS and Windows"
            remedy = "Give them names that differ in more than letter case."
            yield warning("name-clash", Source(path).start, message, remedy)


def conflict_marker(suite: Suite) -> Iterator[Fault]:
    reported = {fault.place.file for fault in suite.faults if fault.rule == "conflict-marker"}
    for path, source in suite.reader.sources.items():
        if path not in reported and (conflict := conflict_in(source)):
            yield replace(conflict.fault, stops_loading=False)


def invisible_character(suite: Suite) -> Iterator[Fault]:
    for template in all_templates(suite):
        found = [match for match in _INVISIBLE.finditer(template.text) if match[1]]
        if not found:
            continue
        character = found[0][1]
        name = unicodedata.name(character, "control character").lower()
        others = f", and {len(found) - 1} more" if len(found) > 1 else ""
        yield warning(
            "invisible-character",
            template.place_at(found[0].start()),
            f"invisible U+{ord(character):04X} ({name}){others}",
            "Delete it: the model reads it, and reviewers cannot.",
        )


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
    """Yields case files on disk that the snapshot lacks. Reading folders is quicker than git."""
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
    """Reports ignored cases. A rule about these in particular is on purpose, so it only warns."""
    is_about_cases = (rule.lstrip("/").rstrip("*/") + "/").startswith(root + "/")
    is_about_cases = (is_about_cases and rule.strip("*/") != root) or file.startswith(root + "/")
    names_files = extension(rule) in EXTENSIONS
    is_blanket = re.fullmatch(r"(.*/)?\*(\.\w+)?", rule) and names_files
    level: Level = "warning" if (is_about_cases or names_files) and not is_blanket else "error"
    message = f"git ignores this file, by `{rule}` at {file}:{line}, so its cases are not run"
    remedy = f"Run `git add -f` on it, or move it out of {root or 'the cases'}."
    return Fault("unread-file", Source(path).start, message, remedy, level)
