"""A git repository, through GitPython's command interface.

The object API is never used: it ignores GIT_INDEX_FILE and cannot read index version 4,
sparse indexes or SHA-256 repositories.
"""

import os
import subprocess
from functools import cached_property
from pathlib import Path
from typing import Any

from promptreg.errors import PromptregError, UsageError


class Repository:
    def __init__(self, start: Path) -> None:
        try:
            from git import Git
        except ImportError:
            raise PromptregError("git was not found. Install it and put it on PATH.") from None

        if not start.is_dir():
            raise UsageError(f"{start} is not a folder.")
        self._git: Any = Git(start)
        self._blob_reader: Any = None
        status, output, complaint = self._execute(
            "rev-parse",
            "--path-format=absolute",
            "--show-toplevel",
            "--git-common-dir",
            "--show-object-format",
            "--show-prefix",
        )
        if status:
            raise UsageError(
                f"{start} is not in a git work tree ({complaint}). Run `git init` to start one."
            )
        root, common_dir, self.hash_name, prefix = os.fsdecode(output).split("\n")[:4]
        self.root = Path(root)
        self.common_dir = Path(common_dir)
        self.start_folder = prefix.rstrip("/")
        self._git = Git(root)

    def _execute(self, *arguments: str) -> tuple[int, bytes, str]:
        answer: tuple[int, bytes, str] = self._git.execute(
            ["git", "--no-optional-locks", *arguments],
            with_extended_output=True,
            with_exceptions=False,
            stdout_as_string=False,
            strip_newline_in_stdout=False,
        )
        return answer

    def run(self, *arguments: str) -> str:
        status, output, complaint = self._execute(*arguments)
        if status:
            raise PromptregError(f"`git {arguments[0]}` failed: {complaint}")
        return os.fsdecode(output)

    def ask(self, *arguments: str) -> str | None:
        """The output of a command whose failure is an answer."""
        status, output, _ = self._execute(*arguments)
        return None if status else os.fsdecode(output).rstrip("\n")

    def commit_id(self, revision: str) -> str | None:
        return self.ask("rev-parse", "-q", "--verify", "--end-of-options", revision + "^{commit}")

    def require_commit(self, revision: str) -> str:
        commit = self.commit_id(revision)
        if commit is None:
            raise UsageError(
                f"`{revision}` is not a commit in this repository. Check the name, or fetch it "
                "(a shallow clone needs `git fetch --unshallow`)."
            )
        return commit

    def merge_base(self, first: str, second: str) -> str | None:
        return self.ask("merge-base", first, second)

    def last_pushed_ancestor(self, commit: str) -> str | None:
        listing = self.run("rev-list", "--topo-order", "--boundary", commit, "--not", "--remotes")
        if not listing:
            return commit
        return next((line[1:] for line in listing.split() if line.startswith("-")), None)

    def history(self, paths: list[str], most: int) -> list[tuple[str, str, str]]:
        """Id, date and subject of the mainline commits that touch `paths`, newest first."""
        listing = self.run(
            "--literal-pathspecs",
            "log",
            "--first-parent",
            "--no-show-signature",
            f"--max-count={most}",
            "--format=%H %cs %s",
            "HEAD",
            "--",
            *(path or "." for path in paths),
        )
        rows = (line.split(" ", 2) for line in listing.split("\n") if line)
        return [(commit, date, subject) for commit, date, subject in rows]

    def is_tracked(self, path: str) -> bool:
        # Case is ignored because some file systems would open `.ENV` as `.env`.
        return bool(self.run("ls-files", "--", f":(icase,literal){path}"))

    def is_ignored(self, path: str) -> bool:
        return self.ask("check-ignore", "--", path) is not None

    def hooks_folder(self) -> Path:
        folder = self.run("rev-parse", "--path-format=absolute", "--git-path", "hooks")
        return Path(folder.rstrip("\n"))

    def object_id(self, kind: str, content: bytes) -> str:
        import hashlib

        return hashlib.new(
            self.hash_name, f"{kind} {len(content)}\0".encode() + content
        ).hexdigest()

    @cached_property
    def empty_tree(self) -> str:
        return self.object_id("tree", b"")

    def read_blob(self, blob_id: str, limit: int) -> bytes | None:
        """A blob's bytes, or None if there are more than `limit`."""
        if self._blob_reader is None:
            self._blob_reader = self._git.cat_file(
                "--batch", istream=subprocess.PIPE, as_process=True
            )
        reader = self._blob_reader
        reader.stdin.write(blob_id.encode() + b"\n")
        reader.stdin.flush()
        header = reader.stdout.readline().split()
        if len(header) != 3:
            raise PromptregError(f"git cannot read object {blob_id}. Run `git fsck`.")
        size = int(header[2])
        if size > limit:
            self._blob_reader = None  # GitPython ends the process along with its last reference
            return None
        content: bytes = reader.stdout.read(size + 1)
        return content[:-1]
