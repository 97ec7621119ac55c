"""The early exit for a commit that touches nothing promptreg reads.

A full run leaves a note beside the index: the places it consulted, and what the index held
there. While the index holds the same, a full run would consult the same places, so it is enough
to ask git whether the commit changes any of them. Where code decides which versions are active, the
note also has a pattern for their paths, which is sought in the commit's patch. Where prompts are in
code, it has the words that show a changed file to hold one, or to use one.
This module is all that such a commit imports.
"""

import os
import zlib

from promptreg.version import installation_stamp

TYPE_CHECKING = False  # without the import of `typing`
if TYPE_CHECKING:
    from collections.abc import Sequence
    from subprocess import Popen

_NOTE_PREFIX = "promptreg-watch-"
# Wherever one is, it may hold a key.
_ENV_FILES = [f":(top,icase)*.{name}*" for name in ("env", "flaskenv", "dev.vars")]
_PATCH = ["diff-index", "--cached", "--patch", "HEAD", "--"]
_WHOLE_FILES = ["diff-index", "--cached", "--text", "--unified=1000000", "HEAD", "--"]
_WORDS_APART = bytes(e if e == 95 or e > 127 or chr(e).isalnum() else 32 for e in range(256))


def _git_folder() -> str:
    """Returns the folder of the index. It is empty outside a hook, where git names no index."""
    return os.path.dirname(os.environ.get("GIT_INDEX_FILE", ""))


def _note(arguments: list[str]) -> tuple[str, bytes] | None:
    """Returns the note's path, and a heading that ties it to this install, folder and command."""
    git_folder = _git_folder()
    if not git_folder or not os.path.exists(os.path.join(git_folder, "HEAD")):
        return None
    invocation = os.fsencode(repr((os.getcwd(), arguments)))
    path = os.path.join(git_folder, f"{_NOTE_PREFIX}{zlib.crc32(invocation):08x}")
    return path, installation_stamp().encode() + invocation


def _pathspecs(places: list[str]) -> list[str]:
    return ["--", *(f":(top,literal){place}" if place else ":/" for place in places)]


def start_git(
    *arguments: str, folder: os.PathLike[str] | None = None, has_input: bool = False
) -> "Popen[bytes]":
    """Starts git for a listing or for blobs. `Repository` uses it too."""
    from subprocess import DEVNULL, PIPE, Popen

    if os.name == "nt":  # or else a git.exe in the repository would run
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    # One that is fed for a whole run would stall once its unread complaints had filled a pipe.
    stdin, stderr = (PIPE, DEVNULL) if has_input else (DEVNULL, PIPE)
    command = ["git", "--no-optional-locks", *arguments]
    return Popen(command, cwd=folder, stdin=stdin, stdout=PIPE, stderr=stderr)


def _git_outputs(*commands: list[str]) -> list[bytes | None]:
    """Runs git commands side by side, and returns each one's output, or None if it failed."""
    running = [start_git(*command) for command in commands]
    outputs = [process.communicate()[0] for process in running]
    return [
        None if each.returncode else output for each, output in zip(running, outputs, strict=True)
    ]


def _listing(places: list[str]) -> list[str]:
    return ["ls-files", "--stage", "--full-name", "-z", *_pathspecs(places)]


def _is_merging() -> bool:
    """Detects a merge, which may drop the other side's fix though HEAD's files stay the same."""
    return os.path.exists(os.path.join(_git_folder(), "MERGE_HEAD")) or any(
        name.startswith("GITHEAD_") for name in os.environ
    )


def is_untouched(arguments: list[str]) -> bool:
    note = _note(arguments)
    if note is None or _is_merging():
        return False
    try:
        with open(note[0], "rb") as file:
            heading, written_places, listing = file.read().split(b"\0\0", 2)
        heading, _, sought = heading.partition(b"\0")
        pattern, *rows = sought.split(b"\n")
        signs = [each.split(b"\t") for each in rows]
        places = os.fsdecode(written_places).split("\0")
        unchanged = ["diff-index", "--cached", "--quiet", "HEAD", *_pathspecs(places), *_ENV_FILES]
        if heading != note[1]:
            return False
        code = [
            [*_WHOLE_FILES, *(f":(top,icase){e.decode()}" for e in kinds)] for kinds in signs[:1]
        ]
        outputs = _git_outputs(_listing(places), unchanged, *[_PATCH] * bool(pattern), *code)
        if signs and _has_sign(signs[1:], outputs[-1]):
            return False
        return outputs[:2] == [listing, b""] and not (pattern and _may_name(pattern, outputs[2]))
    except (OSError, ValueError):
        return False


def _may_name(pattern: bytes, patch: bytes | None) -> bool:
    """Whether the old or the new text has the pattern, in the changed lines or near them."""
    import re

    text = (patch or b"").decode(errors="replace").lower()
    sides = (re.sub(rf"(?m)^(?:{other}.*\n|.)", "", text) for other in ("-", r"\+"))
    return patch is None or any(re.search(os.fsdecode(pattern), each) for each in sides)


def _has_sign(signs: list[list[bytes]], files: bytes | None) -> bool:
    """Whether one of the changed files has all the words of a sign, on either side."""
    for file in (files or b"").lower().split(b"\ndiff --git "):
        text = file + file.translate(_WORDS_APART)
        if any(all(word in text for word in words) for words in signs):
            return True
    return files is None


def watched_places() -> list[str]:
    """Returns the places noted for every project that this work tree's hooks have checked."""
    folder = _git_folder()
    places = []
    try:
        for name in os.listdir(folder):
            if name.startswith(_NOTE_PREFIX):
                with open(os.path.join(folder, name), "rb") as file:
                    places += os.fsdecode(file.read().split(b"\0\0", 2)[1]).split("\0")
    except (OSError, IndexError):
        pass  # a note only ever saves time
    return places


def listing_of(places: list[str]) -> bytes | None:
    return _git_outputs(_listing(places))[0]


def remember(
    arguments: list[str],
    places: list[str],
    listing: bytes | None,
    pattern: str,
    signs: "Sequence[Sequence[str]]" = (),
) -> None:
    """Writes the note for the next commit. `listing` must be of the state that was checked."""
    note = _note(arguments)
    if note is None or listing is None:
        return
    try:
        sought = "\n".join([pattern, *map("\t".join, signs)])
        heading = note[1] + (b"\0" + os.fsencode(sought) if sought else b"")
        with open(note[0], "wb") as file:
            file.write(b"\0\0".join((heading, os.fsencode("\0".join(places)), listing)))
    except OSError:
        return  # the next commit gets a full run
