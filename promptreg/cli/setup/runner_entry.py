"""promptreg's entry for pre-commit and prek, and the pre-push hook that goes beside it."""

import json
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from promptreg.cli.hooks import install
from promptreg.cli.hooks.hook_files import HOOKS, PYTHON_SETTING, installed_projects
from promptreg.cli.hooks.hook_script import config_of
from promptreg.snapshot.files import UnreadableFile
from promptreg.snapshot.repository import Repository
from promptreg.suite.loading import Suite

YAML_FILE, _TOML_FILE = ".pre-commit-config.yaml", "prek.toml"
# An editor's PATH may lack promptreg, and a committed file can hold no path of one machine.
_COMMAND = (
    f"sh -c 'python=$(git config --local {PYTHON_SETTING}); "
    '[ ! -x "$python" ] || exec "$python" -P -m promptreg hook "$@"; '
    'exec promptreg hook "$@"\' --'
)


def existing_file(root: Path) -> str | None:
    """Returns the file that the runner reads. prek takes the first of these, and no other."""
    names = (_TOML_FILE, YAML_FILE, ".pre-commit-config.yml")
    return next((name for name in names if (root / name).exists()), None)


def new_file(suite: Suite) -> str:
    hook_types, *entry = _lines(suite, YAML_FILE)
    return "\n".join([hook_types, "repos:", *entry, ""])


def to_add(suite: Suite, name: str) -> Iterator[str]:
    """Tells what a file that is already there needs."""
    hook_types, *entry = _lines(suite, name)
    command = f"{'prek' if name == _TOML_FILE else 'pre-commit'} install"
    with suppress(UnreadableFile):
        text = suite.reader.files.read(name).decode(errors="replace").replace("\r\n", "\n")
        if hook_types in text and "\n".join(entry) in text:
            yield f"  {command}   # guards every commit"
            return
    yield f"Unless {name} has them, put this line at its top:"
    yield hook_types
    yield "and this at its end:" if name == _TOML_FILE else "and this under `repos:`:"
    yield from entry
    yield f"Then run `{command}`."


def install_own_push(repository: Repository, suite: Suite) -> None:
    """Installs our pre-push hook, since a runner shows its hooks only one ref of a push."""
    flags = ["--allow-code"] * suite.runs_code
    for earlier in installed_projects(repository, "pre-push"):
        if config_of(earlier) in (suite.config.place.file, suite.config.folder or None):
            flags += earlier[2:] if config_of(earlier) else earlier  # so that it stays as strict
    install.configure(parser := ArgumentParser())
    install.run(parser.parse_args(["--hook", "pre-push", *flags]))


def _lines(suite: Suite, name: str) -> list[str]:
    """Returns the setting of the hook types, and then the entry."""
    is_toml, config = name == _TOML_FILE, suite.config
    flags = ["--config", config.place.file] * bool(config.folder)
    flags += ["--allow-code"] * suite.runs_code
    fields = {
        "default_install_hook_types": HOOKS,
        "repo": "local",
        "id": "promptreg",
        "name": "promptreg",
        "entry": _COMMAND,
        "args": flags,
        "language": "system",
        "stages": [*HOOKS, "manual"],
        "always_run": True,
        "pass_filenames": False,
        "verbose": True,
    }

    def spelled(key: str, value: object) -> str:
        text = json.dumps(value, ensure_ascii=False)  # which is YAML and TOML too
        if is_toml:
            return f"{key} = " + (f"'''{value}'''" if key == "entry" else text)
        return f"{key}: {value if isinstance(value, str) else text}"

    types, repo, first, *rest = (spelled(*each) for each in fields.items() if each[1] != [])
    if is_toml:
        return [types, "[[repos]]", repo, "[[repos.hooks]]", first, *rest]
    return [types, f"  - {repo}", "    hooks:", f"      - {first}", *(" " * 8 + e for e in rest)]
