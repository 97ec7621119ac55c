"""`promptreg add`: turns a real failure into a case."""

import re
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from promptreg import extension_table, limits, shell
from promptreg.checks.case import SEVERITIES
from promptreg.checks.placeholders import escape
from promptreg.cli import flags
from promptreg.cli.output import say, terminal_page
from promptreg.cli.setup import scaffold
from promptreg.errors import UsageError
from promptreg.gate.project.project import config_path, load_project
from promptreg.parsing.field_types import Json
from promptreg.parsing.findings import Invalid
from promptreg.parsing.scalars import to_data
from promptreg.parsing.yaml_reader import read_yaml
from promptreg.parsing.yaml_slips import slips
from promptreg.parsing.yaml_writer import to_yaml
from promptreg.prompts.version import DEFAULT_PROMPT
from promptreg.report.text import show_findings
from promptreg.snapshot.states import WorkTree
from promptreg.suite.loading import Prompt, Suite
from promptreg.wording import some

_KINDS = ("contains", "not_contains", "equals", "regex", "rubric")
_LABELS = ("severity", "category", "tags", "rationale", "known_failure")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "id",
        metavar="ID",
        nargs="?",
        help="the new case's id, and its file's name; with --from, the start of each id",
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--input", metavar="TEXT", help="default: standard input")
    source.add_argument("--file", metavar="FILE", help="a file that holds the input")
    source.add_argument(
        "--from", action="append", dest="logs", metavar="FILE", help="logged requests, or a table"
    )
    logs = parser.add_argument_group("with --from")
    logs.add_argument(
        "--map", action="append", metavar="KEY=COLUMN", help="take a key from a table's column"
    )
    logs.add_argument("--limit", type=int, metavar="N", help="stop after N new cases")
    logs.add_argument(
        "--expect", action="store_true", help="a logged label or JSON reply becomes `expected`"
    )
    logs.add_argument(
        "--any-system", action="store_true", help="take requests with any system prompt"
    )
    parser.add_argument("--var", action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("--prompt", metavar="NAME", help="if there are several")
    flags.add_config(parser)
    checks = parser.add_argument_group("checks (each may be repeated)")
    for kind in _KINDS:
        checks.add_argument(
            f"--{kind.replace('_', '-')}", action="append", default=[], metavar="TEXT"
        )
    checks.add_argument(
        "--check", action="append", default=[], metavar="YAML", help="any other check"
    )
    parser.add_argument("--severity", type=str.lower, choices=SEVERITIES)
    parser.add_argument("--category", metavar="NAME")
    parser.add_argument("--tag", action="append", dest="tags", metavar="NAME")
    parser.add_argument("--rationale", metavar="TEXT")
    parser.add_argument(
        "--known-failure", metavar="WHY", help="commit it before the prompt is mended"
    )


def run(arguments: Namespace) -> int:
    _require_fitting_flags(arguments)
    repository = flags.repository_here()
    snapshot = WorkTree(repository)
    config = config_path(snapshot, arguments.config)
    project = load_project(snapshot, config)
    project.require_prompts()
    if arguments.logs:
        labels, checks = _labels(arguments), _checks(arguments)
        is_chosen = arguments.prompt or arguments.map  # a log says whose its requests are
        prompt = is_chosen and _chosen_prompt(project.suite, arguments.prompt).name
        row = extension_table.ADD_MAPPED if arguments.map else extension_table.ADD_FROM
        name, paths = extension_table.load(row)(
            arguments, repository.root, project.suite, prompt, labels, checks
        )
        saved, cases = "The cases are saved. Correct them there.", f"{name}-*"
    else:
        paths = [_add_one(arguments, repository.root, project.suite)]
        saved, cases = "The case is saved. Correct it there.", arguments.id
    if not paths:
        return 0

    findings = load_project(WorkTree(repository), config).findings()
    own = [each for each in findings if each.file in paths or arguments.id in each.cases]
    page = terminal_page()
    show_findings(page, own)
    sys.stdout.write(str(page))
    if any(each.level == "error" for each in own):
        say(saved)
        return 1
    words = shell.flag("--case", cases)
    if arguments.config:
        words += shell.flag("--config", arguments.config)
    if project.suite.runs_code:
        words.append("--allow-code")
    command = shell.join("promptreg", "check", *words)
    say(f"Run {'them' if arguments.logs else 'it'} with `{command}`.")
    return 0


def _require_fitting_flags(arguments: Namespace) -> None:
    if arguments.id is None and not arguments.logs:
        raise UsageError("Give the new case's ID, or a log of requests with --from.")
    if arguments.id is not None and not re.fullmatch(r"\w[\w.-]{0,99}", arguments.id):
        raise UsageError("An id is also a file's name here: use letters, digits, `-`, `_` and `.`.")
    if arguments.map and (not arguments.logs or arguments.expect or arguments.any_system):
        raise UsageError("--map goes with --from TABLE, and not with --expect or --any-system.")
    if arguments.logs and arguments.var:
        raise UsageError("With --from, the variables come from the file. Leave out --var.")
    is_limited = arguments.limit is not None
    if not arguments.logs and (is_limited or arguments.expect or arguments.any_system):
        raise UsageError("--limit, --expect and --any-system go with --from.")
    if is_limited and arguments.limit < 1:
        raise UsageError("--limit must be 1 or more.")


def _add_one(arguments: Namespace, root: Path, suite: Suite) -> str:
    prompt = _chosen_prompt(suite, arguments.prompt)
    if taken := next((case for case in prompt.cases if case.id == arguments.id), None):
        raise UsageError(f"The id `{taken.id}` is already used at {taken.place}.")
    checks = _checks(arguments)
    if not checks and not prompt.versions[-1].schema:
        raise UsageError(
            "Say what the reply must hold, with --contains, --not-contains or the like."
        )
    case = {
        "id": arguments.id,
        **_labels(arguments),
        **_inputs(arguments, prompt),
        "checks": checks,
    }
    path = scaffold.further_case_path(suite, prompt.name, arguments.id)
    scaffold.create(root, {path: to_yaml(case)})
    return path


def _labels(arguments: Namespace) -> Json:
    return {name: vars(arguments)[name] for name in _LABELS if vars(arguments)[name]}


def _chosen_prompt(suite: Suite, name: str | None) -> Prompt:
    name = name or (next(iter(suite.prompts)) if len(suite.prompts) == 1 else DEFAULT_PROMPT)
    if name not in suite.prompts:
        raise UsageError(f"Choose a prompt with --prompt: {some(list(suite.prompts), 10)}.")
    return suite.prompts[name]


def _checks(arguments: Namespace) -> list[Json]:
    checks = [
        {kind: text if kind == "regex" else escape(text)}
        for kind in _KINDS
        for text in vars(arguments)[kind]
    ]
    for written in arguments.check:
        try:
            value, place = read_yaml("--check", written)
            checks.append(to_data(value, place))
        except (Invalid, UnicodeError) as error:
            raise UsageError(f"--check: {error}. Write one like 'length: {{max: 200}}'.") from None
        for slip in slips(place.source, ("checks",)):
            raise UsageError(f"--check: {slip.message}. {slip.remedy}")
    return checks


def _inputs(arguments: Namespace, prompt: Prompt) -> Json:
    if any("=" not in pair for pair in arguments.var):
        raise UsageError("Write a variable as --var NAME=VALUE.")
    variables = dict(pair.split("=", 1) for pair in arguments.var)
    version = prompt.versions[-1]
    # Only its code knows an application's variables, and most take `input`.
    needed = {"input"} if version.runs_code and not variables else version.variables
    lacking = needed - variables.keys()
    text = arguments.input
    if text is None and (arguments.file or (lacking and not sys.stdin.isatty())):
        text = _read_input(arguments.file)
    if text is not None:
        # Where the template has one name left to fill, the input is meant for it.
        variables[next(iter(lacking)) if len(lacking) == 1 else "input"] = text
    elif lacking and not variables:
        raise UsageError("Give the input with --input, --file or --var, or on standard input.")
    return variables if variables.keys() == {"input"} else {"vars": variables}


def _read_input(file: str | None) -> str:
    name = file if file not in (None, "-") else "Standard input"
    try:
        with Path(file).open("rb") if file and file != "-" else sys.stdin.buffer as stream:
            content = stream.read(limits.FILE_BYTES + 1)
        if len(content) > limits.FILE_BYTES or not content.strip():
            raise UsageError(f"{name} is empty or over 16 MiB. Give the input with --input.")
        return content.decode("utf-8-sig").replace("\r\n", "\n").removesuffix("\n")
    except OSError as error:
        raise UsageError(f"Cannot read {name}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{name} is not UTF-8. Save it as UTF-8.") from None
