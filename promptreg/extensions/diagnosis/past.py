"""Loads a project in one commit after another, and reads again only what differs."""

import gc
import hashlib
import os
import re
import sys

from promptreg.gate.project.project import Project
from promptreg.replies.stored.recordings import parse_row
from promptreg.snapshot.states import Commit
from promptreg.suite.shared_cases import load_base

_Entries = dict[str, tuple[str, str]]
_FOLDER = b"40000"
# git keeps in memory all that it has read of a pack.
_MOST_BYTES_FROM_GIT = 4 * 2**20


class Past:
    def __init__(self, newest: Project, config_path: str) -> None:
        self._config_path = config_path
        self._repository = newest.snapshot.repository
        self._last = newest.snapshot, newest.suite
        # An entry of a tree object: its mode, its name, and its id as bytes.
        id_size = hashlib.new(self._repository.hash_name).digest_size
        self._row = re.compile(rb"(?s)(\d+) ([^\0]+)\0(.{%d})" % id_size)
        self._folders: dict[str, tuple[str, _Entries]] = {}

    def project(self, commit: str) -> Project:
        self._free_memory()
        entries = self._entries("", f"{commit}^{{tree}}")
        state = Commit(self._repository, "commit", entries, label=commit[:10])
        state.id = commit
        suite = load_base(state, self._config_path, *self._last)
        if suite.loads:
            self._last = state, suite
        return Project(state, suite)

    def _entries(self, folder: str, tree: str) -> _Entries:
        """Lists a folder as `git ls-tree -r` would, without a process for each commit."""
        known, entries = self._folders.get(folder, ("", {}))
        if known != tree:
            entries = {}
            content = self._repository.read_blob(tree, sys.maxsize) or b""
            for mode, name, raw_id in self._row.findall(content):
                path = folder + os.fsdecode(name)
                if mode.lstrip(b"0") == _FOLDER:
                    entries |= self._entries(f"{path}/", raw_id.hex())
                else:
                    entries[path] = mode.decode(), raw_id.hex()
            self._folders[folder] = tree, entries
        return entries

    def _free_memory(self) -> None:
        """Drops what the commits so far left behind, which would add up over a long history."""
        self._repository.free_memory(_MOST_BYTES_FROM_GIT)
        parse_row.cache_clear()
        # The error of a case with no recorded reply is in a cycle that can hold the whole project.
        # Only what is new is searched, since the rest would take longer than the commit itself.
        gc.collect(1)
