"""`promptreg init`: creates whichever of a prompt, cases and configuration a project lacks."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from promptreg import shell
from promptreg.cli import flags
from promptreg.cli.output import say, terminal_page
from promptreg.cli.setup import agents, runner_entry, scaffold, starter_files
from promptreg.cli.setup.own_folders import own_fixtures, with_folders
from promptreg.errors import UsageError
from promptreg.extensions.sources.discovery.proposal import Proposal, propose
from promptreg.gate.project.project import load_project
from promptreg.parsing.reader import join
from promptreg.parsing.yaml_writer import to_yaml
from promptreg.replies.providers import DEFAULT_MODEL, PROVIDERS
from promptreg.replies.settings import Settings
from promptreg.report.text import show_findings
from promptreg.snapshot.states import WorkTree
from promptreg.suite.loading import Suite, find_config, load_prompts

_CONFIG = """\
stage_recordings: true    # the hook records the replies, and adds them to the commit

# These are the defaults. Remove a `#` to change one.
# active: used            # the versions that must pass: used, latest, all, or a list
# must_pass: [critical]   # the severities that block a commit
# max_score_drop: 0.1     # the share of other cases that a change may lose
# max_calls: 2000         # in one run
"""
_MOST_LEFT_OUT = 10


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--model", help=f"default: the application's, or else {DEFAULT_MODEL}")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--provider", choices=list(PROVIDERS), help="default: openai")
    where.add_argument("--base-url", metavar="URL", help="any OpenAI-compatible server")
    parser.add_argument("--pre-commit", action="store_true", help="set up the pre-commit framework")
    parser.add_argument("--agents", action="store_true", help="add rules for agents to AGENTS.md")
    running = parser.add_argument_group("to set up an application by running it")
    start = running.add_mutually_exclusive_group()
    start.add_argument("--call", metavar="MODULE:FUNCTION", help="a Python function or method")
    start.add_argument(
        "--run", dest="shell", metavar="COMMAND", help="a command that prints the reply"
    )
    start.add_argument("--serve", metavar="COMMAND", help="a command that listens on {{port}}")
    running.add_argument("--output", metavar="FILE", help="where the command writes its reply")
    running.add_argument("--path", help="where the server is asked, such as /chat")
    running.add_argument("--json", metavar="BODY", help="its request, if `init` cannot find it")
    running.add_argument("--input", metavar="TEXT", help="the first case's input")
    running.add_argument("--var", action="append", default=[], metavar="NAME=VALUE")
    flags.add_allow_code(parser)


def run(arguments: Namespace) -> int:
    repository = flags.repository_here()
    root, snapshot = repository.root, WorkTree(repository)
    path = find_config(snapshot, repository.start_folder)
    if not snapshot.exists(path):
        path = join(repository.start_folder, path)
    suite = load_prompts(snapshot, path)
    folders = {} if snapshot.exists(path) else own_fixtures(suite)
    suite = with_folders(suite, folders)
    config_text = f"{to_yaml(folders)}\n{_CONFIG}" if folders else _CONFIG
    if is_run := _is_to_be_run(arguments):
        from promptreg.extensions.apps.setup.command import set_up

        set_up(arguments, snapshot, suite, path, config_text)
        snapshot = WorkTree(repository)
        suite = load_prompts(snapshot, path)
    named = {name: vars(arguments)[name] for name in ("model", "provider", "base_url")}
    chosen = {name: value for name, value in named.items() if value}
    settings = {"model": DEFAULT_MODEL} | chosen
    proposal = Proposal() if suite.prompts else propose(snapshot, suite.config.folder, chosen)
    if proposal.start and not proposal.sources:
        _tell(proposal, arguments)
        first = join(suite.config.prompts, "v1/system.md")
        say(f"Or keep a prompt in {first}, and run `promptreg init` again.")
        return 0
    is_elsewhere = arguments.provider not in (None, "openai")
    lacks_model = proposal.has_default_model or not proposal.sources
    if is_elsewhere and lacks_model and not arguments.model:
        raise UsageError("Name the model too, with --model.")
    if proposal.sources:
        sources = to_yaml({"sources": proposal.sources})
        if snapshot.exists(path):
            say(f"Add this to {path}, and run `promptreg init` again:", "", *sources.splitlines())
            say(*(f"# {each}" for each in _cautions(proposal)))
            return 0
        files = {path: f"{sources}\n{config_text}"}
    else:
        files = {path: config_text, **starter_files.missing_prompt_files(suite, settings)}
    runner_file = runner_entry.existing_file(root)
    if arguments.pre_commit and not runner_file:
        files[runner_entry.YAML_FILE] = runner_entry.new_file(suite)
    files = {name: text for name, text in files.items() if not (root / name).exists()}
    if arguments.model and join(suite.config.prompts, "model.yaml") not in files:
        _require_same_model(suite, Settings(settings, {}))
    scaffold.create(root, files)
    # Only now is it known which variables each prompt has.
    suite = load_prompts(WorkTree(repository), path)
    first_cases = dict(starter_files.first_cases(suite))
    scaffold.create(root, first_cases)
    if first_cases:
        say("A first case checks next to nothing: a wrong reply passes until you add checks.")
    _tell(proposal, arguments)
    scaffold.merge_recordings_by_union(root, suite.config)
    scaffold.ignore_env_file(repository, suite.config)
    if arguments.pre_commit:
        runner_entry.install_own_push(repository, suite)
    if arguments.agents:
        agents.add_section(repository, suite.config)
    findings = load_project(WorkTree(repository), path).findings()
    if errors := [finding for finding in findings if finding.level == "error"]:
        page = terminal_page()
        show_findings(page, errors)
        print(f"\n{page}\nCorrect the above by hand, since `init` changes no file that exists.")
    elif not (is_run or files or first_cases or arguments.agents or arguments.pre_commit):
        say("Nothing is missing.")
    say("", "Next:", *_next_steps(arguments, suite, runner_file))
    return 0


def _is_to_be_run(arguments: Namespace) -> bool:
    is_run = (arguments.call, arguments.shell, arguments.serve) != (None, None, None)
    if (arguments.path or arguments.json) and arguments.serve is None:
        raise UsageError("--path and --json go with --serve.")
    if arguments.output and not arguments.shell:
        raise UsageError("--output goes with --run.")
    if (arguments.input or arguments.var) and not is_run:
        raise UsageError("--input and --var go with --call, --run or --serve.")
    return is_run


def _require_same_model(suite: Suite, wanted: Settings) -> None:
    for version in suite.prompt_versions:
        found = version.settings
        same = (found.model, found.endpoint) == (wanted.model, wanted.endpoint.rstrip("/"))
        if version.active and found.model and not same:
            raise UsageError(
                f"{found.places['model'].file} already names {found.model} at {found.endpoint}, "
                "and `init` changes no file. Edit it by hand."
            )


def _cautions(proposal: Proposal) -> Iterator[str]:
    if proposal.has_default_model:
        yield f"Where no model was found, it is {DEFAULT_MODEL}. Name yours under `settings`."
    if proposal.overrides_model:
        yield "With --model, the application's own model is not followed."


def _tell(proposal: Proposal, arguments: Namespace) -> None:
    page = terminal_page()
    for name, source in proposal.sources.items():
        given = (value for key, value in source.items() if key != "settings")
        read = (each if isinstance(each, str) else each["from"] for each in given)
        page.prose(f"`{name}` is read from {' and '.join(read)}.")
    for caution in _cautions(proposal):
        page.prose(caution)
    for ref, why in list(proposal.left_out.items())[:_MOST_LEFT_OUT]:
        page.prose(f"{ref}: {why}", label="left out: ", label_colour="yellow")
    if len(proposal.left_out) > _MOST_LEFT_OUT:
        page.prose(f"And {len(proposal.left_out) - _MOST_LEFT_OUT} more; see `promptreg discover`.")
    if proposal.sources:
        page.prose("Compare `promptreg show first-case` with what your application sends.")
    print(page, end="")
    if proposal.start:
        address = ["--base-url", arguments.base_url] if arguments.base_url else []
        words = (*proposal.start, "--input", "A real question", *address, "--allow-code")
        done = "To guard the rest" if proposal.sources else "Nothing was written. To guard it all"
        advice = f"{done}, let promptreg run the application. It seems to start like this:"
        say("", advice, f"  {shell.join('promptreg', 'init', *words)}")


def _next_steps(arguments: Namespace, suite: Suite, runner_file: str | None) -> Iterator[str]:
    endpoint = arguments.base_url or arguments.provider or "openai"
    endpoint = next(
        (each.settings.endpoint for each in suite.prompt_versions if each.settings.model), endpoint
    )
    if any(suite.prompt_versions) and endpoint in PROVIDERS and PROVIDERS[endpoint].key_variable:
        yield f"  export {PROVIDERS[endpoint].key_variable}=..."
    flag = " --allow-code" if suite.runs_code else ""
    yield f"  promptreg check{flag}      # runs the cases"
    yield f"  promptreg record{flag}     # stores the replies, so that CI needs no key"
    if arguments.pre_commit and runner_file:
        yield from runner_entry.to_add(suite, runner_file)
    elif arguments.pre_commit:
        yield "  pre-commit install   # guards every commit"
    elif runner_file:
        yield f"  promptreg init --pre-commit   # gives the entry for {runner_file}"
    else:
        yield f"  promptreg install{flag}    # guards every commit"
        yield "If you use the pre-commit framework, run `promptreg init --pre-commit` instead."
