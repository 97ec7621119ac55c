"""Which files in the prompts folder make up which version."""

import os
import posixpath
import re
from collections.abc import Iterable
from dataclasses import field

from promptreg.frozen import mutable
from promptreg.parsing.findings import Fault, Source
from promptreg.parsing.reader import Reader, join, parts_below
from promptreg.prompts.version import DEFAULT_PROMPT, version_number
from promptreg.wording import nearest

CONFIG_NAMES = ("promptreg.yaml", "promptreg.yml")
_VERSION = re.compile(r"v[0-9]{1,18}(\.[0-9]{1,18})*", re.IGNORECASE)
_LONE_FILE = re.compile(rf"({_VERSION.pattern})\.(md|txt)", re.IGNORECASE)
_ROLES = {
    "system.md": "system",
    "system.txt": "system",
    "user.md": "user",
    "user.txt": "user",
    "messages.yaml": "messages",
    "messages.yml": "messages",
    "schema.json": "schema",
    "tools.json": "tools",
    "model.yaml": "model",
    "model.yml": "model",
    "model.json": "model",
}
_OTHER_FORMATS = {"schema.yaml": "schema.json", "tools.yaml": "tools.json"} | {
    f"{role}.{ending}": f"{role}.md"
    for role in ("system", "user")
    for ending in ("j2", "jinja", "jinja2", "prompt", "markdown")
}


@mutable
class VersionFiles:
    prompt: str
    name: str
    path: str
    by_role: dict[str, str] = field(default_factory=dict)
    inherited_settings: list[str] = field(default_factory=list)
    # Files in its folder that are read only if a template includes them.
    others: list[str] = field(default_factory=list)


def _version_of(parts: list[str]) -> tuple[int, str] | None:
    """Returns how many folders lie above the version in this path, and its name."""
    for depth, part in enumerate(parts[:2]):
        if depth < len(parts) - 1 and _VERSION.fullmatch(part):
            return depth, part.lower()
        if depth == len(parts) - 1 and (lone := _LONE_FILE.fullmatch(part)):
            return depth, lone[1].lower()
    return None


def version_name(entry: str) -> str:
    """Returns the version that a folder or a lone file of this name is, or else ""."""
    found = _version_of([entry]) or _version_of([entry, ""])
    return found[1] if found else ""


def is_version_folder(folder: str) -> bool:
    is_named_so = _VERSION.fullmatch(os.path.basename(folder))
    return bool(is_named_so) and any(os.path.exists(f"{folder}/{name}") for name in _ROLES)


def has_versions(folder: str, reader: Reader) -> bool:
    return any(_version_of(parts_below(folder, path)) for path in reader.listing(folder))


def find_versions(
    folder: str, reader: Reader, listing: Iterable[str] | None = None
) -> list[VersionFiles]:
    """Finds the versions in the prompts folder, or among just those of its files in `listing`."""
    versions: dict[tuple[str, str], VersionFiles] = {}
    shared: dict[str, dict[str, str]] = {}
    strays: list[tuple[VersionFiles, str, str]] = []
    unshared: list[str] = []
    for path in reader.listing(folder) if listing is None else listing:
        parts = parts_below(folder, path)
        role = _ROLES.get(parts[-1].lower())
        found = _version_of(parts)
        if found is None:
            if role == "model" and len(parts) <= 2:
                _assign(shared.setdefault("/".join(parts[:-1]), {}), role, path, reader)
            elif role in ("system", "user"):
                message = "this prompt is in no version folder, so it is not checked"
                remedy = "Move it to a folder named like v1 or v1.2."
                fault = Fault("unguarded-prompt", Source(path).start, message, remedy, "warning")
                reader.faults.append(fault)
            elif role and len(parts) <= 2:
                unshared.append(path)
            continue
        depth, name = found
        prompt = parts[0] if depth else DEFAULT_PROMPT
        version = versions.setdefault(
            (prompt, name), VersionFiles(prompt, name, join(folder, "/".join(parts[: depth + 1])))
        )
        if len(parts) == depth + 1:
            _assign(version.by_role, "system", path, reader)
        elif len(parts) == depth + 2 and role:
            _assign(version.by_role, role, path, reader)
        elif len(parts) == depth + 2:
            strays.append((version, parts[-1], path))
        else:
            version.others.append(path)
    for version, name, path in strays:
        if not _report_misnamed(version, name, path, reader):
            version.others.append(path)
    for path in unshared:
        _report_unshared(path, versions.values(), reader)
    for version in versions.values():
        above = ("", version.prompt)
        version.inherited_settings = [shared[name]["model"] for name in above if name in shared]
    return sorted(versions.values(), key=lambda each: (each.prompt, version_number(each.name)))


def _assign(by_role: dict[str, str], role: str, path: str, reader: Reader) -> None:
    if role in by_role:
        message = f"{by_role[role]} and {path} do the same job"
        reader.refuse("duplicate-id", Source(path).start, message, "Keep one of them.")
    by_role.setdefault(role, path)


def _report_misnamed(version: VersionFiles, name: str, path: str, reader: Reader) -> bool:
    wanted = [known for known, role in _ROLES.items() if role not in version.by_role]
    other_format = _OTHER_FORMATS.get(name.lower())
    meant = other_format if other_format in wanted else nearest(name, wanted, 0.85)
    if meant:
        message = f"promptreg does not read a file named {name}"
        remedy = f"Did you mean `{meant}`?"
        reader.faults.append(Fault("misnamed-file", Source(path).start, message, remedy))
    return bool(meant)


def _report_unshared(path: str, versions: Iterable[VersionFiles], reader: Reader) -> None:
    """Reports a schema or tools file beside versions that have none, and so do not link to it."""
    folder, name = posixpath.split(path)
    below = [version for version in versions if posixpath.dirname(version.path) == folder]
    if below and not any(_ROLES[name.lower()] in version.by_role for version in below):
        message = "only model settings are inherited, so this file is not read"
        remedy = "Put it, or a symbolic link to it, in each version's folder."
        reader.faults.append(Fault("misnamed-file", Source(path).start, message, remedy))
