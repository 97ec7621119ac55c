"""What a user can ask of a run."""

import re
from collections.abc import Sequence
from dataclasses import field
from fnmatch import fnmatchcase
from typing import NamedTuple

from promptreg.checks.case import Case
from promptreg.errors import UsageError
from promptreg.frozen import frozen
from promptreg.prompts.version import Version
from promptreg.replies.replies import ReplyMode
from promptreg.run.runner import CallLimits


class Filters(NamedTuple):
    """Selects cases. A case must meet every filter that is given, by any one of its values."""

    prompts: Sequence[str] = ()
    cases: Sequence[str] = ()
    categories: Sequence[str] = ()
    severities: Sequence[str] = ()
    tags: Sequence[str] = ()
    shard: tuple[int, int] | None = None

    def __bool__(self) -> bool:
        return bool(self.prompts) or self.on_cases

    @property
    def on_cases(self) -> bool:
        return any((self.cases, self.categories, self.severities, self.tags, self.shard))

    def names(self, version: Version) -> bool:
        return any(version.is_named(name.rstrip("/")) for name in self.prompts)

    def takes_version(self, version: Version) -> bool:
        return not self.prompts or version.prompt in self.prompts or self.names(version)

    def runs(self, version: Version) -> bool:
        """Whether the version runs. One that is not active runs only when it is named."""
        return self.takes_version(version) and (version.active or self.names(version))

    def takes(self, case: Case) -> bool:
        return (
            (
                not self.cases
                or any(case.id == each or fnmatchcase(case.id, each) for each in self.cases)
            )
            and _meets(self.categories, [case.category])
            and _meets(self.severities, [case.severity])
            and _meets(self.tags, case.tags)
        )

    def select(self, cases: Sequence[Case]) -> list[Case]:
        if not self.on_cases:
            return list(cases)
        chosen = [case for case in cases if self.takes(case)]
        return chosen[self.shard[0] - 1 :: self.shard[1]] if self.shard else chosen


def parse_shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise ValueError("write I/N with I from 1 to N, such as 2/4")
    return int(match[1]), int(match[2])


def _meets(wanted: Sequence[str], found: Sequence[str]) -> bool:
    return not wanted or bool({*map(str.casefold, wanted)} & {*map(str.casefold, found)})


class Mode(NamedTuple):
    refresh: bool = False
    strict: bool = False
    lint_only: bool = False
    samples: int | None = None
    no_weakening: bool = False

    @property
    def replies(self) -> ReplyMode:
        return ReplyMode.REFRESH if self.refresh else ReplyMode.LIVE


@frozen
class Options:
    config: str | None = None
    filters: Filters = field(default_factory=Filters)
    limits: CallLimits = field(default_factory=CallLimits)
    mode: Mode = field(default_factory=Mode)
    # A hook's command line, if its next run may exit early on a commit that touches nothing.
    early_exit_for: list[str] | None = None

    def __post_init__(self) -> None:
        if self.mode.refresh and self.limits.is_offline:
            raise UsageError("--refresh asks the model again, so it cannot run offline.")
