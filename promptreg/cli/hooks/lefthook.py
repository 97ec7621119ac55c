"""lefthook's configuration: what it says about promptreg, and the entry to add to it."""

import glob
import json
import shlex
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from promptreg.cli.hooks.hook_script import config_of
from promptreg.snapshot.repository import Repository

_CONFIG_NAMES = [
    f"{stem}{local}.{extension}"
    for local in ("", "-local")
    for stem in ("lefthook", ".lefthook", ".config/lefthook")
    for extension in ("yml", "yaml", "toml", "json", "jsonc")
]


def configs(repository: Repository) -> list[Path]:
    names = filter(None, (repository.hook.lefthook_config, *_CONFIG_NAMES))
    return [path for name in names if (path := repository.root / name).is_file()]


def is_used(repository: Repository) -> bool:
    """Whether lefthook is configured.

    Its hooks may not be there yet: it writes them on `npm install`, and again on any run.
    """
    return bool(configs(repository))


def entry(config: str, hooks: list[str], options: list[str]) -> str:
    """Returns the YAML that makes lefthook run promptreg.

    lefthook skips a command when it sees no staged or pushed file, unless it uses {files}.
    """
    project = PurePosixPath(config_of(options) or "").parent.parts
    command = shlex.join(["promptreg", "hook", *options])
    lines = []
    for hook in hooks:
        # {1} is git's first argument, which for a push is the remote.
        run = command + (" '{1}' # {files}" if hook == "pre-push" else " # {files}")
        lines += [
            f"{hook}:",
            "  commands:",
            f"    {'-'.join(['promptreg', *project])}:",
            f"      run: {json.dumps(run, ensure_ascii=False)}",
            f"      files: echo {shlex.quote(config)}",
        ]
        if hook == "pre-push":
            lines.append("      use_stdin: true")
    return "\n".join(lines)


def withholds_input(repository: Repository, *, started_us: bool) -> bool:
    """Whether lefthook keeps git's lines from promptreg on a push.

    Only the configuration tells a missing `use_stdin` from a push with nothing to send.
    """
    jobs = [job for config in _merged(repository) for job in _jobs(config.get("pre-push"))]
    if ours := [job for job in jobs if "promptreg hook" in str(job.get("run"))]:
        return not all(job.get("use_stdin") for job in ours)
    # promptreg may be behind a script or a make target.
    return started_us and bool(jobs) and not any(job.get("use_stdin") for job in jobs)


def _merged(repository: Repository) -> Iterator[dict[str, Any]]:
    """Yields each configuration that lefthook merges, through `extends` and `remotes` too."""
    fetched = glob.escape(str(repository.common_dir / "info/lefthook-remotes"))
    paths = configs(repository)
    for path in paths:
        yield (config := _load(path))
        is_remote = path.is_relative_to(repository.common_dir)
        patterns = _texts(config.get("extends"))
        remotes = config.get("remotes")
        for remote in remotes if isinstance(remotes, list) else ():
            names = _texts(remote.get("configs")) if isinstance(remote, dict) else []
            patterns += (f"{fetched}/*/{name}" for name in names or ["lefthook.yml"])
        folder = path.parent if is_remote else repository.root
        for pattern in patterns:
            found = ((folder / each).resolve() for each in glob.glob(pattern, root_dir=folder))
            paths += [each for each in found if each.is_file() and each not in paths]


def _texts(value: object) -> list[str]:
    return [
        each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)
    ]


def _jobs(section: object) -> Iterator[dict[str, Any]]:
    """Yields a hook's commands, scripts and jobs, in groups or not."""
    if isinstance(section, list):
        for item in section:
            yield from _jobs(item)
    elif isinstance(section, dict):
        if section.keys() & {"run", "runner", "script", "use_stdin"}:
            yield section
        yield from _jobs(list(section.values()))


def _load(path: Path) -> dict[str, Any]:
    import tomllib

    from promptreg.parsing.findings import Invalid
    from promptreg.parsing.scalars import to_data
    from promptreg.parsing.yaml_reader import read_yaml

    def from_yaml(text: str) -> Any:
        return to_data(*read_yaml(path.name, text), typed=True)

    parsers: dict[str, Any] = {".toml": tomllib.loads, ".json": json.loads}
    try:
        loaded = parsers.get(path.suffix, from_yaml)(path.read_text("utf-8"))
    except (ValueError, Invalid):
        return {}  # lefthook reports its own syntax errors
    return loaded if isinstance(loaded, dict) else {}
