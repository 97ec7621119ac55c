"""Tells which ignored files may have been built from other code than the code being checked."""

import json
import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from promptreg import limits
from promptreg.snapshot import states
from promptreg.snapshot.files import UnreadableFile
from promptreg.snapshot.snapshot import Snapshot

# Nothing in these is worth a look.
BUILD_FOLDERS = frozenset(("dist", "build", "out", "target", ".next"))
_CODE = re.compile(
    r"\.([cm]?[jt]sx?|tsbuildinfo|py[cdz]?|rb|php|lua|sh|go|rs|java|kt|cs|swift|class|jar|beam"
    r"|dll|exe|so|dylib|o|wasm|node)$"
)
# A script, ELF and Mach-O.
_PROGRAMS = (b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_OWN_SETTINGS = re.compile(
    r"(?<![a-z])(local|secrets?|credentials|settings|config|version|pnp|env)[._-]"
)
_OF_PACKAGES = re.compile(r".*\.dist-info|autoload\.php|modules\.txt|gems|unplugged|\.git")
# People copy these by hand, and then keep their copy.
_EXAMPLES = re.compile(r"example|sample|\.env")
_SHORTEST_TEXT = 8
_MOST_READ = 2000


def is_code(path: str) -> bool:
    with suppress(OSError):
        if not _CODE.search(path) and os.stat(path).st_mode & 0o100:
            with open(path, "rb") as file:
                return file.read(4).startswith(_PROGRAMS)
    return bool(_CODE.search(path))


def holds_packages(names: Iterable[str]) -> bool:
    """Whether a folder with these entries is a package manager's, or a clone."""
    return any(map(_OF_PACKAGES.fullmatch, names))


def built_among(ignored: dict[str, str], snapshot: Snapshot, watched: Collection[str]) -> set[str]:
    """Picks the code, and the text that holds another state of a watched file.

    `ignored` gives each file's real path. A file of settings among tracked files is the user's own,
    unless it has a source of the same name.
    """
    built, stems = set(), {each.rpartition(".")[0] for each in watched} if ignored else ()
    for path, real in ignored.items():
        folder, _, name = path.rpartition("/")
        is_own = _OWN_SETTINGS.search(name) and path.rpartition(".")[0] not in stems
        if is_code(real) and not (is_own and snapshot.holds(folder)):
            built.add(path)
    rest = sorted(ignored.keys() - built, key=len)[:_MOST_READ]
    changes = list(_other_states(snapshot, watched)) if rest else []
    for path in rest if changes else ():
        with suppress(OSError):
            if os.path.getsize(ignored[path]) <= limits.FILE_BYTES:
                text = Path(ignored[path]).read_bytes()
                stale = (old in text and (own in old or own not in text) for old, own in changes)
                if b"\0" not in text and any(stale):
                    built.add(path)
    return built


def _other_states(snapshot: Snapshot, watched: Collection[str]) -> Iterator[tuple[bytes, bytes]]:
    """Yields a watched file's text in HEAD or on the disk, with its own: plain, and as in JSON."""
    for other in filter(
        None, (states.head(snapshot.repository), states.WorkTree(snapshot.repository))
    ):
        for path in (each for each in watched if other.entries.get(each) != snapshot.entries[each]):
            with suppress(UnreadableFile, UnicodeDecodeError):
                old, own = (each.read(path).decode().strip() for each in (other, snapshot))
                if old != own and len(old) >= _SHORTEST_TEXT and not _EXAMPLES.search(path):
                    yield old.encode(), own.encode()
                    yield json.dumps(old)[1:-1].encode(), json.dumps(own)[1:-1].encode()
