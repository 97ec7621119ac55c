"""`promptreg discover`: lists what looks like a prompt in the repository."""

import sys
from argparse import ArgumentParser, Namespace

from promptreg.cli import flags
from promptreg.cli.output import terminal_page
from promptreg.extensions.sources.discovery.finding import Discovery, discover
from promptreg.report.json.report import inert_json, plain
from promptreg.snapshot import states
from promptreg.wording import plural, shorten


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--format", choices=("text", "json"), default="text")


def run(arguments: Namespace) -> int:
    repository = flags.repository_here()
    work_tree, tracked = states.WorkTree(repository), set(states.index(repository).paths)
    found = discover(work_tree, (path for path in work_tree.paths if path in tracked))
    if arguments.format == "json":
        sys.stdout.write(inert_json(plain(found)))
    else:
        _show(found)
    return 0


def _show(found: Discovery) -> None:
    page = terminal_page()
    for each in found.prompts:
        variables = f", with {', '.join(each.variables)}" if each.variables else ""
        page.line(each.ref, "bold")
        page.prose(
            f"{each.role}, line {each.line}, template {each.template}{variables}", label="  "
        )
        page.prose(shorten(" ".join(each.text.split()), page.width - 2), "dim", label="  ")
    page.gap()
    for left in found.left_out:
        page.prose(
            f"{left.path}:{left.line}: {left.why}", label="left out: ", label_colour="yellow"
        )
    page.gap()
    if found.prompts:
        page.prose(f"Found {plural(len(found.prompts), 'prompt')}. `promptreg init` guards them.")
    else:
        page.prose("No prompt was found in the files that git tracks.")
    sys.stdout.write(str(page))
