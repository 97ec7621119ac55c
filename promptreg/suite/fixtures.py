"""Finds the case files, and the prompt that each belongs to."""

import posixpath
import re
from collections.abc import Collection
from typing import NamedTuple

from promptreg.parsing.findings import Fault, Source
from promptreg.parsing.reader import Reader, extension, parts_below
from promptreg.prompts.version import DEFAULT_PROMPT
from promptreg.snapshot.files import UnreadableFile
from promptreg.suite.case_files import EXTENSIONS, JSON_LINES
from promptreg.suite.config import CONFIG_NAMES, Config
from promptreg.wording import some

_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers")
# What an editor or an export may call a file of cases.
_NEAR_MISSES = (".txt", ".tab", ".psv", ".jsonc", ".json5", ".toml", "")
SAMPLE_BYTES = 8192
# A word in the place of a key or of a column's name.
_KEY = r"""(?im)(?:^[ -]*|[{,;|\t] *)["']?(?:%s)(?:[. ]\w+)?["']?(?: ?[:=,;|\t]|\r?$)"""
_ASKS = "input|vars|userInput|prompt"
_CHECKS = r"checks|expected\w*|(?:not.)?(?:contains|regex)|contains.any|equals|one_of|rubric"


class CaseFile(NamedTuple):
    path: str
    prompt: str
    category: str


def matches(pattern: str, path: str) -> bool:
    """Says whether `path` is the file, lies in the folder, or fits the glob in `pattern`."""
    pieces = re.split(r"(\*\*/|\*\*|\*|\?)", pattern)
    expression = "".join(_WILDCARDS.get(piece, re.escape(piece)) for piece in pieces)
    return not pattern or bool(re.fullmatch(expression + "(/.*)?", path, re.DOTALL))


def fixed_part(pattern: str) -> str:
    """Returns the folder or file that a pattern names before its first wildcard."""
    start, *wildcards = re.split(r"[*?]", pattern)
    return posixpath.dirname(start) if wildcards else pattern


def find_case_files(config: Config, prompts: Collection[str], reader: Reader) -> list[CaseFile]:
    folders_by_path: dict[str, list[str]] = {}
    for pattern in config.fixtures:
        found = _matching(pattern, config, reader)
        if not found and config.fixtures_named:
            message = f"`{pattern}` matches no case file"
            endings = " ".join(EXTENSIONS)
            remedy = f"Correct `fixtures`, or `git add` the cases. They end in {endings}"
            reader.refuse("missing-file", config.place.child("fixtures"), message, remedy)
        folders_by_path = found | folders_by_path

    fallback = next(iter(prompts)) if len(prompts) == 1 else DEFAULT_PROMPT
    # Beside the only prompt's own folder, another folder is what a deleted prompt left behind.
    has_own_folder = fallback != DEFAULT_PROMPT and any(
        folders[:1] == [fallback] for folders in folders_by_path.values()
    )
    files, orphans = [], []
    for path, folders in sorted(folders_by_path.items()):
        if folders and folders[0] in prompts:
            files.append(CaseFile(path, folders[0], "/".join(folders[1:])))
            continue
        # With `fixtures: tests/support/*.yaml` the prompt's name is in the pattern itself.
        named = next((part for part in reversed(path.split("/")[:-1]) if part in prompts), None)
        if (fallback in prompts and not (folders and has_own_folder)) or named:
            owner = fallback if fallback in prompts else str(named)
            files.append(CaseFile(path, owner, "/".join(folders)))
        else:
            orphans.append(path)
    if orphans:
        reader.refuse(
            "missing-file",
            Source(orphans[0]).start,
            f"no prompt owns {some(orphans, 3)}",
            f"Move cases into a folder named after their prompt ({some(sorted(prompts))}), "
            "delete those of a deleted prompt, or set `fixtures` in promptreg.yaml.",
        )
    return files


def _matching(pattern: str, config: Config, reader: Reader) -> dict[str, list[str]]:
    """Returns each case file, with the folders between the pattern's fixed part and it."""
    root = fixed_part(pattern)
    if extension(root) in EXTENSIONS and reader.files.exists(root):
        return {root: []}
    found = {}
    for path in reader.listing(root):
        *folders, name = parts_below(root, path)
        if "files" in folders or name in CONFIG_NAMES or path.startswith(config.recordings + "/"):
            continue
        ending = extension(name)
        if ending in EXTENSIONS and (root == pattern or matches(pattern, path)):
            # Logs and other programs' data have these endings more often than cases do.
            if ending not in JSON_LINES[1:] or root != pattern or _holds_cases(path, reader):
                found[path] = folders
        elif ending in _NEAR_MISSES and root == pattern and _holds_cases(path, reader):
            message = "this file looks like cases, but is not read because of its ending"
            remedy = "End it in .yaml, .json, .jsonl or .csv, or move it to a folder named files."
            reader.faults.append(Fault("unread-file", Source(path).start, message, remedy))
        elif ending in _WORKBOOKS and root == pattern:
            message = "promptreg does not read workbooks, so any cases in this one are not run"
            remedy = 'Save it as "CSV UTF-8", or move it to a folder named files.'
            reader.faults.append(
                Fault("parse-error", Source(path).start, message, remedy, "warning")
            )
    return found


def _holds_cases(path: str, reader: Reader) -> bool:
    try:
        return looks_like_cases(path, reader.files.read(path)[:SAMPLE_BYTES])
    except UnreadableFile:
        return extension(path) in JSON_LINES  # so that reading it gives the reason


def looks_like_cases(path: str, start: bytes) -> bool:
    """Says whether the start of a file has two of an id, an input and a check, and is no log."""
    text = start.decode("utf-8-sig", errors="replace")
    has_id, asks, checks, is_log = (
        bool(re.search(_KEY % keys, text)) for keys in ("id", _ASKS, _CHECKS, "model|output")
    )
    if extension(path) in _NEAR_MISSES:  # other tests' data has `input` and `expected` too
        return asks and checks and (has_id or bool(re.search(_KEY % "checks", text)))
    return (checks and (has_id or asks)) or (has_id and asks and not is_log)
