"""The prompt, settings and cases that `init` writes where a project lacks them."""

from collections.abc import Iterator

from promptreg.cli.setup import scaffold
from promptreg.extensions.sources.discovery.first_case import first_case
from promptreg.extensions.sources.discovery.likelihood import style_of
from promptreg.parsing.field_types import Json
from promptreg.parsing.reader import extension, join
from promptreg.parsing.yaml_writer import to_yaml
from promptreg.prompts.version import DEFAULT_PROMPT
from promptreg.suite.loading import Suite

_SYSTEM = """\
You are the support assistant of an online shop.

Shop policy:
- Items can be returned within 30 days.
- Delivery costs 5 euros.

Answer in one sentence.
"""
_CASES = """\
- id: return-window
  input: How many days do I have to return an item?
  checks:
    - contains: 30 days

- id: delivery-cost
  input: How much does delivery cost?
  checks:
    - regex: '\\b5\\b'
    - length: {max: 40, unit: words}
"""


def missing_prompt_files(suite: Suite, settings: Json) -> dict[str, str]:
    config = suite.config
    shared = join(config.prompts, "model.yaml")
    if not suite.prompts:
        return {
            join(config.prompts, "v1/system.md"): _SYSTEM,
            shared: to_yaml(settings),
            scaffold.case_path(config, DEFAULT_PROMPT, "cases"): _CASES,
        }
    in_folders = [
        version for version in suite.prompt_versions if version.name and not version.damaged
    ]
    files = {shared: settings} if any(not each.settings.model for each in in_folders) else {}
    with_cases = {file.prompt for file in suite.case_files}
    for version in (each for each in in_folders if each.prompt not in with_cases):
        style = style_of("\n".join(each.text for each in version.templates))
        if style not in ("none", "double") and "template" not in version.settings.values:
            # A version that is a lone file has no folder for settings of its own.
            is_lone_file = extension(version.path) in (".md", ".txt")
            own = shared if is_lone_file else join(version.path, "model.yaml")
            files[own] = files.get(own, {}) | {"template": style}
    return {path: to_yaml(content) for path, content in files.items()}


def first_cases(suite: Suite) -> Iterator[tuple[str, str]]:
    advice = "# Put a real input here, and say under `checks` what the reply must hold.\n"
    for name, prompt in suite.prompts.items():
        if not any(file.prompt == name for file in suite.case_files):
            path = scaffold.case_path(suite.config, name, "cases")
            yield path, advice + to_yaml([first_case(prompt.versions[-1])])
