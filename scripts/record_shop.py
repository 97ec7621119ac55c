"""Records the shop example again, by playing its story against the running local model."""

import json
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from promptreg.replies.reply import Reply
from promptreg.replies.stored.recordings import Line
from promptreg.replies.stored.recordings_layout import encode

SHOP = Path(__file__).resolve().parent.parent / "examples/shop"

with tempfile.TemporaryDirectory() as temporary:
    played = Path(temporary, "shop")
    subprocess.run(
        [sys.executable, "-m", "promptreg", "demo", "--live", "--keep", played], check=True
    )
    with closing(sqlite3.connect(played / ".git/promptreg/cache.db")) as cache:
        rows = cache.execute("SELECT key, value FROM Cache").fetchall()
    lines = [
        Line("story", 0, "model", key.split()[0], Reply.from_fields(json.loads(value)))
        for key, value in rows
        if not key.startswith("appeal ")
    ]
    (SHOP / "story/replies.jsonl").write_bytes(encode(lines))
    subprocess.run(
        ["git", "checkout", "-q", "HEAD~1", "--", "tests/recordings"], cwd=played, check=True
    )
    shutil.copytree(played / "tests/recordings", SHOP / "tests/recordings", dirs_exist_ok=True)
print(f"\nRecorded {len(lines)} replies.")
