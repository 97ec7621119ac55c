"""The difference between two versions, as a unified diff."""

import json

from promptreg.prompts.prompt_template import PromptTemplate
from promptreg.prompts.templates.template import Template
from promptreg.prompts.version import Version
from promptreg.replies.settings import Settings


def _shown(template: Template) -> str:
    return template.text + "".join(f"\n(then {step.identity})" for step in template.steps)


def _texts(prompt: PromptTemplate) -> dict[str, str]:
    def written(value: object) -> str:
        return json.dumps(value, indent=2, ensure_ascii=False)

    settings = prompt.settings.values.items()
    return {
        **{name: _shown(template) for name, template in prompt.texts.items()},
        **{f"{each.name}'s call": written(each.more) for each in prompt.messages if each.more},
        "settings": "\n".join(
            f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in settings
        ),
        "schema.json": written(prompt.schema.body) if prompt.schema else "",
        "tools.json": written([tool.written for tool in prompt.tools]) if prompt.tools else "",
    }


def _parts(before: Version, after: Version) -> list[tuple[str, str, str]]:
    """Returns the name of each part, with its old and new text."""
    if (files := after.changed_files(before)) is not None:
        return files
    was, now = (each.as_prompt or PromptTemplate(Settings({}, {})) for each in (before, after))
    old, new = _texts(was), _texts(now)
    names = dict.fromkeys((*message_names(was, now), *now.texts, *was.texts, *new))
    return [(name, old.get(name, ""), new.get(name, "")) for name in names]


def message_names(before: PromptTemplate, after: PromptTemplate) -> list[str]:
    """Returns the names of both versions' messages, in an order that suits each."""
    names = [message.name for message in after.messages]
    position = 0
    for name, *_ in before.messages:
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
