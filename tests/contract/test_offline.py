"""An offline run loads no slow module and starts no thread. The hook's speed rests on that."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec

import pytest

from tests.support.project import SYSTEM

SLOW_MODULES = {"openai", "httpx2", "asyncio", "jinja2", "git"}
NOT_FOR_A_PLAIN_REPLAY = [
    *("diskcache", "dotenv", "jsonschema", "markdown_it", "regex", "tree_sitter"),
    *(f"promptreg.extensions.{name}" for name in ("importers", "apps.host", "diagnosis.blame")),
    *(f"promptreg.report.{name}" for name in ("html", "junit", "markdown", "differences")),
    *(f"promptreg.gate.weakening.{name}" for name in ("cases", "find")),
    "promptreg.extensions.sources.declared",
    "promptreg.replies.live.client",
    "promptreg.suite.case_table",
    *("decimal", "fractions", "tempfile"),
]
FOR_A_SCHEMA = {"jsonschema", "decimal", "fractions", "tempfile"}
WATCHED = """
import atexit, json, runpy, sys, threading

threads, start = [], threading.Thread.start
threading.Thread.start = lambda thread: threads.append(thread) or start(thread)
programs = []
sys.addaudithook(lambda event, details: event == "subprocess.Popen" and programs.append(details[0]))
seen = lambda: {"modules": [*sys.modules], "threads": len(threads), "programs": programs}
atexit.register(lambda: print(json.dumps(seen())))
runpy.run_module(sys.argv.pop(1), run_name="__main__")
"""


def watch(project, line):
    command = [sys.executable, "-c", WATCHED, *line.split()]
    finished = subprocess.run(command, cwd=project.path, capture_output=True, text=True, timeout=60)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return json.loads(finished.stdout.splitlines()[-1])


@pytest.mark.parametrize("store", ["check", "record"], ids=["cache", "recordings"])
@pytest.mark.parametrize("line", ["check --offline", "hook --offline --staged --format json"])
def test_an_offline_run_stays_light(shop, store, line):
    shop.run(store)
    shop.save().write(SYSTEM, "Be brief.\n")
    shop.run(store)
    shop.git("add", "-A")
    seen = watch(shop, f"promptreg {line}")
    assert SLOW_MODULES.intersection(seen["modules"]) == set()
    assert seen["threads"] == 0


@pytest.mark.parametrize("has_schema", [False, True])
def test_a_plain_replay_loads_no_feature_that_it_does_not_use(shop, server, has_schema):
    server.answer = lambda call: json.dumps({"answer": call.user})
    if has_schema:
        shop.write("prompt/v1/schema.json", {"type": "object", "required": ["answer"]})
    shop.run("record")
    seen = watch(shop.save().clone("fresh"), "promptreg check --offline")
    unused = {*NOT_FOR_A_PLAIN_REPLAY} - (FOR_A_SCHEMA if has_schema else set())
    assert unused.intersection(seen["modules"]) == set()
    assert all(map(find_spec, NOT_FOR_A_PLAIN_REPLAY))  # or a rename would empty the list
    assert seen["programs"] == ["git"] * 4


def test_no_commit_that_the_recordings_answer_imports_gitpython(shop):
    shop.run("record")
    shop.save().write("README.md", "Unrelated.\n")
    shop.git("add", "-A")
    os.environ.update(GIT_INDEX_FILE=".git/index", GIT_EXEC_PATH=shop.git("--exec-path"))
    first, second = (set(watch(shop, "promptreg hook")["modules"]) for _ in range(2))
    assert "promptreg.gate.check" in first and "git" not in first
    early_exit = ("", ".cli", ".snapshot", ".snapshot.early_exit", ".version")
    ours = {name for name in second if name.startswith(("promptreg", "git"))}
    assert ours == {f"promptreg{name}" for name in early_exit}

    shop.write(SYSTEM, "Be brief.\n")
    shop.run("record")
    shop.git("add", "-A")
    assert "git" not in watch(shop, "promptreg hook --offline")["modules"]
    assert "git" in watch(shop, "promptreg install")["modules"]


def test_the_watcher_sees_imports_and_threads(project):
    project.write("heavy.py", "import asyncio\nasyncio.run(asyncio.to_thread(int))\n")
    seen = watch(project, "heavy")
    assert "asyncio" in seen["modules"]
    assert seen["threads"] > 0
