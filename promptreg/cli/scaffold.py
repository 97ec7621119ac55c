"""Creates a project's files without ever overwriting one."""

import os
import posixpath
from pathlib import Path

from promptreg.cli.output import say
from promptreg.errors import UsageError
from promptreg.parsing.reader import extension, join
from promptreg.prompts.version import DEFAULT_PROMPT
from promptreg.suite.config import Config
from promptreg.suite.fixtures import fixed_part, matches


def create(root: Path, files: dict[str, str]) -> None:
    """All of them, or none if one is in the way."""
    for path in files:
        if os.path.lexists(root / path):
            raise UsageError(f"{path} already exists. Nothing was written.")
        if not (root / path).resolve().is_relative_to(root.resolve()):
            raise UsageError(f"{path} is outside the repository. Nothing was written.")
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(text.encode(errors="replace"))
        say(f"Created {os.path.relpath(root / path)}")


def case_path(config: Config, prompt: str, name: str) -> str:
    """Where a new YAML file of cases would be found."""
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


def merge_recordings_by_union(root: Path, config: Config) -> None:
    """With this, two branches that both recorded replies merge without a conflict."""
    file = root / config.folder / ".gitattributes"
    pattern = posixpath.relpath(config.recordings, config.folder or ".") + "/**/*.jsonl"
    line = (f'"{pattern}"' if " " in pattern else pattern).encode() + b" merge=union"
    before = file.read_bytes() if file.exists() else b""
    if line not in before.splitlines() and not file.is_symlink():
        with file.open("ab") as attributes:
            attributes.write(b"\n" * (before[-1:] not in (b"", b"\n")) + line + b"\n")
        say(f"{'Added a line to' if before else 'Created'} {os.path.relpath(file)}")
