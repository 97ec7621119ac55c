"""A repository's history, refs, settings and staging, through GitPython.

Only its command API, `git.Git`, is used. Its object API misses GIT_INDEX_FILE and core.hooksPath,
and fails under SHA-256. Importing it takes longer than an unrelated commit does, so that waits
for the first command.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from promptreg.errors import PromptregError

if TYPE_CHECKING:
    from git import Git

NO_GIT = "git was not found. Install it and put it on PATH."


class LogEntry(NamedTuple):
    commit: str
    date: str
    subject: str
    is_merge: bool


class WrittenBlob(NamedTuple):
    """A version of a file, with a commit that wrote it, and that commit's author and time."""

    blob_id: str
    commit: str
    author: str
    time: int | None


class History:
    def __init__(self, root: Path) -> None:
        self._root = root

    @cached_property
    def _git(self) -> "Git":
        try:
            from git import Git
        except ImportError as error:
            if error.name:
                raise
            # GitPython tries git as it loads, by the name in this variable if that is set.
            variable = "GIT_PYTHON_GIT_EXECUTABLE"
            wrong = f"{variable} does not name a working git. Correct it, or unset it."
            raise PromptregError(wrong if variable in os.environ else NO_GIT) from None
        git = Git(self._root)
        # It would impose the C locale, on the user's own filters too.
        git.update_environment(**{name: os.getenv(name, "") for name in ("LANGUAGE", "LC_ALL")})
        return git

    def _execute(self, *arguments: str) -> tuple[int, str, str]:
        git = self._git
        from git import GitCommandNotFound

        try:
            status, output, complaint = git.execute(
                ["git", "--no-optional-locks", *arguments],
                with_extended_output=True,
                with_exceptions=False,
                stdout_as_string=False,
            )
        except GitCommandNotFound:
            raise PromptregError(NO_GIT) from None
        return status, os.fsdecode(output), complaint.strip()

    def _run(self, *arguments: str) -> str:
        status, output, complaint = self._execute(*arguments)
        if status:
            raise PromptregError(f"`git {arguments[0]}` failed: {complaint}")
        return output

    def _ask(self, *arguments: str) -> str:
        """Returns the output of a command whose failure is an answer. It is empty then."""
        status, output, _ = self._execute(*arguments)
        return "" if status else output

    # Commits

    def object_type(self, name: str) -> str:
        """Returns the type of what `name` stands for, past any tags. Empty if it is not here."""
        return self._ask("cat-file", "-t", name + "^{}")

    def merge_base(self, first: str, second: str) -> str | None:
        return self._ask("merge-base", first, second) or None

    def mainline(self, paths: list[str], most: int) -> list[LogEntry]:
        """Returns the commits along HEAD's first parents that touch `paths`, newest first."""
        shown = ("--no-show-signature", f"--max-count={most}", "--format=%H,%cs,%p,%s")
        listing = self._run("log", "--first-parent", *shown, "HEAD", "--", *_literal(paths))
        rows = (line.split(",", 3) for line in listing.split("\n") if line)
        return [LogEntry(name, day, subject, " " in above) for name, day, above, subject in rows]

    def merges(self, path: str, most: int) -> list[str]:
        """Returns the merges at or below HEAD that touch `path`, newest first."""
        options = ("--merges", "--full-history", f"--max-count={most}")
        return self._ask("rev-list", *options, "HEAD", "--", *_literal([path])).split()

    def written_blobs(
        self, revisions: Sequence[str], pathspecs: Sequence[str], most: int
    ) -> Iterator[WrittenBlob]:
        """Yields what the `most` newest commits of `revisions` wrote under `pathspecs`."""
        options = ("--ignore-missing", "--full-history", f"--max-count={most}")
        commits = self._ask("rev-list", *options, *revisions, "--", *pathspecs).split()
        if not commits:
            return
        shown = ("--raw", "--no-abbrev", "--no-renames", "--no-show-signature", "--no-color")
        walk = ("--no-walk=unsorted", "--root", "--diff-merges=first-parent", "--no-follow")
        listing = self._ask("log", *shown, *walk, "--format=%H %at %ae", *commits, "--", *pathspecs)
        commit = time = author = ""
        for row in filter(None, listing.split("\n")):
            if not row.startswith(":"):
                commit, time, author = row.split(" ", 2)
            elif (blob_id := row.split()[3]).strip("0"):
                yield WrittenBlob(blob_id, commit, author, int(time) if time.isdecimal() else None)

    def raw_log(self, tip: str, accepted: Sequence[str]) -> str:
        """Returns the commits of `tip` that none of `accepted` has, oldest first.

        Each is its id and its parents', and then git's raw diff. A NUL ends each field.
        """
        shown = ("-z", "--raw", "-c", "--root", "--no-abbrev", "--no-renames", "--format=%H %P")
        plain = ("--no-show-signature", "--no-color", "--topo-order", "--reverse")
        return self._run("log", *shown, *plain, tip, "--not", *accepted, "--")

    def reflog(self) -> str:
        """Returns the moves of HEAD and of the branches, one a line: the commit, and then why."""
        shown = ("--no-show-signature", "--format=%H %gs")
        return self._ask("log", "-g", *shown, "HEAD", "--branches", "--")

    def pushed_ancestors(self, commits: list[str], remotes: list[str] | None = None) -> list[str]:
        """Returns the newest commits at or below `commits` that one of `remotes` has.

        The latest comes first. By default, any remote will do.
        """
        known = ["--remotes"] if remotes is None else []
        for remote in remotes or ():
            # The branches of a remote named `origin/old` are not origin's.
            nested = (each for each in self._remotes if each.startswith(f"{remote}/"))
            known += (*(f"--exclude={each}/*" for each in nested), f"--remotes={remote}/*")
        found: dict[str, None] = {}
        for commit in commits:
            listing = self._run("rev-list", "--topo-order", "--boundary", commit, "--not", *known)
            edges = [line[1:] for line in listing.split() if line.startswith("-")]
            found |= dict.fromkeys(edges if listing else [commit])
        return self.newest(list(found))

    def newest(self, commits: list[str]) -> list[str]:
        """Returns the commits that are no ancestor of another one, in their order."""
        kept = self._run("merge-base", "--independent", *commits) if commits[1:] else commits
        return [each for each in commits if each in kept]

    def parents(self, tips: list[str], accepted: list[str], most: int) -> dict[str, list[str]]:
        """Returns the parents of the `most` newest commits of `tips` that `accepted` lack."""
        options = ("--parents", "--topo-order", f"--max-count={most}")
        listing = self._run("rev-list", *options, *tips, "--not", *accepted, "--")
        return {row[0]: row[1:] for row in map(str.split, listing.splitlines())}

    # Remotes and branches

    @cached_property
    def _remotes(self) -> list[str]:
        return self._run("remote").split()

    def remotes_called(self, name: str) -> list[str]:
        """Returns the remote of that name, or those at that address."""
        if name in self._remotes:
            return [name]

        def plain(address: str) -> str:
            return address.rstrip("/").removesuffix(".git")

        urls = {each: self._ask("remote", "get-url", "--", each) for each in self._remotes}
        address = plain(self._ask("ls-remote", "--get-url", "--", name) or name)
        return [each for each, url in urls.items() if plain(url) == address]

    def fetched_remotes(self) -> list[str]:
        """Returns the remotes of which this clone has seen a branch."""
        refs = self._run("for-each-ref", "--format=%(refname:lstrip=2)", "refs/remotes").split()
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
        """Returns where each remote's default branch was last seen."""
        names = (f"refs/remotes/*/{name}" for name in ("HEAD", *self._trunk_names))
        return self._run("for-each-ref", "--format=%(objectname)", *names).split()

    @cached_property
    def _trunk_names(self) -> set[str]:
        """Returns the names that a default branch may have."""
        heads = self._run("for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/*/HEAD")
        names = {"main", "master", *heads.split()}
        # Only a clone learns the remote's HEAD. A remote that was added by hand may have none.
        if len(heads.split()) < max(1, len(self._remotes)):
            names |= {"trunk", self._ask("config", "init.defaultBranch") or "trunk"}
        return names

    def branch_tips(self) -> list[str]:
        """Returns the tips of the local branches, the latest first."""
        options = ("--sort=-committerdate", "--format=%(objectname)")
        return list(dict.fromkeys(self._run("for-each-ref", *options, "refs/heads").split()))

    def is_trunk(self, ref: str) -> bool:
        """Says whether a push to `ref` may be one to a default branch, as any unknown ref may."""
        return not ref or ref.removeprefix("refs/heads/") in self._trunk_names

    def work_trees(self) -> list[Path]:
        listing = self._run("worktree", "list", "--porcelain")
        return list(map(Path, re.findall(r"^worktree (.*)", listing, re.M)))

    # Settings and staging

    def user_email(self) -> str | None:
        return self._ask("var", "GIT_COMMITTER_IDENT").rpartition("<")[2].partition(">")[0] or None

    def hooks_path(self) -> tuple[str, str]:
        """Returns the scope that sets core.hooksPath, such as `local`, and its value."""
        found = self._ask("config", "--show-scope", "--type=path", "core.hooksPath")
        scope, _, value = found.partition("\t")
        return scope, value

    def setting(self, name: str) -> list[str]:
        """Returns each value that this clone gives the setting."""
        return self._ask("config", "--local", "-z", "--get-all", name).split("\0")[:-1]

    def set_setting(self, name: str, values: Sequence[str]) -> None:
        """Replaces this clone's values. With none, the setting is removed."""
        for at, value in enumerate(values):
            self._run("config", "--local", "--add" if at else "--replace-all", name, value)
        if not values and self.setting(name):
            self._run("config", "--local", "--unset-all", name)

    def merges_by_union(self, path: str) -> bool:
        return self._run("check-attr", "-z", "merge", "--", path).split("\0")[2] == "union"

    def stage(self, paths: Iterable[str]) -> None:
        """Adds the files to the index, which in a hook is the one that GIT_INDEX_FILE names.

        Their entries are made anew, since `git add` passes over a file that is marked as unchanged
        or is outside a sparse checkout.
        """
        files = [f"./{path}" for path in paths]
        anew = ("--no-force-remove", "--add", "--remove")
        self._run("update-index", "--force-remove", *files, *anew, *files)


def _literal(paths: Iterable[str]) -> list[str]:
    return [f":(literal){path or '.'}" for path in paths]
