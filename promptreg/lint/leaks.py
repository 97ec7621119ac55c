"""secret: the keys that a change would put into git, and those that a push would send."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from typing import NamedTuple

from promptreg import limits, shell
from promptreg.lint import secrets
from promptreg.parsing.findings import Fault, Source
from promptreg.replies.live.access import Access
from promptreg.replies.live.secret_files import is_env_file, read_env_file
from promptreg.replies.secrets import MADE_UP, is_ordinary, is_provider_key, looks_random
from promptreg.snapshot.files import UnreadableFile
from promptreg.snapshot.snapshot import LINK, SUBMODULE, UNMERGED, Snapshot
from promptreg.snapshot.states import Commit
from promptreg.suite.fixtures import matches
from promptreg.suite.loading import Suite

# What an env file may hold for a key: a reference to a vault, an encrypted value, or a hint.
_REFERENCE = (
    r"(?i)^[$<{%`\[@]|^\w+://|^(enc|encrypted|arn|vault|ssm)[:\[]|(^|/)secrets?/|^[.~]?/[a-z]+/"
    r"|xxxxx|\.\.\.|\*\*\*"
)
_HINT = r"(?i)xxxx|example|your|placeholder|dummy|fake|change.?me|replace|required|needed|here$"
_FOR_TESTS = rf"{MADE_UP}|(?<![a-z])(test|mock|demo|sample|local|dev|ci|not?)(?![a-z])"
_TEMPLATE = r"(?i)(example|sample|template|tmpl|tpl|dist|default)[^/]*$"
# Google's keys for a web page are meant to be published.
_PUBLISHED = r"(?im)^.*(public|firebase|maps|vite_|react_app_).*AIza.*$"
_MESSAGE = "(message)"


class _Leak(NamedTuple):
    path: str
    line: int
    what: str
    commit: str = ""


def leaks_in(
    target: Snapshot, accepted: Sequence[Snapshot], suite: Suite, access: Access, occasion: str
) -> list[Fault]:
    """Finds the keys that none of the `accepted` states has, the first of which is the base.

    Only a hook looks in every file for the key in use, and a push looks in every commit.
    """
    search = _Search(access, accepted, suite)
    if occasion == "push" and isinstance(target, Commit):
        return _in_commits(target, accepted, suite, search)
    old = accepted[0].entries if accepted else {}
    changed = [path for path, entry in target.entries.items() if entry != old.get(path)]
    leaks = [
        leak
        for path in changed
        if is_env_file(path) or (occasion == "commit" and search.keys_in_use)
        if target.kind != "work tree" or target.repository.is_tracked(path)
        for leak in search.new_in(path, _content(target, path))
    ]
    return [
        _fault(each, f"this would put {each.what} into git", _removal(each, target))
        for each in leaks
    ]


class _Search:
    def __init__(self, access: Access, accepted: Sequence[Snapshot], suite: Suite) -> None:
        self._access, self._accepted, self._suite = access, accepted, suite
        self._last_lines: dict[str, set[bytes]] = {}
        self._seen: set[tuple[str, str]] = set()

    @cached_property
    def keys_in_use(self) -> dict[str, str]:
        """Returns the keys in use, less a local server's like `sk-1234`, which any file may say."""
        return {
            key: name
            for key, name in self._access.keys.items()
            if len(key) >= 12 and _may_be_key(key) and not re.fullmatch("[a-z_-]+", key)
        }

    def new_in(self, path: str, content: bytes, *, is_read: bool = False) -> Iterator[_Leak]:
        """Yields each key once for a path. `is_read` is for a file that the lint rule covers."""
        found = dict.fromkeys(self._in_suite_file(path, content) if is_read else (), "an API key")
        if is_env_file(path):
            found |= self._in_env_file(path, content)
        found |= {
            key: name for key, name in self.keys_in_use.items() if os.fsencode(key) in content
        }
        for key, what in found.items():
            if (path, key) not in self._seen:
                self._seen.add((path, key))
                written = os.fsencode(key)
                if not any(written in _content(each, path) for each in self._accepted):
                    above = content[: max(content.find(written), 0)]
                    yield _Leak(path, above.count(b"\n") + 1, what)

    def _in_suite_file(self, path: str, content: bytes) -> Iterator[str]:
        """Searches only the new lines, since the recordings are large and change little."""
        lines = set(content.split(b"\n"))
        text = b"\n".join(sorted(lines - self._last_lines.get(path, set()))).decode(
            errors="replace"
        )
        self._last_lines[path] = lines
        sources, is_settings = self._suite.reader.sources, path == self._suite.config.place.file
        for key in secrets.keys_in(text, is_settings=is_settings or "/model." in path).values():
            # One that a prompt or a case still states is left to the finding there.
            if path in sources or not any(key in each.text for each in sources.values()):
                yield key

    def _in_env_file(self, path: str, content: bytes) -> dict[str, str]:
        text = re.sub(_PUBLISHED, "", content.decode(errors="replace"))
        found = dict.fromkeys(filter(_may_be_key, secrets.keys_in(text).values()), "an API key")
        # A key that was switched off is as secret as ever.
        uncommented = re.sub(rb"(?m)^[ \t]*#+[ \t]*(?=(export )?[A-Z_]+=)", b"", content)
        for name, value in sorted(
            {*read_env_file(content).items(), *read_env_file(uncommented).items()}
        ):
            is_for_key = is_provider_key(name) and "_QUERY_" not in name
            # What `.env` itself says is the key in use, as soon as git stops tracking it.
            is_real = (
                looks_random(value)
                or path.rpartition("/")[2] == ".env"
                or not (re.search(_TEMPLATE, path) or re.search(_FOR_TESTS, value))
            )
            if _may_be_key(value) and ((is_for_key and is_real) or value in self._access.keys):
                found[value] = name
        return found


def _may_be_key(value: str) -> bool:
    is_hint = re.search(_HINT, value) and not looks_random(value)
    return not (is_ordinary(value) or is_hint or re.search(_REFERENCE, value))


def _content(snapshot: Snapshot, path: str) -> bytes:
    """Reads a blob past the snapshot, or the early exit would watch the file from then on."""
    mode, blob_id = snapshot.entries.get(path, (LINK, ""))
    if mode in (LINK, SUBMODULE, UNMERGED):
        return b""
    if snapshot.kind != "work tree":
        return snapshot.repository.read_blob(blob_id, limits.RECORDINGS_BYTES) or b""
    with suppress(UnreadableFile):
        return snapshot.read(path)
    return b""


def _in_commits(
    tip: Commit, accepted: Sequence[Snapshot], suite: Suite, search: _Search
) -> list[Fault]:
    config, repository = suite.config, tip.repository
    places = (config.prompts, config.recordings, *config.fixtures)
    recordings = set(map(suite.recordings_path, suite.versions))

    @cache
    def is_read(path: str) -> bool:
        if path in tip.entries:
            return path in suite.reader.sources or path in recordings
        return any(matches(each, path) for each in places if each)

    parents, files = _outgoing(tip, [each.id for each in accepted if isinstance(each, Commit)])
    wanted = [
        each for each in files if search.keys_in_use or is_read(each[0]) or is_env_file(each[0])
    ]
    leaks, tainted = [], set()
    for path, object_id in wanted:
        content = repository.read_blob(object_id, limits.RECORDINGS_BYTES) or b""
        for leak in search.new_in(path, content, is_read=is_read(path)):
            leaks.append(leak._replace(commit=files[path, object_id]))
            tainted.add(files[path, object_id])
    for commit, above in parents.items():
        tainted |= {commit} if tainted.intersection(above) else set()
    clean = tip.id
    while clean in tainted:
        clean = next(iter(parents[clean]), "")
    undo = f"git reset --soft {clean[:12]}" if clean else "git update-ref -d HEAD"
    remedy = (
        "A later commit cannot take it out of the history. On the branch that you push, run "
        f"`{undo}`, which undoes the commits from that one on and keeps their changes. "
    )
    return [
        _fault(
            each,
            f"commit {each.commit[:10]} puts {each.what} into git",
            remedy + _removal(each, tip),
        )
        for each in leaks
    ]


def _outgoing(
    tip: Commit, accepted: list[str]
) -> tuple[dict[str, list[str]], dict[tuple[str, str], str]]:
    """Returns each commit's parents, and the first commit of each path and blob, oldest first."""
    listing = tip.repository.history.raw_log(tip.id, accepted)
    parents: dict[str, list[str]] = {}
    files: dict[tuple[str, str], str] = {}
    fields, commit = iter(listing.split("\0")), ""
    for words in filter(None, map(str.split, fields)):
        if not words[0].startswith(":"):
            commit, *parents[words[0]] = words
            files[_MESSAGE, commit] = commit
            continue
        # A mode for each parent and for the commit, as many ids, and the status.
        path, mode = next(fields), words[len(words) // 2 - 1]
        if mode not in ("000000", SUBMODULE):
            files.setdefault((path, words[-2]), commit)
    return parents, files


def _removal(leak: _Leak, target: Snapshot) -> str:
    step = "Make sure that the key is gone"
    if leak.path in target.entries:
        step = f"Remove the key from {leak.path} if it is still there"
        if is_env_file(leak.path) and not re.search(_TEMPLATE, leak.path):
            command = f"git rm --cached {shell.word(shell.path(leak.path))}"
            step = f"Take the file out of git with `{command}`, add it to .gitignore"
    return f"{step}, and commit again. If it was ever pushed, revoke the key."


def _fault(leak: _Leak, message: str, remedy: str) -> Fault:
    """Reports a leak at a place that has no text, so that no report shows the line."""
    return Fault("secret", Source(leak.path).at_line(leak.line), message, remedy)
