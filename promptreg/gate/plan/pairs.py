"""A version and its cases, each beside the base's."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field
from typing import NamedTuple

from promptreg.checks.case import Case
from promptreg.frozen import frozen
from promptreg.gate.project.project import Project
from promptreg.prompts.version import Version
from promptreg.replies.replies import ReplyMode, Stores
from promptreg.run.job import Job
from promptreg.suite.config import Config, ScorePolicy


class ProjectVersion(NamedTuple):
    """A version, with its project and the stores that its replies come from."""

    project: Project
    version: Version
    stores: Stores

    @classmethod
    def of(
        cls, project: Project, version: Version, mode: ReplyMode = ReplyMode.LIVE
    ) -> "ProjectVersion":
        return cls(project, version, project.stores(version, mode))

    @property
    def config(self) -> Config:
        return self.project.suite.config

    @property
    def policy(self) -> ScorePolicy:
        return self.config.score_policy(self.version.prompt)

    def job(self, case: Case) -> Job:
        must_pass_count = self.project.must_pass_counts[self.version.prompt]
        return Job(self.version, case, self.config, self.stores, must_pass_count)

    def in_mode(self, mode: ReplyMode) -> "ProjectVersion":
        return self._replace(stores=self.stores._replace(mode=mode))

    def stored_only(self) -> "ProjectVersion":
        """Forbids live calls. A refresh stays one, since no stored reply counts in it."""
        return self.in_mode(ReplyMode.STORED) if self.stores.mode is ReplyMode.LIVE else self


class CasePair(NamedTuple):
    case: Case
    base_case: Case | None = None
    # Base and target hold the case with the same inputs, checks, severity and markers.
    unchanged: bool = False
    # Its outcome may differ from the base's.
    affected: bool = True
    # Where `base_case` is from, if that is not the version's base but a branch that was merged.
    base: ProjectVersion | None = None
    # It was edited, but not so as to explain a failure of the checks that both sides have, and the
    # change also affects its reply.
    comparable: bool = False


def count_unchanged(cases: Iterable[CasePair]) -> int:
    """Counts the unchanged cases that are not skipped, for `VersionPair.unchanged_count`."""
    return sum(each.unchanged and not each.case.skip for each in cases)


@frozen
class VersionPair:
    target: ProjectVersion
    base: ProjectVersion | None
    cases: Sequence[CasePair]
    # What the base is called in a report.
    against: str | None = None
    # There is a base, even if it lacks this prompt.
    compared: bool = False
    # How to get a base that exists, but could not be read.
    to_get_base: str = ""
    only_changed: bool = False
    removed: Sequence[Case] = ()
    # How many cases base and target hold unchanged, whether they run or not.
    unchanged_count: int = 0
    # Every case of the version runs, so its pass rate means something.
    complete: bool = True
    # Without this, the base's outcome is only ever taken from stored replies.
    asks_base: bool = True
    # Replies are wanted, and no verdict: every failure is confirmed, and none is held to the base.
    recording: bool = False
    # By case id: the other accepted states that changed the case too, each beside its fork.
    rivals: Mapping[str, Sequence[tuple[CasePair, CasePair]]] = field(default_factory=dict)

    @property
    def version(self) -> Version:
        return self.target.version

    @property
    def cost_limit(self) -> float | None:
        """`max_cost_increase`, which holds no version that is out of use."""
        return self.target.policy.max_cost_increase if self.version.active else None

    @property
    def retired_ids(self) -> set[str]:
        """The ids that the base had, and that a removal or a rename has left unused."""
        before = (*self.removed, *(each.base_case for each in self.cases if each.base_case))
        return {case.id for case in before} - {each.case.id for each in self.cases}

    def base_of(self, pair: CasePair) -> ProjectVersion | None:
        return pair.base or self.base
