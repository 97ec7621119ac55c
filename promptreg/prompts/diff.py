"""The difference between two versions, as a unified diff."""

import json

from promptreg.extensions.apps.app import App
from promptreg.prompts.templates.template import Template
from promptreg.prompts.version import Version
from promptreg.snapshot.files import UnreadableFile

# Of an application's changed files, how much is shown.
_MOST_FILES = 20
_LONGEST_FILE = 256 * 1024


def _shown(template: Template) -> str:
    return template.text + "".join(f"\n(then {step.identity})" for step in template.steps)


def _texts(version: Version) -> dict[str, str]:
    def written(value: object) -> str:
        return json.dumps(value, indent=2, ensure_ascii=False)

    settings = version.settings.values.items()
    return {
        **{name: _shown(template) for name, template in version.texts.items()},
        "settings": "\n".join(
            f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in settings
        ),
        "schema.json": written(version.schema.body) if version.schema else "",
        "tools.json": written([tool.written for tool in version.tools]) if version.tools else "",
    }


def _parts(before: Version, after: Version) -> list[tuple[str, str, str]]:
    """The name of each part, with its old and new text."""
    if isinstance(before, App) and isinstance(after, App):
        return _changed_files(before, after)
    old, new = _texts(before), _texts(after)
    names = dict.fromkeys((*message_names(before, after), *after.texts, *before.texts, *new))
    return [(name, old.get(name, ""), new.get(name, "")) for name in names]


def _changed_files(before: App, after: App) -> list[tuple[str, str, str]]:
    declared = (json.dumps(app.declaration.as_data(), indent=2) for app in (before, after))
    parts = [("apps", next(declared), next(declared))]
    paths = sorted({path for path, _ in before.watched.items() ^ after.watched.items()})
    parts += ((path, _code(before, path), _code(after, path)) for path in paths[:_MOST_FILES])
    if more := paths[_MOST_FILES:]:
        parts.append(("other files", "", f"{len(more):,} more have changed"))
    return parts


def _code(app: App, path: str) -> str:
    if path not in app.watched:
        return ""
    try:
        return app.source.read(path, _LONGEST_FILE).decode()
    except (UnreadableFile, UnicodeDecodeError):
        return f"(not shown: {app.watched[path][:10]})"


def message_names(before: Version, after: Version) -> list[str]:
    """Those of both versions, in an order that suits each."""
    names = [message.name for message in after.messages]
    position = 0
    for name, _, _ in before.messages:
        if name not in names:
            names.insert(position, name)
        position = names.index(name) + 1
    opening = (version.messages[0] for version in (before, after) if version.messages)
    first = {message.name for message in opening if message.role == "system"}
    return sorted(names, key=lambda name: name not in first)


def changed_parts(before: Version, after: Version) -> list[str]:
    return [name for name, old, new in _parts(before, after) if old != new]


def prompt_diff(before: Version, after: Version) -> str:
    if before.content == after.content:
        return ""
    import difflib

    return "\n".join(
        line
        for name, old, new in _parts(before, after)
        for line in difflib.unified_diff(
            old.splitlines(),
            new.splitlines(),
            f"{before.address}/{name}",
            f"{after.address}/{name}",
            lineterm="",
        )
    )
