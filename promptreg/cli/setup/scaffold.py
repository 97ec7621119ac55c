"""Creates a project's files without ever overwriting one."""

import os
import posixpath
from contextlib import ExitStack
from pathlib import Path

from promptreg.cli.output import say
from promptreg.disk import in_work_tree, read_if_present, relative, update_file
from promptreg.errors import PromptregError, UsageError
from promptreg.parsing.reader import extension, join
from promptreg.prompts.version import DEFAULT_PROMPT
from promptreg.snapshot.repository import Repository
from promptreg.suite.config import Config
from promptreg.suite.fixtures import fixed_part, matches
from promptreg.suite.loading import Suite


def create(root: Path, files: dict[str, str], edit: tuple[str, str, str] | None = None) -> None:
    """Writes all of the files, or none if one is in the way or cannot be written.

    `edit` is one more file, with the text that it has and the text that it is to have.
    """
    for path in files:
        if os.path.lexists(root / path):
            raise UsageError(f"{path} already exists. Nothing was written.")
        if not (root / path).resolve().is_relative_to(root.resolve()):
            raise UsageError(f"{path} is outside the repository. Nothing was written.")
    with ExitStack() as undo:
        for path, text in files.items():
            _update(root / path, None, text.encode(errors="replace"))
            undo.callback((root / path).unlink)
        if edit:
            _update(root / edit[0], edit[1].encode(), edit[2].encode())
            say(f"Added to {relative(root / edit[0])}")
        undo.pop_all()
    for path in files:
        say(f"Created {relative(root / path)}")


def _update(file: Path, old: bytes | None, new: bytes) -> None:
    try:
        update_file(file, old, new)
    except OSError as error:
        raise PromptregError(f"Cannot write {relative(file)}: {error.strerror}.") from None


def case_path(config: Config, prompt: str, name: str) -> str:
    """Returns a path at which `fixtures` would find a new YAML file of cases."""
    for pattern in config.fixtures:
        folder = fixed_part(pattern)
        owner = "" if prompt == DEFAULT_PROMPT or posixpath.basename(folder) == prompt else prompt
        ending = pattern.rpartition("*")[2] if "*" in pattern and extension(pattern) else ".yaml"
        path = join(folder, posixpath.join(owner, name + ending))
        if (
            not extension(folder)
            and extension(path) in (".yaml", ".yml")
            and matches(pattern, path)
        ):
            return path
    raise UsageError(
        "`fixtures` in promptreg.yaml has no room for a new YAML file. Add a folder to it."
    )


def further_case_path(suite: Suite, prompt: str, name: str) -> str:
    """Does the same for a prompt that may have cases already.

    Where the only prompt has no folder of its own, to start one would orphan the other folders.
    """
    is_folderless = len(suite.prompts) == 1 and any(
        each.category and prompt not in each.path.split("/") for each in suite.case_files
    )
    return case_path(suite.config, DEFAULT_PROMPT if is_folderless else prompt, name)


def merge_recordings_by_union(root: Path, config: Config) -> None:
    """Adds a line to .gitattributes, so that two branches' recordings merge without a conflict.

    It also folds them in a pull request, whose summary shows what changed.
    """
    file = root / config.folder / ".gitattributes"
    pattern = posixpath.relpath(config.recordings, config.folder or ".") + "/**/*.jsonl"
    line = (f'"{pattern}"' if " " in pattern else pattern).encode()
    _add_line(file, line + b" merge=union linguist-generated")


def ignore_env_file(repository: Repository, config: Config) -> None:
    """Has git ignore the files that hold the user's keys, which `git add .` would commit."""
    if not all(map(repository.is_ignored, {".env", join(config.folder, ".env")})):
        _add_line(repository.root / ".gitignore", b".env")


def add_text(root: Path, name: str, heading: str, text: str) -> None:
    """Adds a section to a file, unless it has the heading. The file may be a symbolic link."""
    file = in_work_tree(root, name)
    if file is None or file.is_dir():
        raise UsageError(f"{name} is not a file inside the repository, so it was left as it is.")
    old = read_if_present(file)
    before = old or b""
    if heading.encode() in before.splitlines():
        say(f"{relative(file)} already has the section `{heading}`.")
        return
    end = b"\r\n" if b"\r\n" in before else b"\n"
    gap = end * (2 - before.endswith(b"\n")) if before else b""
    _update(file, old, before + gap + text.encode().replace(b"\n", end))
    say(f"{'Added a section to' if before else 'Created'} {relative(file)}")


def _add_line(file: Path, line: bytes) -> None:
    old = read_if_present(file)
    before = old or b""
    if line not in before.splitlines() and not file.is_symlink():
        _update(file, old, before + b"\n" * (before[-1:] not in (b"", b"\n")) + line + b"\n")
        say(f"{'Added a line to' if before else 'Created'} {relative(file)}")
