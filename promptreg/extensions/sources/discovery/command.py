"""`promptreg discover`: lists what looks like a prompt in the repository."""

import sys
from argparse import ArgumentParser, Namespace
from typing import Any

from promptreg.cli import flags
from promptreg.cli.output import terminal_page
from promptreg.extensions.sources.discovery.finding import discover
from promptreg.extensions.sources.guarding.listing import Guard, described
from promptreg.gate.project.project import config_path, load_project
from promptreg.report.json.report import inert_json, plain
from promptreg.snapshot import states
from promptreg.wording import plural, shorten

_MARKS = {True: ", guarded", False: ", NOT GUARDED", None: ", not known to be guarded"}
_KINDS = {
    "tool": "a tool's description",
    "field": "a field's description",
    "inline": "written straight into a call",
}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--format", choices=("text", "json"), default="text")
    flags.add_config(parser)
    flags.add_allow_code(parser)


def run(arguments: Namespace) -> int:
    repository = flags.repository_here()
    work_tree, tracked = states.WorkTree(repository), set(states.index(repository).paths)
    project = load_project(work_tree, config_path(work_tree, arguments.config))
    guard = Guard(project, flags.options_from(arguments).limits)
    found = discover(work_tree, (path for path in work_tree.paths if path in tracked))
    report = plain(found)
    for each, prompt in zip(report["prompts"], found.prompts, strict=True):
        each["guarded"] = guard.of_prompt(prompt)
    unnamed = list(described(work_tree, tracked, found))
    for each, left in zip(report["left_out"], found.left_out, strict=True):
        each["guarded"] = guard.of_left_out(left)
    report["texts"] = [
        {
            "kind": e.kind,
            "path": e.path,
            "line": e.lines[0],
            "text": e.text,
            "guarded": guard.of_text(e),
        }
        for e in unnamed
    ]
    if arguments.format == "json":
        sys.stdout.write(inert_json(report))
    else:
        _show(report, guard.doubt if project.suite.prompts else None)
    return 0


def _show(report: dict[str, Any], doubt: str | None) -> None:
    """Prints the list. Where there is no project yet, `doubt` is None and nothing is marked."""
    page, prompts, texts = terminal_page(), report["prompts"], report["texts"]

    def show(each: dict[str, Any], title: str, about: str) -> None:
        page.line(title, "bold")
        page.prose(about + _MARKS[each["guarded"]] * (doubt is not None), label="  ")
        page.prose(shorten(" ".join(each["text"].split()), page.width - 2), "dim", label="  ")

    for each in prompts:
        about = f"{each['role']} message, line {each['line']}"
        if each["variables"]:
            about += f", fills in {', '.join(each['variables'])}"
        if each["template"] != "none":
            about += f" (`template: {each['template']}`)"
        show(each, each["ref"], about)
    for each in texts:
        show(each, f"{each['path']}:{each['line']}", _KINDS[each["kind"]])
    page.gap()
    listed = {(each["path"], each["line"]) for each in texts}
    left_out = [each for each in report["left_out"] if (each["path"], each["line"]) not in listed]
    for each in left_out:
        why = f"{each['path']}:{each['line']}: {each['why']}"
        why += _MARKS[each["guarded"]] * (doubt is not None)
        page.prose(why, label="left out: ", label_colour="yellow")
    page.gap()
    others = f" and {plural(len(texts), 'other text')}" if texts else ""
    found = f"Found {plural(len(prompts), 'prompt')}{others}."
    if not (prompts or texts):
        page.prose("No prompt was found in the files that git tracks.")
    elif doubt is None:
        page.prose(f"{found} Start with `promptreg init`.")
    else:
        count = sum(each["guarded"] is False for each in (*prompts, *texts, *left_out))
        page.prose(f"{found} {doubt or plural(count, 'is', 'are') + ' not guarded.'}")
    sys.stdout.write(str(page))
