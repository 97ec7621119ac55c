"""A reply that was paid for is not dropped, and none is paid for that cannot be kept."""

import errno
import os

import pytest

from promptreg import limits
from promptreg.gate.recording.disk_space import DiskSpace
from tests.support.cases import many
from tests.support.project import RECORDINGS, SYSTEM, case
from tests.support.recordings import cases_in, replies_to
from tests.support.server import failure


def fresh(call):
    return f"Fresh {call.user}."


@pytest.mark.parametrize("command", ["git commit -m x", "promptreg record --staged"])
def test_an_unstaged_refresh_is_kept(locked, server, command):
    server.answer = fresh
    locked.run("record", "--refresh")
    locked.write("tests/fixtures/new.yaml", case("new"))
    locked.sh(f"git add tests/fixtures; {command}")
    assert replies_to(locked, "refunds") == ["Fresh refunds."]
    assert replies_to(locked, "new") == ["Fresh new."]


def test_replies_to_an_unstaged_prompt_are_kept(locked, server):
    server.answer = fresh
    locked.write(SYSTEM, "Unstaged.")
    locked.run("record")
    locked.write("tests/fixtures/new.yaml", case("new"))
    locked.sh("git add tests/fixtures; git commit -m x")
    assert sorted(replies_to(locked, "refunds")) == ["About refunds.", "Fresh refunds."]


def test_replies_to_an_abandoned_edit_are_not_committed(locked):
    for text in ("First try.", "Second try."):
        locked.write(SYSTEM, text)
        locked.sh("git add prompt; git commit -m x")
    assert cases_in(locked) == ["refunds", "returns", "shipping"]


def test_a_file_too_large_to_read_is_not_written(shop, server, monkeypatch):
    shop.run("record")
    before = shop.read(RECORDINGS)
    monkeypatch.setattr(limits, "RECORDINGS_BYTES", 2000)
    server.answer = lambda call: call.user * 200
    ran = shop.run("record", "--refresh")
    assert ran.code == 3
    assert ran.says("Lower `max_tokens`")
    assert shop.read(RECORDINGS) == before
    monkeypatch.setattr(limits, "RECORDINGS_BYTES", 20_000)
    assert shop.json("record", "--refresh")["summary"]["calls"] == 0


def test_a_full_disk_is_found_before_the_first_call(shop, server):
    ran = shop.sh("ulimit -f 0; promptreg record", PYTHONDONTWRITEBYTECODE="1")
    assert ran.code == 3
    assert ran.says("Make room")
    assert not server.calls


def test_a_disk_that_fills_up_ends_the_calls(project, server, monkeypatch):
    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def fill_up(call):
        monkeypatch.setattr("tempfile.TemporaryFile", full)
        monkeypatch.setattr("diskcache.Cache.set", full)
        return fresh(call)

    server.answer = fill_up
    assert project.set_up(server, many(30), concurrency=1).run("record").code == 3
    assert len(server.calls) == 4


def test_an_interrupted_refresh_goes_on_where_it_stopped(project, server, monkeypatch):
    def interrupt(room, scheduler):
        if len(server.calls) == 8:
            raise KeyboardInterrupt

    project.set_up(server, many(12), concurrency=1).run("record")
    server.take()
    server.answer = fresh
    monkeypatch.setattr(DiskSpace, "after_reply", interrupt)
    assert project.run("record", "--refresh").code == 130
    assert project.run("record").says("An unfinished refresh had 8 replies")
    assert project.json("record", "--refresh")["summary"]["calls"] == 12 * 5 - 8
    assert project.read(RECORDINGS).count("Fresh") == 12
    assert project.json("record", "--refresh")["summary"]["calls"] == 12 * 5


def test_each_refresh_of_one_case_counts_it_anew(shop, server):
    shop.run("record")
    for _ in range(2):
        assert shop.json("record", "--refresh", "--case", "refunds")["summary"]["calls"] == 5
    assert not shop.run("record").says("unfinished refresh")


def test_a_refresh_names_the_cases_that_are_left(shop, server):
    shop.run("record")
    server.answer = lambda call: failure(400) if call.user == "returns" else fresh(call)
    ran = shop.run("record", "--refresh")
    assert ran.advised_command == "promptreg record --refresh --case=returns"
