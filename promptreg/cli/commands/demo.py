"""Plays the shop example with real commits and the real hook."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path

from promptreg.cli.output import terminal_page
from promptreg.cli.shipped import shipped
from promptreg.errors import PromptregError
from promptreg.replies.stored.cache import Cache
from promptreg.replies.stored.recordings import Recordings

_EXAMPLE = "examples/shop"
_ADDRESS = "http://127.0.0.1:8089/v1"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--live",
        action="store_true",
        help=f"start with no stored reply, and ask the model at {_ADDRESS}",
    )
    parser.add_argument(
        "--keep", metavar="FOLDER", help="play in this new folder, and leave it there"
    )


class _Repository:
    def __init__(self, folder: Path, *, live: bool) -> None:
        self.folder = folder
        # The user's own git settings, hooks and CI variables must not reach the demo.
        foreign = ("GIT", "PRE_COMMIT", "PROMPTREG_", "CI_")
        self._environment = {k: v for k, v in os.environ.items() if not k.startswith(foreign)} | {
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_PAGER": "cat",
            "PROMPTREG_OFFLINE": "" if live else "1",
        }

    def run(self, command: str, *, expect: int = 0, quiet: bool = False) -> None:
        words = shlex.split(command)
        if words[0] == "promptreg":
            words[:1] = [sys.executable, "-P", "-m", "promptreg"]
        if not quiet:
            _tell(f"$ {command}", "dim")
        output = subprocess.DEVNULL if quiet else None
        finished = subprocess.run(
            words, cwd=self.folder, env=self._environment, stdout=output, stderr=subprocess.STDOUT
        )
        if finished.returncode != expect:
            raise PromptregError(f"`{command}` exited with {finished.returncode}, not {expect}.")

    def set_prompt(self, name: str) -> None:
        shutil.copyfile(shipped(f"{_EXAMPLE}/story/{name}"), self.folder / "prompt/v1/system.md")


def _tell(text: str, colour: str = "bold") -> None:
    page = terminal_page()
    page.prose(text, colour)
    print(f"\n{page}", end="", flush=True)


def _store_replies(folder: Path) -> str:
    """Puts the story's replies where calls would have left them. Returns the model's name."""
    lines = Recordings("", shipped(f"{_EXAMPLE}/story/replies.jsonl").read_bytes()).lines
    cache = Cache(folder / ".git/promptreg", _tell)
    for line in lines:
        cache.put(_ADDRESS, line.key, line.reply)
    cache.close()
    return lines[0].reply.model


def run(arguments: Namespace) -> int:
    with tempfile.TemporaryDirectory(prefix="promptreg-demo-") as temporary:
        folder = Path(arguments.keep or Path(temporary, "shop"))
        left_out = ["story", "README.md", *["recordings"] * arguments.live]
        shutil.copytree(shipped(_EXAMPLE), folder, ignore=shutil.ignore_patterns(*left_out))
        _play(_Repository(folder, live=arguments.live), live=arguments.live)
    return 0


def _play(repository: _Repository, *, live: bool) -> None:
    for command in ("init", "config user.name demo", "config user.email demo@example.com"):
        repository.run(f"git {command}", quiet=True)
    if live:
        _tell(f"A shop's support bot with three cases. Replies come live from {_ADDRESS}.")
        repository.run("promptreg record")
    else:
        model = _store_replies(repository.folder)
        _tell(
            f"A shop's support bot with three cases. Every reply was recorded from {model}, a "
            "small open model run with llama.cpp, and is replayed here with no key or network."
        )
    for command in ("git add .", "git commit -m 'Add the support bot'", "promptreg install"):
        repository.run(command, quiet=True)

    _tell("1. Tidy the prompt, and tell the bot to stay on topic.")
    repository.set_prompt("edit.md")
    repository.run("git diff --unified=0")
    repository.run("git commit -am 'Stay on topic'", expect=1)
    _tell("2. The score is the same, but a must-pass case broke. Which line did it?")
    repository.run("promptreg blame ref-003")
    _tell("3. Keep that line, and add two examples. The new replies go into the commit too.")
    repository.set_prompt("repair.md")
    repository.run("promptreg record")
    repository.run("git commit -am 'Stay on topic, with examples'")
    _tell("The repaired prompt is committed. In your own repository, start with `promptreg init`.")
