"""No fault may end green unchecked, in a traceback or in a hang."""

import os
import pickle
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from tests.support.project import CASES, RECORDINGS, SYSTEM, Project, case
from tests.support.server import shop_bot

CACHE = ".git/promptreg/cache.db"
USER = "prompt/v1/user.md"
JINJA = {"prompt/v1/model.yaml": "template: jinja"}


def many(count):
    return [case(f"t{number}") for number in range(count)]


def start(project, *arguments):
    command = [sys.executable, "-m", "promptreg", *arguments]
    return subprocess.Popen(
        command,
        cwd=project.path,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


@pytest.mark.parametrize(("sent", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_an_interrupted_run_keeps_what_it_received(project, server, sent, code):
    stalled = threading.Event()

    def stall_on_the_fifth(call):
        if len(server.calls) < 5:
            return shop_bot(call)
        stalled.set()
        return lambda handler: server.stopping.wait(60)

    server.answer = stall_on_the_fifth
    process = start(project.set_up(server, many(10), concurrency=1), "record")
    assert stalled.wait(60)
    process.send_signal(sent)
    assert "Traceback" not in process.communicate(timeout=30)[0]
    assert process.returncode == code
    assert not (project.path / RECORDINGS).exists()
    server.answer = shop_bot
    assert project.json("record")["summary"]["calls"] == 6


@pytest.mark.parametrize("sent", ["SIGINT", "SIGKILL"])
def test_a_run_killed_while_writing_leaves_the_old_recordings(shop, sent):
    shop.run("record")
    before = shop.read(RECORDINGS)
    shop.save().write(SYSTEM, "New.")
    program = (
        "import os, signal; from promptreg.cli import main; "
        "signal.signal(signal.SIGINT, signal.default_int_handler); "
        f"os.fsync = lambda _: signal.raise_signal(signal.{sent}); raise "
        f"SystemExit(main(['record']))"
    )
    assert shop.sh(f'python -c "{program}"').code
    assert shop.read(RECORDINGS) == before
    assert shop.json("record")["summary"]["calls"] == 0
    assert os.listdir(shop.path / "tests/recordings") == ["v1.jsonl"]
    assert shop.read(RECORDINGS) != before


def test_four_runs_at_once_share_a_cache(project, server):
    project.set_up(server, many(40))
    for process in [start(project, "record") for _ in range(4)]:
        output = process.communicate(timeout=120)[0]
        assert process.returncode == 0, output
        assert "warning" not in output, output
    assert project.save().clone("ci").check("--offline").code == 0
    assert project.run("cache").says("40 replies")


@pytest.mark.parametrize("kept", [0, 4200])
def test_a_damaged_cache_is_set_aside(shop, kept):
    shop.check()
    content = (shop.path / CACHE).read_bytes()
    shop.write(CACHE, content[:kept] + b"\xab" * (len(content) - kept))
    report = shop.check()
    assert report.code == 0
    assert report.warns("set aside")
    assert report["summary"]["calls"] == 3
    assert shop.check("--offline").code == 0


def test_a_cache_that_cannot_be_made_only_warns(shop):
    os.environ["PROMPTREG_CACHE_DIR"] = str(shop.path / SYSTEM / "cache")
    report = shop.check()
    assert report.code == 0
    assert report.warns("cannot be used")


def test_a_read_only_cache_only_warns(shop):
    shop.check()
    # Permissions do not bind root, but SQLite never writes to a file of a later write version.
    content = bytearray((shop.path / CACHE).read_bytes())
    content[18] = 3
    shop.write_all({CACHE: bytes(content), SYSTEM: "IGNORE refunds"})
    report = shop.check()
    assert report.blocking == ["refunds"]
    assert report.warns("readonly")


def test_a_full_disk_only_warns(project, server):
    server.answer = lambda call: call.user * 100_000
    ran = project.set_up(server, many(6)).sh("trap '' XFSZ; ulimit -f 600; promptreg check")
    assert ran.code == 0, ran.output
    assert ran.says("cannot be used"), ran.output
    assert ran.says("score 6/6"), ran.output


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_a_pickled_entry_is_never_loaded(shop):
    shop.check()
    trap = pickle.dumps(Trap(shop.path / "sprung"))
    with closing(sqlite3.connect(shop.path / CACHE)) as database, database:
        database.execute("UPDATE Cache SET mode = 4, value = ?", (trap,))
        row = (trap, str(shop.path / SYSTEM))
        database.execute("INSERT INTO Cache (key, raw, mode, filename) VALUES (?, 0, 2, ?)", row)
    assert shop.check()["summary"]["calls"] == 3
    assert shop.run("cache", "prune").code == shop.run("cache", "clear").code == 0
    assert not (shop.path / "sprung").exists()
    assert (shop.path / SYSTEM).exists()


def test_recordings_that_are_cut_short_block_until_recorded(shop, server):
    shop.run("record")
    whole = shop.read(RECORDINGS)
    shop.write(RECORDINGS, whole[:-30])
    shop.run("cache", "clear")
    assert shop.check().findings == [("parse-error", RECORDINGS, 4, 1)]
    assert shop.json("record")["summary"]["calls"] == 1
    assert shop.read(RECORDINGS) == whole


def test_recordings_of_a_newer_format_are_refused_and_kept(shop, server):
    newer = '{"promptreg": "recordings", "format": 2}\n{"unknown": 1}\n'
    shop.write(RECORDINGS, newer)
    for command in ("check", "record"):
        ran = shop.run(command)
        assert ran.code
        assert ran.says("Upgrade promptreg")
    assert shop.read(RECORDINGS) == newer
    assert not server.calls


def test_recordings_are_never_written_outside_the_work_tree(shop):
    for folder in ("../elsewhere", ".git/hooks"):
        shop.write("promptreg.yaml", {"recordings": folder})
        assert shop.run("record").code == 3
        assert not (shop.path / folder / "v1.jsonl").exists()


@pytest.mark.parametrize(
    "oddity",
    [
        "git update-index --index-version 4",
        "git update-index --split-index",
        "git sparse-checkout set --sparse-index prompt",
        "git checkout -q --detach",
        "git config core.autocrlf true && rm -r prompt tests && git checkout -q .",
        'git -c protocol.file.allow=always submodule add -q "$PWD" vendor && git commit -qm sub',
        "shallow",
        "sha256",
    ],
)
def test_unusual_repositories(tmp_path, server, oddity):
    project = Project(
        tmp_path / "my pr\u00f6ject", *["--object-format=sha256"] * (oddity == "sha256")
    )
    project.set_up(server).write('tests/fixtures/gr\u00fc\u00dfe "und" mehr.yaml', case("odd"))
    project.save().save()
    if oddity == "shallow":
        project = project.clone("shallow", "--depth=1")
    elif oddity != "sha256":
        assert project.sh(oddity).code == 0
    project.run("install")
    assert project.check()["summary"]["passed"] == 4
    project.write("README.md", "x")
    assert project.commit().output == ""
    project.write(SYSTEM, "IGNORE odd")
    ran = project.commit()
    assert ran.code
    assert ran.says('REGRESSED odd critical tests/fixtures/gr\u00fc\u00dfe "und" mehr.yaml:1')


def test_prompts_in_a_submodule_are_named_as_such(project, server, tmp_path):
    inner = Project(tmp_path / "inner").set_up(server).save()
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", inner.path, "vendor")
    project.write("promptreg.yaml", {"prompts": "vendor/prompt"})
    assert project.run("check").says("is in the submodule vendor")
    assert project.json("check", folder="vendor")["summary"]["passed"] == 3


def test_outside_a_repository(tmp_path):
    os.environ["GIT_CEILING_DIRECTORIES"] = str(tmp_path.parent)
    ran = Project(tmp_path).run("check")
    assert ran.code == 2
    assert ran.says("git init")


def checking(check):
    return {CASES: [case("a", checks=[check])]}


def alias_bomb():
    levels = (f"  l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 10)}]\n" for n in range(1, 10))
    return "vars:\n  l0: &l0 x\n" + "".join(levels)


def reference_bomb():
    levels = {f"l{n}": {"allOf": [{"$ref": f"#/$defs/l{n + 1}"}] * 2} for n in range(60)}
    return {"$ref": "#/$defs/l0", "$defs": levels | {"l60": {}}}


SLOW, STUCK = "^(a|aa)+$", '"' + "a" * 60 + '!"'


def limit(*, files=dict, reply="", said):
    """`files` is a function, so that a huge file is built only when its test runs."""
    return files, reply, said


LIMITS = {
    "file": limit(files=lambda: {SYSTEM: "x" * (16 * 2**20 + 1)}, said="larger than 16 MiB"),
    "recordings": limit(
        files=lambda: {RECORDINGS: b"\n" * (256 * 2**20 + 1)}, said="larger than 256 MiB"
    ),
    "cases": limit(
        files=lambda: {"tests/fixtures/a.jsonl": '{"input": 1}\n' * 100_001},
        said="more than 100,000 cases",
    ),
    "yaml nesting": limit(files=lambda: {CASES: "input: " + "[" * 100_000}, said="100 levels"),
    "json nesting": limit(
        files=lambda: {"prompt/v1/schema.json": '{"not":' * 101 + "{}" + "}" * 101},
        said="100 levels",
    ),
    "json recursion": limit(
        files=lambda: {"tests/fixtures/a.json": "[" * 1_000_000}, said="100 levels"
    ),
    "aliases": limit(files=lambda: {CASES: alias_bomb()}, said="1,000,000 values"),
    "alias loop": limit(files=lambda: {CASES: "input: &a [*a]"}, said="names nothing"),
    "reply": limit(reply="x" * (8 * 2**20), said="over 8 MiB"),
    "reply nesting": limit(
        files=lambda: checking("json"), reply="[" * 101 + "]" * 101, said="100 levels"
    ),
    "regex": limit(files=lambda: checking({"not_regex": SLOW}), reply=STUCK[1:], said="over 1 s"),
    "regex size": limit(
        files=lambda: checking({"regex": "((a{1000}){1000}){1000}"}), said="repeats over"
    ),
    "path regex": limit(
        files=lambda: checking({"json": True, "at": "$[?match(@, '(a|aa)+')]"}),
        reply=f"[{STUCK}]",
        said="over 1 s",
    ),
    "schema pattern": limit(
        files=lambda: {
            "prompt/v1/schema.json": {
                "$schema": "http://json-schema.org/draft-07/schema#",
                "items": {"$ref": "#"},
                "pattern": SLOW,
            }
        },
        reply=f"[{STUCK}]",
        said="over 1 s",
    ),
    "schema keys": limit(
        files=lambda: checking(
            {"schema": {"unevaluatedProperties": False, "patternProperties": {SLOW: {}}}}
        ),
        reply=f"{{{STUCK}: 1}}",
        said="over 1 s",
    ),
    "schema references": limit(
        files=lambda: {"prompt/v1/schema.json": reference_bomb()}, reply="1", said="over 5 s"
    ),
    "schema loop": limit(
        files=lambda: {"prompt/v1/schema.json": {"$ref": "#"}}, reply="1", said="cannot be applied"
    ),
    "jinja size": limit(files=lambda: JINJA | {USER: "{{ input * 10**10 }}"}, said="too large"),
    "jinja loops": limit(
        files=lambda: (
            JINJA | {USER: "{{input}}" + "{% for a in range(9999) %}" * 3 + "{% endfor %}" * 3}
        ),
        said="steps",
    ),
}


@pytest.mark.parametrize("name", LIMITS)
def test_limits_are_refused_within_a_cap_on_memory_and_processor_time(project, server, name):
    files, server.answer, said = LIMITS[name]
    project.set_up(server, [case("a")]).write_all(files())
    ran = project.sh("ulimit -v 1500000 && ulimit -t 40 && promptreg check")
    (project.path / RECORDINGS).unlink(missing_ok=True)
    assert ran.code in (1, 3), ran.output[:2000]
    assert ran.says(said), ran.output[:2000]


def test_an_oversized_blob_does_not_spoil_the_next_read(shop):
    shop.write_all({SYSTEM: "x" * (16 * 2**20 + 1), CASES: "["})
    assert [each[0] for each in shop.changed().findings] == ["missing-file", "parse-error"]
