"""Plays a page of the manual: it saves the files that the page shows, and runs its commands."""

import json
import re
from pathlib import Path
from typing import NamedTuple

from tests.support.project import ROOT
from tests.support.server import Response

LOCAL_MODEL = "http://127.0.0.1:8089/v1"
PAGES = (ROOT / "docs/tutorial.md", ROOT / "docs/existing-repository.md")
# What the local model answered, by request. `make record-manual` writes it.
REPLIES = Path(__file__).with_name("walkthrough_replies.json")
_BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.M | re.S)
_COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.M)
_FILE_NAME = re.compile(r"# (\S+\.\w+)\n")


class Step(NamedTuple):
    command: str
    code: int
    printed: str
    # What the page shows, and where it is in the page.
    shown: str
    span: tuple[int, int]


def play(page, project, server, **environment):
    """`server` stands in for the local model."""
    text, folder = page.read_text(), Path("..")
    for block in _BLOCK.finditer(text):
        if named := _FILE_NAME.match(block[2]):
            project.write(str(folder / named[1]), block[2].replace(LOCAL_MODEL, server.url))
        if block[1] != "console":
            continue
        for found in _COMMAND.finditer(text, *block.span(2)):
            command = found[1].replace(LOCAL_MODEL, server.url)
            if command.startswith("cd "):
                folder /= command.removeprefix("cd ")
                continue
            ran = project.sh(command, folder=folder, COLUMNS="100", **environment)
            printed = ran.output.replace(server.url, LOCAL_MODEL)
            yield Step(found[1], ran.code, printed, found[2], found.span(2))


def request_of(call):
    return json.dumps(call.body, sort_keys=True)


def assert_runs_as_shown(page, project, server, **environment):
    replies = json.loads(REPLIES.read_text())
    unknown = Response({"error": {"message": "not recorded: run `make record-manual`"}}, 404)
    server.answer = lambda call: (
        Response(replies[request_of(call)]) if request_of(call) in replies else unknown
    )
    steps = list(play(page, project, server, **environment))
    assert steps
    for step in steps:
        assert step.printed == step.shown, step.command
        assert step.code == step.command.endswith("# exits 1"), step.command
