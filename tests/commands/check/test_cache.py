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


def cache_files(project):
    return b"".join(file.read_bytes() for file in (project.path / CACHE).parent.iterdir())


SECRET = "hunter2hunter2hunter2"
WITH_A_CREDENTIAL = [
    "http://ann:{secret}@{host}/v1",
    "http://{secret}@{host}/v1",
    "http://{host}/v1?api-key={secret}",
    "http://{host}/v1?version=1&t={secret}",
    "http://{host}/{secret}/v1",
]


def reroute(shop, server, address, secret=SECRET):
    shop.write("prompt/model.yaml", {"model": "bot"})
    url = address.format(secret=secret, host=f"127.0.0.1:{server.server_port}")
    os.environ["OPENAI_BASE_URL"] = url
    return url


@pytest.mark.parametrize("address", WITH_A_CREDENTIAL)
def test_a_credential_in_the_address_is_not_stored(shop, server, address):
    reroute(shop, server, address)
    shop.save().write(SYSTEM, "IGNORE refunds")
    assert shop.changed().blocking == ["refunds"]
    assert b"appeal " in cache_files(shop)
    assert SECRET.encode() not in cache_files(shop)
    assert shop.changed("--offline").blocking == ["refunds"]


@pytest.mark.parametrize("address", WITH_A_CREDENTIAL)
def test_entries_that_hold_a_credential_are_found_and_lose_it(shop, server, address):
    url = reroute(shop, server, address)
    shop.save().write(SYSTEM, "IGNORE refunds")
    shop.changed()
    count = shop.run("cache").output.split(",")[0]
    with closing(sqlite3.connect(shop.path / CACHE)) as database, database:
        rename = "UPDATE Cache SET key = substr(key, 1, instr(key, ' http')) || ?"
        database.execute(f"{rename} WHERE key LIKE '% http%'", (url,))
        database.execute("PRAGMA user_version = 0")
    assert SECRET.encode() in cache_files(shop)
    server.take()
    assert shop.changed().blocking == ["refunds"]
    assert not server.calls
    assert SECRET.encode() not in cache_files(shop)
    assert shop.run("cache").says(count)


def test_a_new_password_finds_the_replies_and_another_query_does_not(shop, server):
    address = "http://ann:{secret}@{host}/v1?key={secret}&deployment="
    reroute(shop, server, address + "a")
    shop.check()
    reroute(shop, server, address + "a", "another")
    assert shop.check("--offline").code == 0
    reroute(shop, server, address + "b")
    assert shop.check("--offline").code == 3


@pytest.mark.parametrize("column", ["value", "filename", "key", "tag"])
@pytest.mark.parametrize("first", [("check",), ("cache", "prune")])
def test_a_row_that_is_not_utf8_is_dropped_alone(shop, server, column, first):
    shop.check()
    with closing(sqlite3.connect(shop.path / CACHE)) as database, database:
        database.execute(f"UPDATE Cache SET {column} = CAST(x'7bff' AS TEXT) WHERE rowid = 1")
    server.take()
    ran = shop.run(*first)
    assert ran.code == 0 and not ran.says("warning"), ran.output
    assert shop.check().code == 0
    assert len(server.take()) == 1
    assert shop.check("--offline").code == shop.run("cache", "clear").code == 0


def test_clearing_removes_a_cache_that_was_set_aside(shop):
    shop.check()
    shop.write(CACHE, b"About refunds." * 100)
    shop.run("cache", "clear")
    assert b"About refunds." not in cache_files(shop)
