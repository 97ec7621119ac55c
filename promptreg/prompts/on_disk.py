"""Reads one version from a plain folder, for an application. No other version's file is opened."""

import os
from contextlib import suppress

from promptreg.errors import UsageError
from promptreg.parsing.findings import Invalid
from promptreg.parsing.reader import Reader, join
from promptreg.prompts.folder import read_version
from promptreg.prompts.folder_layout import CONFIG_NAMES, find_versions, version_name
from promptreg.prompts.version import PromptVersion, version_number
from promptreg.snapshot.files import Folder

_USUAL_FOLDERS = ("prompt", "prompts")


def read_one(path: str) -> PromptVersion:
    """Reads the version at `path`, or the latest one in that folder. Raises UsageError."""
    wanted = os.path.abspath(path)
    if not os.path.exists(wanted):
        raise UsageError(
            f"{path} is missing: there is nothing at {wanted}. Check the working directory, and "
            "that the prompts are deployed with the code."
        )
    if os.path.islink(wanted) and not version_name(os.path.basename(wanted)):
        linked = os.path.realpath(wanted)  # such as prompt/current
        wanted = linked if version_name(os.path.basename(linked)) else wanted
    folder, *names = os.path.split(wanted)
    if not version_name(names[0]):
        folder, names = wanted, list(filter(version_name, _names_in(wanted)))
    root, prompts = _project_of(folder)
    reader = Reader(Folder(root))
    own, top = (join("", os.path.relpath(each, root)) for each in (folder, prompts))
    shared = [
        join(each, name)
        for each in dict.fromkeys((top, own))
        for name in _names_in(os.path.join(root, each))
        if name.lower().startswith("model.")
    ]
    for name in sorted(names, key=lambda name: version_number(version_name(name)), reverse=True):
        entry = join(own, name)
        listing = [entry] if reader.files.exists(entry) else reader.listing(entry)
        for files in find_versions(top, reader, [*shared, *listing]):
            version = read_version(files, {}, reader)
            for fault in (each for each in reader.faults if each.level == "error"):
                raise UsageError(f"{fault.place}: {fault.message}. {fault.remedy}")
            return version
    raise UsageError(
        f"{path} is not a version of a prompt, and holds none. Name one such as prompt/v1, or a "
        "prompt's folder such as prompt/triage."
    )


def _names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _project_of(folder: str) -> tuple[str, str]:
    """Finds the project's top and its prompts folder, from which settings are inherited."""
    candidates, top, below = (folder, os.path.dirname(folder)), folder, ""
    while top != below:
        for name in (name for name in CONFIG_NAMES if os.path.isfile(os.path.join(top, name))):
            for prompts in (os.path.normpath(os.path.join(top, e)) for e in _declared(top, name)):
                if prompts in candidates:
                    return os.path.commonpath([top, os.path.dirname(prompts)]), prompts
        top, below = os.path.dirname(top), top
    prompts = next((e for e in candidates if os.path.basename(e) in _USUAL_FOLDERS), folder)
    return os.path.dirname(prompts), prompts


def _declared(folder: str, config: str) -> tuple[str, ...]:
    """Reads `prompts` alone from a configuration, since the rest needs all of the checks."""
    with suppress(Invalid):
        settings, _ = Reader(Folder(folder)).data(config)
        if isinstance(settings, dict) and isinstance(named := settings.get("prompts"), str):
            return (join("", named),) if named else _USUAL_FOLDERS
    return _USUAL_FOLDERS
