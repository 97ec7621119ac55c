"""`promptreg import`: converts a promptfoo configuration, and says what it could not convert."""

import os
import re
import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from promptreg.cli import flags
from promptreg.cli.output import terminal_page
from promptreg.cli.setup import scaffold
from promptreg.cli.setup.own_folders import with_folders
from promptreg.errors import UsageError
from promptreg.extensions.importers.promptfoo.config import Converted, convert, prompt_files
from promptreg.extensions.importers.promptfoo.folders import own_folders
from promptreg.gate.project.project import config_path, load_project
from promptreg.lint.linter import Finding
from promptreg.parsing.findings import Invalid
from promptreg.parsing.reader import join
from promptreg.parsing.yaml_writer import to_yaml
from promptreg.prompts.version import DEFAULT_PROMPT
from promptreg.replies.settings import read_layer
from promptreg.report.text import show_findings
from promptreg.snapshot.states import WorkTree
from promptreg.suite.loading import Suite, load_prompts
from promptreg.wording import plural, some


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a promptfooconfig.yaml")
    parser.add_argument("--name", metavar="NAME", help="import it as a named prompt")
    flags.add_config(parser)


def run(arguments: Namespace) -> int:
    repository = flags.repository_here()
    root, snapshot = repository.root, WorkTree(repository)
    path = config_path(snapshot, arguments.config)
    suite = load_prompts(snapshot, path)
    has_config = os.path.lexists(root / path)
    folders = {} if has_config else own_folders(suite)
    suite = with_folders(suite, folders)
    name = arguments.name or DEFAULT_PROMPT
    if not re.fullmatch(r"(?!v[0-9.]+$)\w[\w.-]*", name):
        raise UsageError("--name takes letters, digits, `-`, `_` and `.`, and no version number.")
    if name in suite.prompts:
        raise UsageError(f"The prompt `{name}` already exists. Import under another with --name.")
    converted = convert(Path(arguments.file), root)
    folder = join(suite.config.prompts, arguments.name or "")
    inherited = _shared_settings(suite)
    # Settings at the top would reach the prompts that are already there.
    share = bool(arguments.name or not (suite.prompts or inherited))
    written = prompt_files(converted, inherited, share=share)
    files = {join(folder, file): text for file, text in written.items()}
    if len(converted.prompts) > 1:
        versions = (f"{name}/v{number + 1}" for number in range(len(converted.prompts)))
        converted.config["active"] = [*suite.config.active, *versions] if suite.prompts else "all"
    files[scaffold.case_path(suite.config, name, "imported")] = to_yaml(converted.cases)
    if (folders or converted.config) and not has_config:
        files[path] = to_yaml(folders | converted.config)
    scaffold.create(root, files)
    scaffold.merge_recordings_by_union(root, suite.config)
    scaffold.ignore_env_file(repository, suite.config)
    findings = load_project(WorkTree(repository), path).findings()
    _tell(converted, findings, config_to_edit=path if has_config and converted.config else "")
    return int(any(finding.level == "error" for finding in findings))


def _shared_settings(suite: Suite) -> list[str]:
    for name in ("model.yaml", "model.yml", "model.json"):
        path = join(suite.config.prompts, name)
        if suite.reader.files.exists(path):
            with suppress(Invalid):  # the lint that follows reports it
                return list(read_layer(*suite.reader.data(path), suite.reader).values)
    return []


def _tell(converted: Converted, findings: list[Finding], config_to_edit: str) -> None:
    page = terminal_page()
    for what, places in converted.left_out.items():
        where = some(list(dict.fromkeys(places)), 3)
        page.prose(f"{what} ({where})", label="not converted: ", label_colour="yellow")
    for note in converted.notes:
        page.prose(note, label="note: ")
    if config_to_edit:
        page.prose(f"Add this to {config_to_edit}:")
        for line in to_yaml(converted.config).splitlines():
            page.line(f"  {line}")
    page.gap()
    show_findings(page, findings)
    skipped = sum("skip" in case for case in converted.cases)
    page.prose(
        f"Imported {plural(len(converted.cases), 'case')}, {skipped} marked `skip`. Next: "
        "`promptreg check`."
    )
    sys.stdout.write(f"\n{page}")
