"""The release number and the installed code's identity. Reading them imports almost nothing."""

import os
import zlib

VERSION = "0.1.0"


def installation_stamp() -> str:
    """Returns a text that any upgrade changes. `VERSION` may not: pre-commit installs by commit."""
    folders, facts = [os.path.dirname(__file__)], []
    # Unsorted, since a folder that is listed in another order costs no more than one full run.
    for folder in folders:
        for entry in os.scandir(folder):
            if entry.name.endswith(".py"):
                status = entry.stat()
                facts.append(f"{entry.path} {status.st_size} {status.st_mtime_ns}")
            elif entry.name not in ("__pycache__", "shipped") and entry.is_dir():
                folders.append(entry.path)
    return f"{VERSION}-{zlib.crc32(os.fsencode(' '.join(facts))):08x}"
