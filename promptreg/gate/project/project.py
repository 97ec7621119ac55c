"""A project as one snapshot holds it: its suite and its recordings."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property, partial
from pathlib import Path
from typing import NamedTuple

from promptreg.checks.case import Case
from promptreg.disk import relative
from promptreg.errors import UsageError
from promptreg.frozen import mutable
from promptreg.gate.project.recordings_index import RecordingsIndex
from promptreg.lint import secrets
from promptreg.lint.linter import Finding, lint
from promptreg.parsing.findings import Fault
from promptreg.parsing.reader import join
from promptreg.prompts.version import Version
from promptreg.replies.live.access import Access
from promptreg.replies.live.calls import OnReply, Outages
from promptreg.replies.replies import ReplyMode, Stores
from promptreg.replies.stored.recordings import Recordings
from promptreg.run.runner import CallLimits, Runner
from promptreg.snapshot import states
from promptreg.snapshot.snapshot import Snapshot
from promptreg.suite.loading import Suite, find_config, load_suite


@mutable
class Project:
    snapshot: Snapshot
    suite: Suite

    @cached_property
    def recordings_index(self) -> RecordingsIndex:
        return RecordingsIndex(self.snapshot, self.suite)

    def cases(self, version: Version) -> Sequence[Case]:
        return self.suite.prompts[version.prompt].cases_of(version)

    def recordings(self, version: Version) -> Recordings:
        return self.recordings_index.after_merge(self.suite.recordings_path(version))

    @cached_property
    def must_pass_counts(self) -> dict[str, int]:
        """Counts the must-pass cases of each prompt."""
        must_pass = self.suite.config.must_pass
        return {
            name: sum(case.guards(must_pass) for case in prompt.cases)
            for name, prompt in self.suite.prompts.items()
        }

    def stores(self, version: Version, mode: ReplyMode = ReplyMode.LIVE) -> Stores:
        """Returns where a version's replies come from. As RECORDED, only its own file counts."""
        fallbacks = [] if mode is ReplyMode.RECORDED else self.recordings_index.fallbacks(version)
        own = partial(self.recordings_index.after_merge, self.suite.recordings_path(version))
        return Stores([own, *fallbacks], mode)

    def runner(
        self,
        limits: CallLimits,
        *,
        store: bool = True,
        on_reply: OnReply | None = None,
        outages: Outages | None = None,
    ) -> Runner:
        repository, config = self.snapshot.repository, self.suite.config
        return Runner(
            repository, config, self.access, limits, store=store, on_reply=on_reply, outages=outages
        )

    def recordings_id(self, version: Version) -> str:
        return self.snapshot.content_id(self.suite.recordings_path(version))

    @property
    def keeps_recordings(self) -> bool:
        """Whether it has recordings, even if only under a name from before a rename."""
        return any(map(self.recordings_id, self.suite.versions)) or bool(
            self.recordings_index.orphans
        )

    def findings(
        self,
        faults: Iterable[Fault] = (),
        *,
        with_recordings: bool = True,
        base: Snapshot | None = None,
    ) -> list[Finding]:
        faults = list(faults)
        active = (each for each in self.suite.versions if each.active and with_recordings)
        for recordings in map(self.recordings, active):
            faults += self.secrets_in(recordings, base) if recordings.content else ()
            faults += recordings.faults
        return lint(self.suite, faults)

    def secrets_in(self, recordings: Recordings, base: Snapshot | None = None) -> Iterable[Fault]:
        """Finds secrets in the recordings.

        Without a `base`, what is not yet committed is compared with HEAD.
        """

        @cache
        def old_lines() -> set[str]:
            is_commit = self.snapshot.kind == "commit"
            old = base if base or is_commit else states.head(self.snapshot.repository)
            folder = self.suite.config.recordings
            files = [Recordings.read(old, each) for each in old.under(folder)] if old else []
            return {line for e in files for line in e.content.decode(errors="replace").split("\n")}

        return secrets.in_recordings(recordings, self.suite, self.access.secrets, old_lines)

    @cached_property
    def access(self) -> Access:
        config = self.suite.config
        return Access(self.snapshot.repository, config.folder, has_apps=config.runs_code)

    def require_prompts(self) -> None:
        if not self.suite.prompts:
            folder = self.suite.config.prompts
            raise UsageError(
                f"There is no prompt in the {self.snapshot.label}: expected "
                f"{join(folder, 'v1/system.md')} or the like. Run `promptreg init` to start one, "
                "or name another promptreg.yaml with --config."
            )


class OtherProject(NamedTuple):
    """An OtherBase, loaded."""

    project: Project
    fork: Project | None
    replaced: bool


def named_config(snapshot: Snapshot, named: str) -> str | None:
    """Finds a configuration by its file or folder, relative to where the command was started."""
    repository = snapshot.repository
    start = repository.root / repository.start_folder
    path = join("", relative(Path(start, named).resolve(), repository.root.resolve()))
    candidates = () if path.startswith("..") else (path, join(path, "promptreg.yaml"))
    # Where the disk opens another spelling of the name, so does the user's shell.
    respelt = (snapshot.stored_spelling(e) for e in candidates if (repository.root / e).is_file())
    return next(filter(snapshot.exists, candidates), None) or next(filter(None, respelt), None)


def config_path(snapshot: Snapshot, named: str | None, base: Snapshot | None = None) -> str:
    if named is None:
        return find_config(snapshot, snapshot.repository.start_folder)
    for project in filter(None, (snapshot, base)):
        if path := named_config(project, named):
            return path
    raise UsageError(f"{named} is not in the {snapshot.label}. Check the path, and `git add` it.")


def load_project(snapshot: Snapshot, path: str) -> Project:
    return Project(snapshot, load_suite(snapshot, path))
