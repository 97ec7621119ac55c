"""`promptreg cache`."""

import sqlite3
from contextlib import closing


def test_cache_command(shop):
    assert shop.run("cache").says("0 replies")
    assert shop.run("cache", "dir").output.strip().endswith(".git/promptreg")
    shop.check()
    with closing(sqlite3.connect(shop.path / ".git/promptreg/cache.db")) as database, database:
        database.execute("UPDATE Cache SET value = json_set(value, '$.stored', 0) WHERE rowid = 1")
    assert shop.run("cache", "prune").says("Dropped 1 reply")
    assert shop.run("cache", "clear").says("Dropped 2 replies")
    assert shop.check("--offline").code == 3
