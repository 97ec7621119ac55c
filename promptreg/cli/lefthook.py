"""lefthook's configuration: what it says about promptreg, and the entry to add to it."""

import json
import os
import shlex
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from promptreg.snapshot.repository import Repository

_CONFIG_NAMES = [
    f"{stem}{local}.{extension}"
    for local in ("", "-local")
    for stem in ("lefthook", ".lefthook", ".config/lefthook")
    for extension in ("yml", "yaml", "toml", "json", "jsonc")
]


def configs(repository: Repository) -> list[Path]:
    names = filter(None, (os.environ.get("LEFTHOOK_CONFIG"), *_CONFIG_NAMES))
    return [path for name in names if (path := repository.root / name).is_file()]


def is_used(repository: Repository) -> bool:
    """Its hooks may not be there yet: it writes them on `npm install`, and again on any run."""
    return bool(configs(repository))


def entry(config: str, hooks: list[str], options: list[str]) -> str:
    """lefthook skips a command when it sees no staged or pushed file, unless it uses {files}."""
    project = PurePosixPath(options[1]).parent.parts if options[:1] == ["--config"] else ()
    command = shlex.join(["promptreg", "hook", *options]) + " # {files}"
    lines = []
    for hook in hooks:
        lines += [
            f"{hook}:",
            "  commands:",
            f"    {'-'.join(['promptreg', *project])}:",
            f"      run: {json.dumps(command, ensure_ascii=False)}",
            f"      files: echo {shlex.quote(config)}",
        ]
        if hook == "pre-push":
            lines.append("      use_stdin: true")
    return "\n".join(lines)


def withholds_input(repository: Repository, *, started_us: bool) -> bool:
    """Only the configuration tells a missing `use_stdin` from a push with nothing to send."""
    jobs = [job for path in configs(repository) for job in _jobs(_load(path).get("pre-push"))]
    if ours := [job for job in jobs if "promptreg hook" in str(job.get("run"))]:
        return not all(job.get("use_stdin") for job in ours)
    # promptreg may be behind a script or a make target.
    return started_us and bool(jobs) and not any(job.get("use_stdin") for job in jobs)


def _jobs(section: object) -> Iterator[dict[str, Any]]:
    """Commands, scripts and jobs, in groups or not."""
    if isinstance(section, list):
        for item in section:
            yield from _jobs(item)
    elif isinstance(section, dict):
        if section.keys() & {"run", "runner", "script", "use_stdin"}:
            yield section
        yield from _jobs(list(section.values()))


def _load(path: Path) -> dict[str, Any]:
    import tomllib

    import yaml

    parsers: dict[str, Any] = {".toml": tomllib.loads, ".json": json.loads}
    try:
        loaded = parsers.get(path.suffix, yaml.safe_load)(path.read_text("utf-8"))
    except (ValueError, yaml.YAMLError):
        return {}  # lefthook reports its own syntax errors
    return loaded if isinstance(loaded, dict) else {}
