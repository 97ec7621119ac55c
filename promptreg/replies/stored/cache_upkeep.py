"""What the cache needs of its database, and diskcache has no call for. Raises sqlite3.Error."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from promptreg.replies.stored.addresses import stored_address

_NAME_WITH_ADDRESS = re.compile(r"((?:appeal )?[0-9a-f]{64} )(.+)", re.DOTALL)


@contextmanager
def _opened(folder: Path) -> Iterator[sqlite3.Connection]:
    with closing(
        sqlite3.connect(folder / "cache.db", timeout=10, isolation_level=None)
    ) as database:
        database.text_factory = lambda raw: raw.decode(errors="replace")
        yield database


def compact(folder: Path) -> None:
    """Rewrites the database, so that its files keep no trace of a dropped row."""
    with _opened(folder) as database:
        database.execute("VACUUM")
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def take_out_credentials(folder: Path) -> None:
    """Renames the entries whose names hold a credential. Each database is gone through once."""
    with _opened(folder) as database:
        if database.execute("PRAGMA user_version").fetchone()[0]:
            return
        database.execute("PRAGMA secure_delete = ON")
        database.execute("BEGIN IMMEDIATE")
        renamed = False
        rows = "SELECT rowid, key FROM Cache ORDER BY store_time"
        for row, name in database.execute(rows).fetchall():
            parts = _NAME_WITH_ADDRESS.fullmatch(str(name))
            if parts and (new := parts[1] + stored_address(parts[2])) != name:
                # Not UPDATE OR REPLACE, which skips the trigger that counts the rows.
                database.execute("DELETE FROM Cache WHERE key = ?", (new,))
                database.execute("UPDATE Cache SET key = ? WHERE rowid = ?", (new, row))
                renamed = True
        database.execute("PRAGMA user_version = 1")
        database.execute("COMMIT")
    if renamed:
        compact(folder)


def drop_undecodable(folder: Path) -> bool:
    """Drops the rows that are not UTF-8, and returns whether there was one."""
    with _opened(folder) as database:
        rows = database.execute("SELECT * FROM Cache")
        bad = [row[:1] for row in rows if any("\ufffd" in e for e in row if isinstance(e, str))]
        database.executemany("DELETE FROM Cache WHERE rowid = ?", bad)
    return bool(bad)


def names_of(folder: Path, key: str) -> list[str]:
    """Returns the names of a request's entries, under every address."""
    with _opened(folder) as database:
        rows = database.execute("SELECT key FROM Cache WHERE key BETWEEN ? AND ?", (key, key + "!"))
        return [name for (name,) in rows]


def oldest_first(folder: Path) -> list[str]:
    with _opened(folder) as database:
        return [name for (name,) in database.execute("SELECT key FROM Cache ORDER BY store_time")]
