"""Each prompt's score across git history, from recordings alone."""

import operator
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from promptreg.checks.case import Case, Need
from promptreg.errors import UsageError
from promptreg.extensions.diagnosis.falls import about_falls
from promptreg.extensions.diagnosis.past import Past
from promptreg.extensions.diagnosis.regrading import Grades, Regrader
from promptreg.gate.compare.across import look_across
from promptreg.gate.plan.changes import expectations, inputs
from promptreg.gate.plan.pairs import CasePair, ProjectVersion, VersionPair
from promptreg.gate.plan.renames import former_cases
from promptreg.gate.project.options import Options
from promptreg.gate.project.project import Project, config_path, load_project
from promptreg.gate.verdict.compared import ComparedVersion, compare_runs, wrong_fields
from promptreg.gate.verdict.remarks import texts_of
from promptreg.gate.verdict.result import Report, Tally
from promptreg.prompts.version import Version
from promptreg.replies.replies import ReplyMode
from promptreg.replies.stored.recordings import PAIRS
from promptreg.run.case_outcome import run_case
from promptreg.snapshot import states
from promptreg.snapshot.repository import Repository
from promptreg.unreported import UNREPORTED


class Failure(NamedTuple):
    # A recorded appeal found that the prompt before often failed the case too.
    unreliable: bool
    wrong_fields: int


@dataclass(frozen=True)
class Point:
    commit: str
    date: str
    subject: str
    is_merge: bool = field(metadata=UNREPORTED)
    prompt: str
    version: str
    # Its errors are the cases that the commit's recordings cannot settle.
    tally: Tally
    # The ids of its cases, from which a page tells what each commit changed.
    passing: tuple[str, ...] = field(default=(), repr=False, metadata=UNREPORTED)
    failing: dict[str, Failure] = field(default_factory=dict, repr=False, metadata=UNREPORTED)
    # How often each case's input or checks were edited after it.
    later_edits: Counter[str] = field(default_factory=Counter, repr=False, metadata=UNREPORTED)
    # The ids that the next commit gives to the cases that it renames.
    next_ids: dict[str, str] = field(default_factory=dict, repr=False, metadata=UNREPORTED)

    _reported_properties = ("score",)

    @property
    def score(self) -> float | None:
        return None if self.tally.errors else self.tally.pass_rate

    def counted(self) -> str:
        tally = self.tally
        return f"{tally.errors} unrecorded" if tally.errors else f"{tally.passed}/{tally.ran}"

    def with_ids(self, ids: dict[str, str]) -> "Point":
        passing = tuple(ids.get(name, name) for name in self.passing)
        failing = {ids.get(name, name): each for name, each in self.failing.items()}
        return replace(self, passing=passing, failing=failing)


@dataclass(kw_only=True)
class ScoreHistory(Report):
    """The report of `log`. Its points are newest first."""

    points: list[Point] = field(default_factory=list)


class _Replay(NamedTuple):
    """What a version's recordings come to."""

    cases: Sequence[Case]
    # All else that decides it, or None if code runs, which may read anything.
    given: tuple[object, ...] | None
    tally: Tally
    passing: tuple[str, ...]
    failing: dict[str, Failure]
    falls: list[str]
    grades: Grades


class _Edits:
    """Counts the edits of a prompt's cases, going back from the newest commit."""

    def __init__(self) -> None:
        self._cases: dict[str, Case] = {}
        self._counts: Counter[str] = Counter()

    def since(self, cases: Sequence[Case], next_ids: dict[str, str]) -> Counter[str]:
        edited = [
            later.id
            for case in cases
            if (later := self._cases.get(next_ids.get(case.id, case.id), case)) is not case
            and any(part(case) != part(later) for part in (inputs, expectations))
        ]
        self._cases.update((case.id, case) for case in cases)
        if edited:
            self._counts = self._counts + Counter(edited)  # later points keep their own
        return self._counts


# By the names of the prompt and the version.
_Replays = dict[tuple[str, str], _Replay]


def history(repository: Repository, options: Options, most: int) -> ScoreHistory:
    head = states.head(repository)
    if head is None:
        raise UsageError("There is no commit yet, so there is no history.")
    path = config_path(head, options.config)
    newest = load_project(head, path)
    newest.require_prompts()
    newest.suite.reader.listing(newest.suite.config.recordings)
    report = ScoreHistory(target="HEAD")
    # The recordings of later commits repeat a fall, so each is kept with its oldest commit.
    falls: dict[str, str] = {}
    entries = repository.history.mainline(head.footprint, most + 1)
    if entries[most:]:
        report.notes.append(f"Older commits are left out. `-n` shows more than these {most}.")
    past, config = Past(newest, path), newest.suite.config
    replays: _Replays = {}
    edits: defaultdict[str, _Edits] = defaultdict(_Edits)
    with Regrader(repository, config, newest.access, options.limits) as runner:
        for entry in entries[:most]:
            project = past.project(entry.commit)
            if not project.suite.loads:
                why = f"The files of {entry.commit[:7]} do not load, so it is left out."
                report.notes.append(why)
                continue
            newer, replays = replays, _replays(project, runner, options, replays)
            for (prompt, name), each in replays.items():
                ids = _next_ids(prompt, replays, newer)
                outcomes = each.tally, each.passing, each.failing
                later = edits[prompt].since(each.cases, ids)
                report.points.append(Point(*entry, prompt, name, *outcomes, later, ids))
                falls |= dict.fromkeys(each.falls, entry.commit)
            runner.subjects.close()
            del project
    report.notes += (f"At {commit[:7]}, {text}." for text, commit in falls.items())
    if not report.points:
        raise UsageError("No commit has a prompt with cases that match.")
    if newest.suite.runs_code and not options.limits.allow_code:
        report.notes.append("An application has a score only with --allow-code, which runs it.")
    elif all(point.score is None for point in report.points):
        report.notes.append("Scores come from recordings. Run `promptreg record` and commit them.")
    return report


def _next_ids(prompt: str, replays: _Replays, newer: _Replays) -> dict[str, str]:
    old, new = (
        [*{c.id: c for key, each in side.items() if key[0] == prompt for c in each.cases}.values()]
        for side in (replays, newer)
    )
    return {case.id: name for name, case in former_cases(new, old).items() if case.id != name}


def _replays(project: Project, runner: Regrader, options: Options, before: _Replays) -> _Replays:
    """Replays each version, unless the commit that was read `before` has it just the same."""
    replays: _Replays = {}
    for version in filter(options.filters.takes_version, project.suite.versions):
        cases = options.filters.select(project.cases(version))
        if not (cases and version.active):
            continue
        name, given = (version.prompt, version.name), _given(project, version, cases, options)
        known = before.get(name)
        if known and given and known.given == given and all(map(operator.is_, known.cases, cases)):
            replays[name] = known
        else:
            runner.earlier, runner.grades = known.grades if known else {}, {}
            replays[name] = _replay(project, version, cases, runner, options)._replace(given=given)
    return replays


def _given(
    project: Project, version: Version, cases: Sequence[Case], options: Options
) -> tuple[object, ...] | None:
    allowed = options.limits.allow_code
    if version.runs_code or (allowed and any(case.needs(Need.CODE) for case in cases)):
        return None
    recordings = project.recordings_id(version)
    return version.path, version.content, recordings, repr(project.suite.config), len(cases)


def _replay(
    project: Project, version: Version, cases: Sequence[Case], runner: Regrader, options: Options
) -> _Replay:
    recorded = ProjectVersion.of(project, version, ReplyMode.RECORDED)
    runs = runner.run(run_case(runner, recorded.job(case)) for case in cases)
    ran = list(zip(cases, runs, strict=True))
    # Interned, so that a long history holds each id once.
    passing = tuple(sys.intern(str(case.id)) for case, run in ran if run.outcome == "pass")
    failing = {
        sys.intern(str(case.id)): Failure(run.unreliable, len(wrong_fields(case, run)))
        for case, run in ran
        if run.outcome == "fail"
    }
    falls: list[str] = []
    # With no base, only what the recordings have counted can show a fall.
    if (
        any(e.role == PAIRS for e in project.recordings(version).lines)
        and not options.filters.on_cases
    ):
        pair = VersionPair(recorded, None, list(map(CasePair, cases)))
        compared = [compare_runs(pair, CasePair(case), run, None) for case, run in ran]
        (across,) = runner.run([look_across(runner, ComparedVersion(pair, compared))])
        falls += texts_of("block", about_falls(across))
    tally = Tally.of_outcomes([run.outcome for run in runs])
    return _Replay(cases, None, tally, passing, failing, falls, runner.grades)
