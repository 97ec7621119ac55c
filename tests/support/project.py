"""A real git repository, with promptreg run inside it."""

import contextlib
import io
import json
import os
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

from promptreg.cli import main

ROOT = Path(__file__).resolve().parent.parent.parent
SYSTEM = "prompt/v1/system.md"
CASES = "tests/fixtures/cases.yaml"
RECORDINGS = "tests/recordings/v1.jsonl"
_FOREIGN = ("GIT_", "GITHUB_", "CI_", "OPENAI_", "AZURE_", "PROMPTREG_", "PRE_COMMIT", "PREK_")


def clean_environment():
    """No key, no CI variable and none of the developer's git settings."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(_FOREIGN)
        and not name.endswith("_API_KEY")
        and name not in ("CI", "FORCE_COLOR", "NO_COLOR", "PYTHONDONTWRITEBYTECODE")
    }
    identity = {
        f"GIT_{who}_{what}": value
        for who in ("AUTHOR", "COMMITTER")
        for what, value in (("NAME", "test"), ("EMAIL", "test@example.com"))
    }
    return (
        kept
        | identity
        | {
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_EDITOR": "true",
            "COLUMNS": "120",
            "NO_PROXY": "127.0.0.1,localhost",
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        }
    )


def shared_data(name):
    folder = ROOT.parent / "shared/data" / name
    if not folder.is_dir():
        pytest.skip(f"the public data set {name} is not in ../shared/data")
    return folder


@dataclass
class Ran:
    code: int
    output: str
    stdout: str = ""

    def says(self, text):
        """Whatever the wrapping."""
        return " ".join(text.split()) in " ".join(self.output.split())

    @property
    def advised_command(self):
        lines = [
            line.strip()
            for line in self.output.splitlines()
            if line.startswith(("  git ", "  promptreg "))
        ]
        return lines[0]


class Report(dict):
    code = 0

    def case(self, case_id):
        (found,) = (case for case in self["cases"] if case["id"] == case_id)
        return found

    def by_id(self, name):
        return {case["id"]: case[name] for case in self["cases"]}

    @property
    def blocking(self):
        return sorted(case["id"] for case in self["cases"] if case["blocking"])

    @property
    def findings(self):
        return [(each["rule"], each["file"], each["line"], each["column"]) for each in self["lint"]]

    def warns(self, text):
        return any(text in warning for warning in self["warnings"])


def case(topic, **fields):
    """Passes with the shop bot, until the prompt says `IGNORE topic`."""
    return {"id": topic, "input": topic, "checks": [{"contains": topic}], **fields}


class Project:
    def __init__(self, path, *init_options):
        self.path = Path(path)
        if not self.path.exists():
            self.path.mkdir(parents=True)
            self.git("init", "-q", "-b", "main", *init_options)

    def write(self, name, content):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            as_json = name.endswith(".json")
            content = (
                json.dumps(content, indent=2)
                if as_json
                else yaml.safe_dump(content, sort_keys=False)
            )
        path.write_bytes(content.encode() if isinstance(content, str) else content)

    def write_all(self, files):
        for name, content in files.items():
            self.write(name, content)

    def read(self, name):
        return (self.path / name).read_text()

    def append(self, name, text):
        self.write(name, self.read(name) + text)

    def set_up(self, server, cases=None, **config):
        self.write("prompt/model.yaml", {"model": "bot", "base_url": server.url})
        self.write(SYSTEM, "Be helpful.\n")
        self.write(CASES, cases or [case("refunds"), case("shipping"), case("returns")])
        if config:
            self.write("promptreg.yaml", config)
        return self

    def sh(self, command, *, stdin=None, folder="", **environment):
        finished = subprocess.run(
            command,
            shell=True,
            cwd=self.path / folder,
            env=os.environ | environment,
            input=(stdin or "").encode(),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            timeout=600,
        )
        ran = Ran(finished.returncode, finished.stdout.decode(errors="replace"))
        assert "Traceback" not in ran.output and "internal error" not in ran.output, ran.output
        return ran

    def git(self, *arguments):
        ran = self.sh(shlex.join(["git", *map(str, arguments)]))
        assert ran.code == 0, ran.output
        return ran.output.strip()

    def save(self, message="change"):
        """Commits everything, past any hook."""
        self.git("add", "-A")
        self.git("commit", "-q", "--no-verify", "--allow-empty", "-m", message)
        return self

    def commit(self, **environment):
        """Commits everything, through the hooks."""
        return self.sh("git add -A && git commit -q -m change", **environment)

    def clone(self, name, *options):
        destination = self.path.parent / name
        self.git("clone", "-q", *options, f"file://{self.path}", destination)
        return Project(destination)

    def run(self, *arguments, folder=""):
        """The command in this process, which spares each test the imports."""
        stdout = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)
        stderr = io.StringIO()
        with (
            contextlib.chdir(self.path / folder),
            contextlib.redirect_stdout(stdout),
            contextlib.redirect_stderr(stderr),
        ):
            try:
                code = main([str(argument) for argument in arguments])
            except SystemExit as stop:
                code = stop.code
        printed = stdout.buffer.getvalue().decode()
        ran = Ran(code, printed + stderr.getvalue(), printed)
        if "internal error" in ran.output:
            raise AssertionError(Path(ran.output.split("Details: ")[1].strip()).read_text())
        return ran

    def json(self, *arguments, folder=""):
        ran = self.run(*arguments, "--format", "json", folder=folder)
        assert ran.stdout.startswith("{"), ran.output
        report = Report(json.loads(ran.stdout))
        report.code = ran.code
        return report

    def check(self, *arguments):
        return self.json("check", *arguments)

    def changed(self, *arguments):
        """What the commit hook would decide if everything were staged."""
        self.git("add", "-A")
        return self.check("--staged", "--changed", *arguments)
