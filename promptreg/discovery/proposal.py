"""Turns what was found into the `sources` that `init` writes."""

import posixpath
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from promptreg.discovery.facts import Facts, Name
from promptreg.discovery.finding import Discovery, Found
from promptreg.discovery.likelihood import words_of
from promptreg.parsing.field_types import Json
from promptreg.parsing.reader import extension
from promptreg.prompts.sources.references import CODE
from promptreg.prompts.templates.loading import style_of_file
from promptreg.replies.models import DEFAULT_MODEL, provider_of

# Each needs cases of its own, so more would bury a newcomer.
MOST_SOURCES = 10
_FILLER = """system sys user human prompt prompts template templates tmpl message messages msg
    instruction instructions default base get build make create text content src app lib index
    latest all files calibration init"""


@dataclass
class Proposal:
    sources: Json = field(default_factory=dict)
    # Each reference that was not taken, and why.
    left_out: dict[str, str] = field(default_factory=dict)
    has_default_model: bool = False


def propose(found: Discovery, folder: str, chosen: Json) -> Proposal:
    """`folder` is the configuration's, and `chosen` holds the settings that the user has named."""
    proposal = Proposal()
    for each in found.left_out:
        proposal.left_out[f"{each.path}:{each.line}"] = each.why
    whole = []
    for prompt in found.prompts:
        if larger := next((each for each in found.prompts if _is_part(prompt, each)), None):
            proposal.left_out[prompt.ref] = f"it is part of {larger.ref}"
        else:
            whole.append(prompt)
    for number, group in enumerate(_grouped(whole)):
        if number >= MOST_SOURCES:
            why = f"the likeliest {MOST_SOURCES} prompts were taken"
            proposal.left_out |= {each.ref: why for each in group}
            continue
        model = chosen or ({} if group[0].model else _model_settings(group, found.code, folder))
        if not (model or group[0].model):
            model, proposal.has_default_model = {"model": DEFAULT_MODEL}, True
        source: Json = {each.role: _reference(each, group, folder) for each in group}
        if settings := model | _template_settings(group, found.code):
            source["settings"] = settings
        proposal.sources[_free_name(group[0], proposal.sources)] = source
    return proposal


def _reference(prompt: Found, group: list[Found], folder: str) -> str | Json:
    ref = _relative(prompt.ref, folder)
    if _needs_setting(prompt) and not _share_a_style(group):
        return {"from": ref, "template": prompt.template}
    return ref


def _relative(ref: str, folder: str) -> str:
    return ref.removeprefix(folder + "/") if folder else ref


def _is_part(prompt: Found, other: Found) -> bool:
    """Of two that are the same text, the one in code is what the application sends."""
    if other is prompt or not prompt.made_from:
        return False
    if (prompt.path, 1) in other.made_from and ":" not in prompt.ref and other.path != prompt.path:
        return True
    return prompt.made_from < other.made_from


def _stem(prompt: Found) -> tuple[str, ...]:
    names = prompt.ref.partition(":")[2] or posixpath.basename(prompt.path).partition(".")[0]
    return tuple(dict.fromkeys(word for word in words_of(names) if word not in _FILLER.split()))


def _home(prompt: Found) -> str:
    return prompt.path if ":" in prompt.ref else posixpath.dirname(prompt.path)


def _grouped(prompts: list[Found]) -> list[list[Found]]:
    """A system and a user message go together by their names, or as the only two in their place."""
    counts = Counter((_home(each), each.role) for each in prompts)
    overall = Counter(each.role for each in prompts)

    def belong_together(system: Found, user: Found) -> bool:
        home = _home(system)
        is_only_pair = counts[home, "system"] == counts[home, "user"] == 1
        fits = _home(user) == home and (is_only_pair or _stem(system) == _stem(user))
        return fits or overall["system"] == overall["user"] == 1

    users = [each for each in prompts if each.role == "user"]
    groups = {}
    for prompt in (each for each in prompts if each.role != "user"):
        fitting = (
            each for each in users if prompt.role == "system" and belong_together(prompt, each)
        )
        groups[prompt] = [prompt, *filter(None, [next(fitting, None)])]
        users = [each for each in users if each not in groups[prompt]]
    groups |= {each: [each] for each in users}
    return [groups[each] for each in prompts if each in groups]


def _needs_setting(prompt: Found) -> bool:
    """Its style does not follow from its file, and makes a difference to its text."""
    return (
        prompt.role != "file"
        and not style_of_file(prompt.path)
        and (prompt.template != "none" or ("{" in prompt.text and not prompt.variables))
    )


def _share_a_style(group: list[Found]) -> bool:
    """The setting `template` serves all, and would fill an f-string a second time."""
    styles = {each.template for each in group if _needs_setting(each)}
    has_fields = any(each.template == "none" and each.variables for each in group)
    return len(styles) <= 1 and not (has_fields and styles - {"none"})


def _template_settings(group: list[Found], code: list[Facts]) -> Json:
    styles = [each.template for each in group if _needs_setting(each)]
    settings: Json = {"template": styles[0]} if styles and _share_a_style(group) else {}
    if any(each.template == "jinja" for each in group):
        options = [facts.jinja for facts in code if facts.jinja]
        settings |= {"jinja": options[0]} if options else {}
    in_files = all(
        ":" not in each.ref and each.template != "jinja" and each.role != "file" for each in group
    )
    if in_files and any(facts.strips_files for facts in code):
        settings["strip"] = True
    return settings


def _model_settings(group: list[Found], code: list[Facts], folder: str) -> Json:
    """From the file that sends the prompt or defines it, or else from any."""
    names = {each.ref.rpartition(":")[2].rpartition(".")[2] for each in group}
    paths = {each.path for each in group if extension(each.path) in CODE}
    likeliest = sorted(
        code, key=lambda each: (names.isdisjoint(each.roles), each.path not in paths)
    )
    for facts in likeliest:
        written = {key: _resolved(value, [facts, *code]) for key, value in facts.settings.items()}
        if (model := written.get("model")) and isinstance(model[0], str):
            return _settings(written, folder)
    for facts in likeliest:
        for name in (
            name
            for name in facts.constants
            if words_of(name)[-2:] in (["model"], ["model", "name"])
            or words_of(name)[-1:] == ["model"]
        ):
            if (model := _resolved(Name(name), [facts])) and isinstance(model[0], str):
                return _settings({"model": model}, folder)
    return {}


def _resolved(value: Any, code: list[Facts]) -> tuple[Any, str] | None:
    """The value, and a reference to it if it can be read from the application."""
    ref = ""
    if isinstance(value, Name):
        home = next((facts for facts in code if value.identifier in facts.constants), None)
        if home is None:
            return None
        value, ref = home.constants[value.identifier], f"{home.path}:{value.identifier}"
    return (value[0], "") if isinstance(value, list) else (value, ref)


def _settings(written: dict[str, tuple[Any, str] | None], folder: str) -> Json:
    known = {key: each for key, each in sorted(written.items()) if each}
    settings = {
        key: {"from": _relative(ref, folder)} if ref else value
        for key, (value, ref) in known.items()
    }
    provider = provider_of(known["model"][0], known["base_url"][0] if "base_url" in known else None)
    if provider:
        settings.pop("base_url", None)
        settings |= {"provider": provider} if provider != "openai" else {}
    return {"model": settings.pop("model"), **settings}


def _free_name(prompt: Found, taken: Json) -> str:
    folders = (words_of(part.partition(".")[0]) for part in reversed(prompt.path.split("/")))
    by_path = ([word for word in words if word not in _FILLER.split()] for words in folders)
    name = "-".join(_stem(prompt) or next(filter(None, by_path), ["main"]))
    name = f"prompt-{name}" if re.fullmatch(r"v?-?[0-9-]+", name) else name
    return next(
        each for n in range(1, 100) if (each := name if n == 1 else f"{name}-{n}") not in taken
    )
