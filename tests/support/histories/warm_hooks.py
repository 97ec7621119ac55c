"""git starts the installed hook scripts, and this process stands in for their interpreter.

That spares each hook the imports, and lets each run twice: with and without the early exit.
"""

import io
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

from tests.support.project import Ran

_INTERPRETER = """#!/bin/sh
cd "$(dirname "$0")" && shift 3 && env -0 >environment && cat >input || exit
printf '%s\\0' "$@" >arguments && echo now >asked
read -r code <answered
cat output
exit "$code"
"""


class WarmHooks:
    def __init__(self, folder):
        self.folder = folder
        # For each hook that had a note: how it ran with it, and how without.
        self.twice = []
        self.passed = 0
        folder.mkdir(parents=True)
        (folder / "python").write_text(_INTERPRETER)
        (folder / "python").chmod(0o755)
        os.mkfifo(folder / "asked")
        os.mkfifo(folder / "answered")

    def install(self, project):
        with mock.patch.object(sys, "executable", str(self.folder / "python")):
            assert project.run("install").code == 0

    def sh(self, project, command, **environment):
        with open(self.folder / "asked", "r+b", buffering=0) as asked, ThreadPoolExecutor() as pool:
            running = pool.submit(project.sh, command, **environment)
            running.add_done_callback(lambda _: asked.write(b"\n"))
            while asked.readline().strip():
                arguments = (self.folder / "arguments").read_text().split("\0")[:-1]
                ran = Ran(3, "")
                try:
                    ran = self._hook(project, arguments)
                    self.passed += ran.code == 0
                finally:  # or git would wait for ever
                    (self.folder / "output").write_text(ran.output)
                    (self.folder / "answered").write_text(f"{ran.code}\n")
            return running.result()

    def _run(self, project, arguments):
        given = io.TextIOWrapper(io.BytesIO((self.folder / "input").read_bytes()))
        with mock.patch.object(sys, "stdin", given):
            return project.run(*arguments)

    def _hook(self, project, arguments):
        entries = os.fsdecode((self.folder / "environment").read_bytes()).split("\0")[:-1]
        with mock.patch.dict(os.environ, (each.split("=", 1) for each in entries), clear=True):
            saved = {path: path.read_bytes() for path in _notes(project)}
            if not saved:
                return self._run(project, arguments)
            for path in saved:
                path.unlink()
            without = self._run(project, arguments)
            for path in _notes(project):
                path.unlink()
            for path, content in saved.items():
                path.write_bytes(content)
            ran = self._run(project, arguments)
        self.twice.append((ran, without))
        return ran


def _notes(project):
    return list(project.path.glob(".git/promptreg-watch-*"))
