"""Finds and reads the files in which people keep secrets."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from io import StringIO
from itertools import islice

from promptreg import limits
from promptreg.replies.secrets import secrets_in
from promptreg.snapshot.files import UnreadableFile, read_from_disk
from promptreg.snapshot.repository import Repository

# The early exit's patterns must cover these.
_ENV_FILE = r"(?i)(?:(?:^|/)\.env|\.env(?![a-z/])|\.flaskenv|\.dev\.vars)[^/]*$"
_SECRETS_FILE = (
    r"(?i)(?<![a-z])(secrets?|credentials?|creds|service.?account|token|api.?keys?)(?![a-z])"
    r"[^/]*(/[^/]*)?\.(json|toml|ya?ml)$"
)
_INSTALLED = {"node_modules", ".venv", "venv", "site-packages", "__pycache__", ".tox", ".git"}
# A folder that holds one of these is an installation, a cache or another repository.
_MARKS = {"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG", ".git"}
# Of each folder that git knows nothing of, since it may hold a build or a data set.
_MOST_FOLDERS, _MOST_NAMES = 100, 1000


def is_env_file(path: str) -> bool:
    """Says whether it is named like `.env`, `.env.local`, `staging.env`, or a copy of one."""
    return bool(re.search(_ENV_FILE, path))


def read_env_file(content: bytes) -> dict[str, str]:
    """Returns the variables that it sets, passing over each line that sets none."""
    from dotenv.parser import parse_stream

    lines = parse_stream(StringIO(content.decode("utf-8-sig", errors="replace"), newline=None))
    return {line.key: line.value or "" for line in lines if line.key}


def untracked_secrets(repository: Repository) -> Iterator[tuple[str, str]]:
    """Yields each secret that an application could read from such a file, with its stand-in."""
    for path in sorted(_untracked(repository)):
        is_data = bool(re.search(_SECRETS_FILE, path))
        if is_data or is_env_file(path):
            with suppress(UnreadableFile):
                content = read_from_disk(repository.root / path, limits.MIB)
                for name, value in (
                    _values(path, content) if is_data else read_env_file(content).items()
                ):
                    yield from secrets_in(name, value.strip(), among_secrets=is_data)


def _untracked(repository: Repository) -> Iterator[str]:
    """Yields untracked files, ignored ones too. It enters the folders that git only names."""
    for path in repository.run("ls-files", "-z", "--others", "--directory").split("\0"):
        folders = [path] if path.endswith("/") else []
        yield path
        for folder in islice(folders, _MOST_FOLDERS):
            if not _INSTALLED.isdisjoint(folder.split("/")):
                continue
            with suppress(OSError), os.scandir(repository.root / folder) as listing:
                found = {
                    e.name: e.is_dir(follow_symlinks=False) for e in islice(listing, _MOST_NAMES)
                }
                if _MARKS.isdisjoint(found):
                    folders += (f"{folder}{name}/" for name in sorted(found) if found[name])
                    yield from (folder + name for name in found if not found[name])


def _values(path: str, content: bytes) -> list[tuple[str, str]]:
    """Returns a data file's texts by key. One that does not parse has none, for an app either."""
    import tomllib

    import yaml

    with suppress(ValueError, RecursionError, yaml.YAMLError):
        text = content.decode("utf-8-sig")
        if path.lower().endswith(".toml"):
            data: object = tomllib.loads(text)
        elif path.lower().endswith(".json"):
            data = json.loads(text)
        else:
            data = list(yaml.load_all(text, yaml.BaseLoader))
        return list(islice(_texts("SECRET", data), 10_000))
    return []


def _texts(name: str, data: object) -> Iterator[tuple[str, str]]:
    """Yields each text with its key, which is spelled as a variable would be."""
    if isinstance(data, dict):
        # As in `[passwords]`, whose keys are the users.
        group = f"{name[:-1]}_" if re.search("(PASSWORD|TOKEN|KEY)S$", name) else ""
        for key, item in data.items():
            yield from _texts(group + re.sub(r"\W|(?<=[a-z])(?=[A-Z])", "_", key).upper(), item)
    elif isinstance(data, list):
        for item in data:
            yield from _texts(name.removesuffix("S"), item)
    elif isinstance(data, str):
        yield name, data
