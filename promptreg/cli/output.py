"""Sends a report to standard output and to files, in the formats asked for."""

import os
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Mapping
from pathlib import Path
from pkgutil import resolve_name

from promptreg.disk import write_file
from promptreg.errors import PromptregError
from promptreg.gate.verdict.result import Report
from promptreg.report.escaping import inert, visible
from promptreg.report.terminal import Page

# A format's name, and the function that writes it, which is imported only when it is used.
Formats = Mapping[str, str]
GATE_FORMATS = {
    "text": "promptreg.report.text.show_result",
    "junit": "promptreg.report.junit.render",
    "markdown": "promptreg.report.markdown.summary.render",
    "github": "promptreg.report.github.render",
    "html": "promptreg.report.html.gate.render",
}
_BY_EXTENSION = {
    ".json": "json",
    ".xml": "junit",
    ".md": "markdown",
    ".html": "html",
    ".txt": "text",
}


def add_output(parser: ArgumentParser, formats: Formats) -> None:
    formats = {**formats, "json": "promptreg.report.json.report.render"}
    extensions = [extension for extension, name in _BY_EXTENSION.items() if name in formats]

    def report_path(text: str) -> str:
        if not _is_folder(text) and Path(text).suffix.lower() not in extensions:
            raise ArgumentTypeError(f"name a folder, or a file ending in {' '.join(extensions)}")
        return text

    group = parser.add_argument_group("output")
    group.add_argument("--format", choices=list(formats), default="text")
    group.add_argument(
        "--report",
        action="append",
        default=[],
        type=report_path,
        metavar="FILE",
        help=f"also write a file ({' '.join(extensions)}), or timestamped JSON into a folder",
    )
    group.add_argument("-v", "--verbose", action="store_true", help="show everything, in full")
    parser.set_defaults(formats=formats)


def _is_folder(path: str) -> bool:
    return path.endswith(("/", os.sep)) or os.path.isdir(path) or not Path(path).suffix


def terminal_page(*, verbose: bool = False) -> Page:
    import shutil

    environment = os.environ
    is_terminal = sys.stdout.isatty() and environment.get("TERM") != "dumb"
    colour = not environment.get("NO_COLOR") and (
        is_terminal or bool(environment.get("FORCE_COLOR"))
    )
    columns = shutil.get_terminal_size((80 if is_terminal else 100, 0)).columns
    return Page(min(max(columns, 40), 120), colour, verbose)


def say(*lines: str) -> None:
    page = terminal_page()
    for line in lines:
        page.line(line)
    sys.stdout.write(str(page))


def _render(report: Report, name: str, formats: Formats, page: Page) -> str:
    write = resolve_name(formats[name])
    if name != "text":
        return str(write(report))
    write(page, report)
    return str(page)


def emit(report: Report, arguments: Namespace, *, brief: bool = False) -> int:
    name, formats = arguments.format, arguments.formats
    if brief and not (arguments.verbose or report.exit_code or report.plan is not None):
        formats = {**formats, "text": "promptreg.report.brief.show_result"}
    text = _render(report, name, formats, terminal_page(verbose=arguments.verbose))
    if name == "text":
        if "github" in formats and os.environ.get("GITHUB_ACTIONS") == "true":
            text += _render(report, "github", formats, Page())
        sys.stdout.write(text)
    else:
        sys.stdout.buffer.write(text.encode())
    sys.stdout.flush()
    for destination in arguments.report:
        try:
            _write_file(report, destination, arguments)
        except OSError as error:
            failure = PromptregError(f"Cannot write {destination}: {error.strerror}.")
            failure.exit_code = report.exit_code or failure.exit_code
            raise failure from None
    return report.exit_code


def _write_file(report: Report, destination: str, arguments: Namespace) -> None:
    path = Path(destination)
    if _is_folder(destination):
        stamp = report.timestamp.removesuffix("+00:00").replace(":", "-") + "Z"
        names = (path / f"promptreg-{stamp}{f'-{n}' * (n > 1)}.json" for n in range(1, 10_000))
        path = next(name for name in names if not name.exists())
        print(inert(visible(f"promptreg: writing {path}")), file=sys.stderr)
    name = _BY_EXTENSION[path.suffix.lower()]
    text = _render(report, name, arguments.formats, Page(verbose=arguments.verbose))
    write_file(path, text.encode())
