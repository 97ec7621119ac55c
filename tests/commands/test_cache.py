"""`promptreg cache`."""

import sqlite3
from contextlib import closing

from tests.support.project import CASES, case


def test_cache_command(shop):
    assert shop.run("cache").says("0 replies")
    assert shop.run("cache", "dir").output.strip().endswith(".git/promptreg")
    shop.check()
    with closing(sqlite3.connect(shop.path / ".git/promptreg/cache.db")) as database, database:
        database.execute("UPDATE Cache SET value = json_set(value, '$.stored', 0) WHERE rowid = 1")
    assert shop.run("cache", "prune").says("Dropped 1 reply")
    assert shop.run("cache", "clear").says("Dropped 2 replies")
    assert shop.check("--offline").code == 3


def ask_at_length(shop, server, topics):
    """Runs one case at a time, each with a reply of 0.3 MiB."""
    server.answer = lambda call: "word " * 63_000
    shop.write(CASES, [case(topic, checks=[{"contains": "word"}]) for topic in topics])
    return [shop.check("--case", topic) for topic in topics]


def test_the_oldest_replies_are_dropped_past_the_limit(shop, server, monkeypatch):
    monkeypatch.setenv("PROMPTREG_CACHE_MIB", "5")
    topics = [f"topic-{number:02}" for number in range(20)]
    ask_at_length(shop, server, topics)
    outcomes = list(shop.check("--offline").by_id("outcome").values())
    assert outcomes == sorted(outcomes) and {*outcomes} == {"error", "pass"}
    assert (shop.path / ".git/promptreg/cache.db").stat().st_size <= 5 * 1024 * 1024


def test_the_limit_is_one_gib_unless_set(shop):
    shop.check()
    with closing(sqlite3.connect(shop.path / ".git/promptreg/cache.db")) as database:
        assert dict(database.execute("SELECT * FROM Settings"))["size_limit"] == 1024**3


def test_a_limit_that_cannot_be_read_drops_nothing(shop, server, monkeypatch):
    monkeypatch.setenv("PROMPTREG_CACHE_MIB", "2GB")
    assert shop.check().warns("PROMPTREG_CACHE_MIB is not a whole number")
    assert shop.check("--offline").code == 0


def test_a_run_that_is_larger_than_the_limit_is_paid_for_once(shop, server, monkeypatch):
    monkeypatch.setenv("PROMPTREG_CACHE_MIB", "1")
    ask_at_length(shop, server, [f"topic-{number}" for number in range(5)])
    shop.check()
    assert shop.check("--offline").code == 0
