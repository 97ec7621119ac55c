"""A git repository: where it is, what a name stands for, and its listings and blobs.

Every run needs these, so they start git directly, as the early exit does. All else is left to
`Repository.history`, which has to import GitPython.
"""

import os
import subprocess
import weakref
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from promptreg.errors import PromptregError, UsageError
from promptreg.snapshot.early_exit import start_git
from promptreg.snapshot.history import NO_GIT, History
from promptreg.snapshot.hook_context import HookContext

_OWN_TREE = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


class _BlobReader:
    """A `git cat-file` that lasts as long as this object."""

    def __init__(self, root: Path) -> None:
        self.process: Any = start_git("cat-file", "--batch", folder=root, has_input=True)
        self.bytes_read = 0
        weakref.finalize(self, _end, self.process)


def _end(process: "subprocess.Popen[bytes]") -> None:
    with process:
        process.kill()


def _why_unusable(start: Path, complaint: str) -> str:
    """Explains a refusal by git, in any language. It advises `git init` only with no repository."""
    folders = (start.absolute(), *start.absolute().parents)
    has_one = any(os.path.lexists(each / ".git") for each in folders)
    is_bare = all(os.path.exists(start / name) for name in ("HEAD", "objects"))
    said = " ".join(complaint.split())
    if has_one or is_bare or "safe.directory" in said:
        return f"git cannot use {start} as a work tree. It says: {said}"
    return f"{start} is not in a git work tree ({said}). Run `git init` to start one."


class Repository:
    def __init__(self, start: Path) -> None:
        if not start.is_dir():
            raise UsageError(f"{start} is not a folder.")
        self.root = start
        self.hook = HookContext.read()
        self._blob_reader: _BlobReader | None = None
        status, output, complaint = self._execute(
            "rev-parse",
            "--path-format=absolute",
            "--show-toplevel",
            "--git-dir",
            "--git-common-dir",
            "--show-object-format",
            "--show-prefix",
        )
        if status:
            raise UsageError(_why_unusable(start, complaint))
        root, git_dir, common_dir, self.hash_name, prefix = os.fsdecode(output).split("\n")[:5]
        self.root = Path(root)
        # This work tree's own, and the one that all work trees share.
        self.git_dir = Path(git_dir)
        self.common_dir = Path(common_dir)
        self.start_folder = prefix.rstrip("/")
        self.history = History(self.root)

    def _execute(self, *arguments: str) -> tuple[int, bytes, str]:
        try:
            process = start_git(*arguments, folder=self.root)
        except FileNotFoundError:
            raise PromptregError(NO_GIT) from None
        with process:
            output, complaint = process.communicate()
        return process.returncode, output, os.fsdecode(complaint).strip()

    def run(self, *arguments: str) -> str:
        """Returns the output of a command that lists something."""
        status, output, complaint = self._execute(*arguments)
        if status:
            raise PromptregError(f"`git {arguments[0]}` failed: {complaint}")
        return os.fsdecode(output)

    def ask(self, *arguments: str) -> str | None:
        """Returns the output of a command whose failure is an answer, or None if it fails."""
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

    def branch(self) -> str | None:
        """Returns the ref that HEAD is on, or None if it is detached."""
        return self.ask("symbolic-ref", "-q", "HEAD")

    def other_parents(self) -> list[str]:
        """Returns the parents, other than HEAD, of the merge that is being committed."""
        named = list(self.hook.merged)
        with suppress(OSError):
            named += (self.git_dir / "MERGE_HEAD").read_text().split()
        return list(dict.fromkeys(filter(None, map(self.commit_id, named))))

    @property
    def main_tree(self) -> Path:
        """Returns the work tree that this one is linked to, or else this one."""
        is_linked = self.git_dir != self.common_dir and self.common_dir.name == ".git"
        return self.common_dir.parent if is_linked else self.root

    def is_tracked(self, path: str, tree: Path | None = None) -> bool:
        """Says whether the path is tracked in `tree`, which by default is this work tree."""
        # Case is ignored because some file systems would open `.ENV` as `.env`.
        listing = ("ls-files", "--", f":(icase,literal){path}")
        if tree in (None, self.root):
            return bool(self.run(*listing))
        # In a hook, git's variables name this tree and its index.
        others = {name: each for name, each in os.environ.items() if name not in _OWN_TREE}
        ran = subprocess.run(["git", *listing], cwd=tree, env=others, capture_output=True)
        return bool(ran.returncode or ran.stdout)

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

    def free_memory(self, most: int) -> None:
        """Ends the blob reader if it has read more than `most` bytes. The next read starts one."""
        if self._blob_reader and self._blob_reader.bytes_read > most:
            self._blob_reader = None

    def read_blob(self, blob_id: str, limit: int) -> bytes | None:
        """Returns a blob's bytes, or None if there are more than `limit`."""
        self._blob_reader = self._blob_reader or _BlobReader(self.root)
        reader = self._blob_reader.process
        reader.stdin.write(blob_id.encode() + b"\n")
        reader.stdin.flush()
        header = reader.stdout.readline().split()
        if len(header) != 3:
            raise PromptregError(f"git cannot read object {blob_id}. Run `git fsck`.")
        size = int(header[2])
        if size > limit:
            self._blob_reader = None  # rather than read to the blob's end
            return None
        self._blob_reader.bytes_read += size
        content: bytes = reader.stdout.read(size + 1)
        return content[:-1]
