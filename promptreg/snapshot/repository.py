"""A git repository, through git's own commands.

Libraries that read its files themselves miss GIT_INDEX_FILE, sparse indexes or SHA-256.
"""

import os
import subprocess
import weakref
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from promptreg.errors import PromptregError, UsageError


class _BlobReader:
    """A `git cat-file` that lasts as long as this object."""

    def __init__(self, root: Path) -> None:
        pipe = subprocess.PIPE
        command = ["git", "cat-file", "--batch"]
        self.process: Any = subprocess.Popen(
            command, cwd=root, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
        )
        weakref.finalize(self, _end, self.process)


def _end(process: "subprocess.Popen[bytes]") -> None:
    with process:
        process.kill()


def _why_unusable(start: Path, complaint: str) -> str:
    """Advises `git init` only where there is no repository. git's words may be in any language."""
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

    def _execute(self, *arguments: str) -> tuple[int, bytes, str]:
        try:
            finished = subprocess.run(
                ["git", "--no-optional-locks", *arguments],
                cwd=self.root,
                stdin=subprocess.DEVNULL,
                capture_output=True,
            )
        except FileNotFoundError:
            raise PromptregError("git was not found. Install it and put it on PATH.") from None
        return finished.returncode, finished.stdout, os.fsdecode(finished.stderr).strip()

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

    def pushed_ancestors(self, commits: list[str], remotes: list[str] | None = None) -> list[str]:
        """The newest commits at or below `commits` that one of `remotes` has, the latest first.

        By default, any remote will do.
        """
        known = ["--remotes"] if remotes is None else []
        for remote in remotes or ():
            # The branches of a remote named `origin/old` are not origin's.
            nested = (each for each in self._remotes if each.startswith(f"{remote}/"))
            known += (*(f"--exclude={each}/*" for each in nested), f"--remotes={remote}/*")
        found: dict[str, None] = {}
        for commit in commits:
            listing = self.run("rev-list", "--topo-order", "--boundary", commit, "--not", *known)
            edges = [line[1:] for line in listing.split() if line.startswith("-")]
            found |= dict.fromkeys(edges if listing else [commit])
        newest = self.run("merge-base", "--independent", *found) if len(found) > 1 else found
        return [each for each in found if each in newest]

    @cached_property
    def _remotes(self) -> list[str]:
        return self.run("remote").split()

    def remotes_called(self, name: str) -> list[str]:
        """Returns the remote of that name, or those at that address."""
        if name in self._remotes:
            return [name]

        def plain(address: str) -> str:
            return address.rstrip("/").removesuffix(".git")

        urls = {each: self.ask("remote", "get-url", "--", each) or "" for each in self._remotes}
        address = plain(self.ask("ls-remote", "--get-url", "--", name) or name)
        return [each for each, url in urls.items() if plain(url) == address]

    def fetched_remotes(self) -> list[str]:
        """Returns the remotes of which this clone has seen a branch."""
        refs = self.run("for-each-ref", "--format=%(refname:lstrip=2)", "refs/remotes").split()
        # A remote's name may hold a slash, and its branches may outlast its settings.
        longest_first = sorted(self._remotes, key=len, reverse=True)
        return sorted(
            {
                next((each for each in longest_first if ref.startswith(f"{each}/")), None)
                or ref.partition("/")[0]
                for ref in refs
            }
        )

    def trunk_tips(self) -> list[str]:
        """Where each remote's default branch was last seen."""
        names = (f"refs/remotes/*/{name}" for name in ("HEAD", *self.trunk_names()))
        return self.run("for-each-ref", "--format=%(objectname)", *names).split()

    def trunk_names(self) -> set[str]:
        """What a default branch may be called."""
        heads = self.run("for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/*/HEAD")
        names = {"main", "master", *heads.split()}
        # Only a clone learns the remote's HEAD. A remote that was added by hand may have none.
        if len(heads.split()) < max(1, len(self._remotes)):
            names |= {"trunk", self.ask("config", "init.defaultBranch") or "trunk"}
        return names

    def branch_tips(self) -> list[str]:
        """Of the local branches, the latest first."""
        options = ("--sort=-committerdate", "--format=%(objectname)")
        return list(dict.fromkeys(self.run("for-each-ref", *options, "refs/heads").split()))

    def merges_by_union(self, path: str) -> bool:
        return self.run("check-attr", "-z", "merge", "--", path).split("\0")[2] == "union"

    def other_parents(self) -> list[str]:
        """Those beside HEAD of the merge that is being committed."""
        # A merge without conflicts names them only here, and has written no MERGE_HEAD yet.
        named = [
            name.removeprefix("GITHEAD_") for name in os.environ if name.startswith("GITHEAD_")
        ]
        with suppress(OSError):
            named += (self.git_dir / "MERGE_HEAD").read_text().split()
        return list(dict.fromkeys(filter(None, map(self.commit_id, named))))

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

    def free_memory(self) -> None:
        """git keeps every part of a pack that it has read. The next read starts it afresh."""
        self._blob_reader = None

    def read_blob(self, blob_id: str, limit: int) -> bytes | None:
        """A blob's bytes, or None if there are more than `limit`."""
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
        content: bytes = reader.stdout.read(size + 1)
        return content[:-1]
