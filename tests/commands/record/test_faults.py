"""Interrupted runs, runs at once, and recordings that cannot be used or written."""

import os
import signal
import subprocess
import sys
import threading

import pytest

from tests.support.cases import many
from tests.support.project import RECORDINGS, SYSTEM
from tests.support.server import shop_bot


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
    assert project.json("record")["summary"]["calls"] == 10 * 5 - 4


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
    assert project.run("cache").says("200 replies")


def test_recordings_that_are_cut_short_block_until_recorded(shop, server):
    shop.run("record")
    whole = shop.read(RECORDINGS)
    cut = whole[: whole.index("About shipping")]
    shop.write(RECORDINGS, cut)
    shop.run("cache", "clear")
    assert shop.check().findings == [("parse-error", RECORDINGS, cut.count("\n") + 1, 1)]
    assert shop.json("record")["summary"]["calls"] == 5
    assert {*shop.read(RECORDINGS).splitlines()} == {*whole.splitlines()}


def test_recordings_of_a_newer_format_are_refused_and_kept(shop, server):
    newer = '{"promptreg": "recordings", "format": 4}\n{"unknown": 1}\n'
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
