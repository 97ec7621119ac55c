"""The difference between two versions, as a unified diff."""

import json

from promptreg.suite.versions import Version


def _texts(version: Version) -> dict[str, str]:
    def written(value: object) -> str:
        return json.dumps(value, indent=2, ensure_ascii=False)

    settings = version.settings.values.items()
    return {
        "system.md": version.system.text if version.system else "",
        "user.md": version.user.text if version.user else "",
        "settings": "\n".join(
            f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in settings
        ),
        "schema.json": written(version.schema.body) if version.schema else "",
        "tools.json": written([tool.written for tool in version.tools]) if version.tools else "",
    }


def changed_parts(before: Version, after: Version) -> list[str]:
    old = _texts(before)
    return [name for name, text in _texts(after).items() if text != old[name]]


def prompt_diff(before: Version, after: Version) -> str:
    if before.content == after.content:
        return ""
    import difflib

    old, new = _texts(before), _texts(after)
    return "\n".join(
        line
        for name in new
        for line in difflib.unified_diff(
            old[name].splitlines(),
            new[name].splitlines(),
            f"{before.address}/{name}",
            f"{after.address}/{name}",
            lineterm="",
        )
    )
