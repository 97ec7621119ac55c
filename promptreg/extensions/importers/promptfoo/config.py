"""A whole promptfoo configuration as the files of a project."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from promptreg import limits
from promptreg.errors import UsageError
from promptreg.extensions.importers.promptfoo import keys
from promptreg.extensions.importers.promptfoo.prompts import ImportedPrompt, read_prompts
from promptreg.extensions.importers.promptfoo.providers import parses_replies, to_settings
from promptreg.extensions.importers.promptfoo.sources import NoEqual, Sources, listed, mapping
from promptreg.extensions.importers.promptfoo.tests import CaseMaker, all_tests
from promptreg.parsing.field_types import Json
from promptreg.parsing.yaml_writer import to_yaml
from promptreg.replies.providers import DEFAULT_MODEL


class Converted(NamedTuple):
    prompts: list[ImportedPrompt]
    settings: Json
    cases: list[Json]
    # What promptreg.yaml needs.
    config: Json
    left_out: dict[str, list[str]]
    notes: list[str]


def convert(path: Path, repository_root: Path) -> Converted:
    sources = Sources(path.parent, repository_root)
    try:
        written = mapping(sources.data(path.name), str(path))
        defaults = mapping(sources.inlined(written.get("defaultTest")), "`defaultTest`")
        grader = mapping(defaults.get("options"), "`defaultTest.options`").get("provider")
    except NoEqual as what:
        raise UsageError(f"{what}.") from None
    for key in _lost_keys(written, sources):
        sources.leave_out(path.name, f"`{key}`")
    prompts = list(read_prompts(written.get("prompts"), sources))
    if not prompts:
        reasons = "".join(f" Not converted: {what}." for what in sources.left_out)
        raise UsageError(f"{path} has no prompt that can be converted.{reasons}")
    settings = _settings(listed(written.get("providers") or written.get("targets")), sources)

    placeholders = {name for prompt in prompts for name in prompt.placeholders}
    is_plain = all(prompt.style == "double" for prompt in prompts)
    if not is_plain:
        sources.note(
            "A Nunjucks template is now read as Jinja2. Compare one with `promptreg show`."
        )
    maker = CaseMaker(
        defaults, placeholders, sources, as_text=is_plain, parsed=parses_replies(settings)
    )
    tests = all_tests(written, sources)
    made = (case for number, test in enumerate(tests, 1) for case in maker.cases(test, number))
    cases = list(islice(made, limits.CASES + 1))
    if len(cases) > limits.CASES:
        raise UsageError(f"{path} makes more than {limits.CASES:,} cases. Import it in parts.")
    config = _graders(cases, grader, settings, sources)
    if sources.ignored:
        names = ", ".join(f"`{name}`" for name in sorted(sources.ignored))
        sources.note(f"These keys change no request or verdict, and were passed over: {names}.")
    return Converted(prompts, settings, cases, config, sources.left_out, sources.notes)


def _lost_keys(written: Json, sources: Sources) -> Iterator[str]:
    yield from keys.CONFIG.lost(written, sources)
    for name in ("evaluateOptions", "commandLineOptions"):
        if isinstance(options := written.get(name), dict):
            changed = {
                key: value for key, value in options.items() if (key, value) != ("repeat", 1)
            }
            yield from (f"{name}.{key}" for key in keys.RUN_OPTIONS.lost(changed, sources))


def _settings(providers: list[Any], sources: Sources) -> Json:
    settings: Json = {}
    for provider in providers:
        try:
            if settings:
                name = provider.get("id", "") if isinstance(provider, dict) else provider
                raise NoEqual(f"a further provider, `{name}` (a version has one model)")
            settings = to_settings(provider, sources)
        except NoEqual as what:
            sources.leave_out("providers", what)
    if not settings:
        sources.note("No provider was converted. Name a model in model.yaml.")
    return settings


def prompt_files(converted: Converted, inherited: Iterable[str], *, share: bool) -> dict[str, str]:
    """Returns the text of each of the prompt's files, by its path within the prompt's folder.

    The `inherited` settings are taken back, so that the requests stay promptfoo's. With `share`,
    the settings stand once, above the versions.
    """
    settings: Json = dict(converted.settings)
    tools = settings.pop("tools", None)
    settings |= {name: None for name in inherited if name not in settings}
    files = {"model.yaml": to_yaml(settings)} if share and settings else {}
    for number, prompt in enumerate(converted.prompts, 1):
        own_settings: Json = {} if share else dict(settings)
        if prompt.style == "jinja":
            own_settings["template"] = "jinja"
        own = {
            **_message_files(prompt.messages),
            "model.yaml": to_yaml(own_settings) if own_settings else "",
            "tools.json": json.dumps(tools, indent=2) + "\n" if tools else "",
        }
        files |= {f"v{number}/{name}": text for name, text in own.items() if text}
    return files


def _message_files(messages: list[dict[str, str]]) -> dict[str, str]:
    if [each["role"] for each in messages] in (["user"], ["system", "user"]):
        return {f"{each['role']}.md": each["content"] for each in messages}
    return {"messages.yaml": to_yaml(messages)}


def _graders(cases: list[Json], written: Any, tested: Json, sources: Sources) -> Json:
    kinds = {kind for case in cases for check in case.get("checks", ()) for kind in check}
    by_role: Json = (
        written
        if isinstance(written, dict) and written.keys() & {"text", "embedding"}
        else {"text": written}
    )
    address: Json = {name: tested[name] for name in ("provider", "base_url") if name in tested}
    config: Json = {}
    for kind, role, name, otherwise in (
        ("rubric", "text", "judge", {"model": tested.get("model", DEFAULT_MODEL)} | address),
        ("similar", "embedding", "embeddings", {"model": "text-embedding-3-large"}),
    ):
        if kind not in kinds:
            continue
        try:
            config[name] = to_settings(by_role[role], sources) if by_role.get(role) else None
        except NoEqual as what:
            sources.leave_out("defaultTest", what)
        if not config.get(name):
            config[name] = otherwise
            sources.note(f"No model was named for `{kind}`, so `{name}` is {otherwise['model']}.")
    if "rubric" in kinds:
        sources.note("A rubric is now scored from 1 to 5 under promptreg's own judge prompt.")
    return config
