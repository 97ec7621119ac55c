"""The difference between two versions, as a unified diff."""

import json
from collections.abc import Iterable

from promptreg.identity import identity_of
from promptreg.parsing.field_types import Json
from promptreg.prompts.prompt_template import PromptTemplate
from promptreg.prompts.templates.template import Template
from promptreg.prompts.version import Version
from promptreg.replies.settings import Settings


def _shown(template: Template) -> str:
    return template.text + "".join(f"\n(then {step.identity})" for step in template.steps)


def as_lines(values: Json) -> str:
    return "\n".join(f"{k}: {json.dumps(v, ensure_ascii=False)}" for k, v in values.items())


def _texts(prompt: PromptTemplate) -> dict[str, str]:
    def written(value: object) -> str:
        return json.dumps(value, indent=2, ensure_ascii=False)

    return {
        **{name: _shown(template) for name, template in prompt.texts.items()},
        **{f"{each.name}'s call": written(each.more) for each in prompt.messages if each.more},
        "settings": as_lines(prompt.settings.values),
        "defaults": as_lines(prompt.defaults),
        "schema.json": written(prompt.schema.body) if prompt.schema else "",
        "tools.json": written([tool.written for tool in prompt.tools]) if prompt.tools else "",
    }


def _filling(prompt: PromptTemplate) -> str:
    return "\n".join(map(identity_of, filter(None, (*prompt.messages, prompt.script))))


def _parts(before: Version, after: Version) -> list[tuple[str, str, str]]:
    """Returns the name of each part, with its old and new text."""
    if (files := after.changed_files(before)) is not None:
        return files
    was, now = (each.as_prompt or PromptTemplate(Settings({}, {})) for each in (before, after))
    old, new = _texts(was), _texts(now)
    names = dict.fromkeys((*message_names(was, now), *now.texts, *was.texts, *new))
    parts = [(name, old.get(name, ""), new.get(name, "")) for name in names]
    if old == new:  # the same texts, in other roles or filled in another way
        parts.append(("messages", _filling(was), _filling(now)))
    return parts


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
    return unified(_parts(before, after), f"{before.address}/", f"{after.address}/")


def unified(parts: Iterable[tuple[str, str, str]], old_lead: str = "", new_lead: str = "") -> str:
    """Returns one diff of all the parts, each of which is a name with its old and new text."""
    import difflib

    return "\n".join(
        line
        for name, old, new in parts
        for line in difflib.unified_diff(
            _lines(old, new), _lines(new, old), old_lead + name, new_lead + name, lineterm=""
        )
    )


def _lines(text: str, other: str) -> list[str]:
    """Splits a text, and keeps of its line ends only what sets it apart from the other."""
    if "\r\n" in other or "\n" not in other:
        text = text.replace("\r\n", "\n")
    *lines, last = text.split("\n")
    if last or not text:
        return [*lines, last] if last else []
    return lines if other[-1:] in ("", "\n") else [*lines, "(a final newline)"]
