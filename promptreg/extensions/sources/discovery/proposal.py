"""Turns what was found into the `sources` that `init` writes."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, count

from promptreg.cli.setup.draft import Draft
from promptreg.extensions.sources.discovery.entry_point import likeliest_start, model_users
from promptreg.extensions.sources.discovery.facts import Call, Facts
from promptreg.extensions.sources.discovery.finding import Discovery, Found, discover
from promptreg.extensions.sources.discovery.first_case import first_case
from promptreg.extensions.sources.discovery.likelihood import words_of
from promptreg.extensions.sources.discovery.model_settings import settings_of
from promptreg.extensions.sources.discovery.senders import Unreadable, sent_by
from promptreg.lint.linter import lint
from promptreg.lint.variable_rules import OTHER_SYNTAX
from promptreg.parsing.field_types import Json
from promptreg.parsing.reader import Reader, join
from promptreg.parsing.yaml_writer import to_yaml
from promptreg.prompts.templates.loading import style_of_file
from promptreg.replies.providers import DEFAULT_MODEL
from promptreg.replies.settings import TOKEN_LIMITS
from promptreg.snapshot.states import WorkTree
from promptreg.suite.loading import load_prompts, load_suite

# What suits one model may be refused by another.
_TUNING = ("temperature", "top_p", "reasoning_effort", *TOKEN_LIMITS)
_ADDRESS = ("provider", "base_url")
_FILLER = """system sys user human prompt prompts template templates tmpl message messages msg
    instruction instructions default base get build make create text content src app lib index
    latest all files calibration init"""


@dataclass
class Proposal:
    sources: Json = field(default_factory=dict)
    # Each reference or place that was not taken, and why.
    left_out: dict[str, str] = field(default_factory=dict)
    # If something is not read: the words after `promptreg init` that would run the application.
    start: list[str] = field(default_factory=list)
    has_default_model: bool = False
    # The application names a model, and the user's takes its place.
    overrides_model: bool = False


def propose(tree: WorkTree, folder: str, chosen: Json) -> Proposal:
    """Proposes a source for each request that can be read whole, and passes lint.

    `folder` is the configuration's, and `chosen` holds the settings that the user has named.
    """
    paths = [path for path in tree.paths if not folder or path.startswith(folder + "/")]
    found, users = discover(tree, paths), model_users(tree, paths)
    proposal = Proposal(left_out={f"{each.path}:{each.line}": each.why for each in found.left_out})
    taken: list[Found] = []
    for group, facts, call in _requests(found, Reader(tree), proposal, is_called=bool(users)):
        name = _free_name(group[0], proposal.sources)
        try:
            sent = settings_of(call, facts, found, Reader(tree), chosen) if facts and call else {}
            source = _source(group, _from_folder(sent, folder), found.code, folder, chosen)
            _require_clean(name, source, tree, folder)
        except Unreadable as why:
            proposal.left_out[f"{facts.path}:{call.line}" if facts and call else group[0].ref] = (
                str(why)
            )
            continue
        taken += group
        has_model = "model" in sent or "model" in group[0].settings
        proposal.overrides_model |= has_model and "model" in chosen
        proposal.has_default_model |= source.get("settings", {}).get("model") == DEFAULT_MODEL and (
            not has_model or _is_elsewhere(sent, chosen)
        )
        if source not in proposal.sources.values():
            proposal.sources[name] = source
    for prompt in found.prompts:
        if not any(prompt.ref == each.ref or _is_part(prompt, each) for each in taken):
            proposal.left_out.setdefault(prompt.ref, "no request that can be read whole sends it")
    if users and not (proposal.sources or proposal.left_out):
        proposal.left_out[users[0]] = "only running the code would tell what it asks a model"
    if proposal.left_out:
        proposal.start = likeliest_start(tree, paths, users, folder)
    for prompt in found.prompts:
        if larger := next((each for each in taken if _is_part(prompt, each)), None):
            proposal.left_out[prompt.ref] = f"it is part of {larger.ref}"
    return proposal


def _requests(
    found: Discovery, reader: Reader, proposal: Proposal, *, is_called: bool
) -> Iterator[tuple[list[Found], Facts | None, Call | None]]:
    """Yields the prompts that are sent together, with the call that sends them.

    A prompt file states its own request. So do texts, where no code asks a model.
    """
    yield from (([each], None, None) for each in found.prompts if each.role == "file")
    calls = [(facts, call) for facts in found.code for call in facts.calls]
    for facts, call in calls:
        try:
            if group := sent_by(call, facts.path, found.prompts, reader):
                yield group, facts, call
        except Unreadable as why:
            proposal.left_out.setdefault(f"{facts.path}:{why.line or call.line}", str(why))
    if not (calls or is_called):
        texts = [each for each in found.prompts if each.role != "file"]
        whole = [each for each in texts if not any(_is_part(each, e) for e in found.prompts)]
        yield from ((group, None, None) for group in _grouped(whole))


def _source(group: list[Found], sent: Json, code: list[Facts], folder: str, chosen: Json) -> Json:
    source: Json = {each.role: _reference(each, group, folder) for each in group}
    if "tools" in sent:
        source["tools"] = sent.pop("tools")["from"]
    settings = _model_settings(sent, group[0].settings, chosen)
    settings |= _template_settings(group, code, folder)
    return source | {"settings": settings} if settings else source


def _require_clean(name: str, source: Json, tree: WorkTree, folder: str) -> None:
    """Lints the source with its first case, in a configuration of its own."""
    path, cases = join(folder, "promptreg.yaml"), f"promptreg-draft/{name}/cases.yaml"
    config = to_yaml({"sources": {name: source}, "fixtures": "promptreg-draft"})
    suite = load_prompts(Draft(tree, {path: config}), path)
    case = [first_case(each.versions[-1]) for each in suite.prompts.values()]
    draft = Draft(tree, {path: config, join(folder, cases): to_yaml(case)})
    for finding in lint(load_suite(draft, path)):
        if finding.level == "error" or finding.rule == "source-unguarded":
            raise Unreadable(finding.message)


def _from_folder(sent: Json, folder: str) -> Json:
    return {
        key: {"from": _relative(each["from"], folder)}
        if isinstance(each, dict) and "from" in each
        else each
        for key, each in sent.items()
    }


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
    if other.ref == prompt.ref or not prompt.made_from:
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
    has_braces = "{" in prompt.text and not OTHER_SYNTAX.search(prompt.text)
    return not prompt.variables and (prompt.is_unfilled or has_braces)


def _share_a_style(group: list[Found]) -> bool:
    return len({each.template for each in group}) == 1


def _template_settings(group: list[Found], code: list[Facts], folder: str) -> Json:
    styles = [each.template for each in group if _needs_setting(each)]
    settings: Json = {"template": styles[0]} if styles and _share_a_style(group) else {}
    if jinja := [each.jinja for each in group if each.jinja]:
        options, root = dict(jinja[0].options), jinja[0].root
        if any(each.is_guess or each.options != options for each in jinja):
            raise Unreadable("the options of its Jinja environment cannot be read")
        if root and all(each.root == root for each in jinja):
            options["root"] = posixpath.relpath(root, folder or ".")
        settings |= {"jinja": options} if options else {}
    in_files = all(
        ":" not in each.ref and each.template != "jinja" and each.role != "file" for each in group
    )
    if in_files and any(facts.strips_files for facts in code):
        settings["strip"] = True
    return settings


def _model_settings(sent: Json, brought: Json, chosen: Json) -> Json:
    """Lays the user's settings over those of the call, or those that a prompt file brings."""
    if chosen.keys() & {*_ADDRESS}:
        kept = {key: each for key, each in sent.items() if key not in _ADDRESS}
    else:
        kept = dict(sent)
    if "model" in chosen and chosen["model"] != (sent | brought).get("model"):
        kept = {key: each for key, each in kept.items() if key not in _TUNING}
        return chosen | kept | chosen | {key: None for key in _TUNING if key in brought}
    if "model" not in sent | brought or _is_elsewhere(sent | brought, chosen):
        return kept | {"model": DEFAULT_MODEL} | chosen
    return kept | chosen


def _is_elsewhere(sent: Json, chosen: Json) -> bool:
    return bool("provider" in chosen and chosen["provider"] != sent.get("provider", "openai"))


def _free_name(prompt: Found, taken: Json) -> str:
    folders = (words_of(part.partition(".")[0]) for part in reversed(prompt.path.split("/")))
    by_path = ([word for word in words if word not in _FILLER.split()] for words in folders)
    # A file called p.py says nothing, though a prompt called QA_PROMPT does.
    telling = (words for words in by_path if len("".join(words)) > 2 or words[:1] == ["v"])
    name = "-".join(_stem(prompt) or next(telling, ["main"]))
    name = f"prompt-{name}" if re.fullmatch(r"v?-?[0-9-]+", name) else name
    numbered = (f"{name}-{number}" for number in count(2))
    return next(each for each in chain([name], numbered) if each not in taken)
