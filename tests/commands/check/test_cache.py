"""What the cache keeps apart, and how a run outlives its faults."""

import os
import pickle
import sqlite3
from contextlib import closing

import pytest

from tests.support.cases import many
from tests.support.project import SYSTEM

CACHE = ".git/promptreg/cache.db"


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
    project.set_up(server, many(6))
    # Under the limit, Python would leave a cut-off .pyc that breaks every later import.
    ran = project.sh("trap '' XFSZ; ulimit -f 600; promptreg check", PYTHONDONTWRITEBYTECODE="1")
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


def test_cache_is_kept_apart_for_each_real_endpoint(shop, server):
    shop.write("prompt/model.yaml", {"model": "bot"})
    os.environ["OPENAI_BASE_URL"] = server.url
    assert shop.check().code == shop.check("--offline").code == 0
    del os.environ["OPENAI_BASE_URL"]
    assert shop.check("--offline").code == 3
