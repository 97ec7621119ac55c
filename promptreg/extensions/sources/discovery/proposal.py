"""Turns what was found into the `sources` that `init` writes."""

import posixpath
import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import chain, count

from promptreg.extensions.sources.discovery.facts import Facts, Setting
from promptreg.extensions.sources.discovery.finding import Discovery, Found
from promptreg.extensions.sources.discovery.likelihood import words_of
from promptreg.extensions.sources.discovery.model_settings import sent_with
from promptreg.parsing.field_types import Json
from promptreg.prompts.templates.loading import style_of_file
from promptreg.replies.providers import DEFAULT_MODEL, provider_of
from promptreg.replies.settings import TOKEN_LIMITS

# Each needs cases of its own, so more would bury a newcomer.
_MOST_SOURCES = 10
# What suits one model may be refused by another.
_TUNING = ("temperature", "top_p", *TOKEN_LIMITS)
_FILLER = """system sys user human prompt prompts template templates tmpl message messages msg
    instruction instructions default base get build make create text content src app lib index
    latest all files calibration init"""


@dataclass
class Proposal:
    sources: Json = field(default_factory=dict)
    # Each reference that was not taken, and why.
    left_out: dict[str, str] = field(default_factory=dict)
    has_default_model: bool = False
    # The application names a model, and the user's takes its place.
    overrides_model: bool = False
    # What the user should check, each as a sentence.
    doubts: list[str] = field(default_factory=list)


def propose(found: Discovery, folder: str, chosen: Json) -> Proposal:
    """Proposes `sources` for what was found.

    `folder` is the configuration's, and `chosen` holds the settings that the user has named.
    """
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
        if number >= _MOST_SOURCES:
            why = f"the likeliest {_MOST_SOURCES} prompts were taken"
            proposal.left_out |= {each.ref: why for each in group}
            continue
        name = _free_name(group[0], proposal.sources)
        model = _model_settings(proposal, name, group, found, folder, chosen)
        source: Json = {each.role: _reference(each, group, folder) for each in group}
        if settings := model | _template_settings(group, found.code, folder):
            source["settings"] = settings
        proposal.sources[name] = source
        jinja = [each.jinja for each in group if each.jinja]
        if any(each.is_guess or each.options != jinja[0].options for each in jinja):
            proposal.doubts.append(f"The Jinja options of `{name}` are a guess.")
    return proposal


def _reference(prompt: Found, group: list[Found], folder: str) -> str | Json:
    ref = _relative(prompt.ref, folder)
    if not _share_a_style(group) and not style_of_file(prompt.path):
        return {"from": ref, "template": prompt.template}
    return ref


def _relative(ref: str, folder: str) -> str:
    return ref.removeprefix(folder + "/") if folder else ref


def _is_part(prompt: Found, other: Found) -> bool:
    """Whether `other` is made from this prompt.

    Of two that are the same text, the one in code is what the application sends.
    """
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
    """Pairs a system and a user message by their names, or as the only two in their place."""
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
    """Whether the source must name the prompt's style.

    Its style does not follow from its file, and the default would misread it, now or later.
    """
    if prompt.role == "file" or style_of_file(prompt.path):
        return False
    if prompt.template != "none":
        return True
    return not prompt.variables and (prompt.is_unfilled or "{" in prompt.text)


def _share_a_style(group: list[Found]) -> bool:
    return len({each.template for each in group}) == 1


def _template_settings(group: list[Found], code: list[Facts], folder: str) -> Json:
    styles = [each.template for each in group if _needs_setting(each)]
    settings: Json = {"template": styles[0]} if styles and _share_a_style(group) else {}
    if jinja := [each.jinja for each in group if each.jinja]:
        options, root = dict(jinja[0].options), jinja[0].root
        if root and all(each.root == root for each in jinja):
            options["root"] = posixpath.relpath(root, folder or ".")
        settings |= {"jinja": options} if options else {}
    in_files = all(
        ":" not in each.ref and each.template != "jinja" and each.role != "file" for each in group
    )
    if in_files and any(facts.strips_files for facts in code):
        settings["strip"] = True
    return settings


def _model_settings(
    proposal: Proposal, name: str, group: list[Found], found: Discovery, folder: str, chosen: Json
) -> Json:
    """Lays the user's settings over the application's. What is in doubt goes in `proposal`."""
    sent = sent_with(group, found)
    model = sent.settings["model"].value if "model" in sent.settings else None
    # A prompt file brings its settings with it.
    is_brought = group[0].role == "file" and "model" in group[0].settings
    if "model" in chosen:
        proposal.overrides_model |= model is not None
        if chosen["model"] != model:
            return chosen | {key: None for key in _TUNING if is_brought and key in sent.settings}
    settings = {} if is_brought or not model else _written(sent.settings, folder)
    is_elsewhere = "provider" in chosen and chosen["provider"] != _provider(sent.settings)
    if not model or (is_elsewhere and "model" not in chosen):
        proposal.has_default_model = True
        return {"model": DEFAULT_MODEL} | chosen
    if sent.is_guess:
        proposal.doubts.append(
            f"The model of `{name}` and its settings are a guess, "
            "since the code does not show which it is sent with."
        )
    if chosen.keys() & {"provider", "base_url"}:
        settings = {key: settings[key] for key in settings if key not in ("provider", "base_url")}
        sent.unread = [key for key in sent.unread if key != "base_url"]
    if sent.unread:
        keys = ", ".join(f"`{key}`" for key in sent.unread)
        proposal.doubts.append(f"Set {keys} for `{name}` by hand: the code computes the value.")
    return settings | chosen


def _provider(known: dict[str, Setting]) -> str | None:
    values = {key: each.value for key, each in known.items()}
    return values.get("provider") or provider_of(values.get("model", ""), values.get("base_url"))


def _written(known: dict[str, Setting], folder: str) -> Json:
    settings = {
        key: {"from": _relative(ref, folder)} if ref else value
        for key, (value, ref) in sorted(known.items())
    }
    if provider := _provider(known):
        settings.pop("base_url", None)
        settings |= {"provider": provider} if provider != "openai" else {}
    return {"model": settings.pop("model"), **settings}


def _free_name(prompt: Found, taken: Json) -> str:
    folders = (words_of(part.partition(".")[0]) for part in reversed(prompt.path.split("/")))
    by_path = ([word for word in words if word not in _FILLER.split()] for words in folders)
    # A file called p.py says nothing, though a prompt called QA_PROMPT does.
    telling = (words for words in by_path if len("".join(words)) > 2 or words[:1] == ["v"])
    name = "-".join(_stem(prompt) or next(telling, ["main"]))
    name = f"prompt-{name}" if re.fullmatch(r"v?-?[0-9-]+", name) else name
    numbered = (f"{name}-{number}" for number in count(2))
    return next(each for each in chain([name], numbered) if each not in taken)
