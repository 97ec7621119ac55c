"""Each prompt's score across git history, from recordings alone."""

import gc
import sys
from dataclasses import dataclass, field
from typing import NamedTuple

from promptreg.checks.case import Case
from promptreg.errors import UsageError
from promptreg.extensions.diagnosis.falls import about_falls
from promptreg.gate.compare.across import look_across
from promptreg.gate.plan.pairs import CasePair, ProjectVersion, VersionPair
from promptreg.gate.project.options import Options
from promptreg.gate.project.project import Project, config_path, load_project
from promptreg.gate.verdict.compared import ComparedVersion, compare_runs, wrong_fields
from promptreg.gate.verdict.remarks import texts_of
from promptreg.gate.verdict.result import Report, Tally
from promptreg.replies.replies import ReplyMode
from promptreg.replies.stored.recordings import parse_row
from promptreg.run.case_outcome import run_case
from promptreg.run.case_run import CaseRun
from promptreg.run.runner import Runner
from promptreg.snapshot import states
from promptreg.snapshot.history import LogEntry
from promptreg.snapshot.repository import Repository
from promptreg.suite.shared_cases import load_base
from promptreg.unreported import UNREPORTED

_Runs = list[tuple[Case, CaseRun]]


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

    @property
    def score(self) -> float | None:
        return None if self.tally.errors else self.tally.pass_rate


@dataclass(kw_only=True)
class ScoreHistory(Report):
    """The report of `log`. Its points are newest first."""

    points: list[Point] = field(default_factory=list)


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
    with newest.runner(options.limits) as runner:
        for entry in entries[:most]:
            commit = entry.commit
            state = states.commit(repository, commit)
            project = Project(state, load_base(state, path, head, newest.suite))
            if project.suite.loads:
                points, found = _read_commit(project, runner, options, entry)
                report.points += points
                falls |= dict.fromkeys(found, commit)
            else:
                report.notes.append(f"The files of {commit[:7]} do not load, so it is left out.")
            runner.subjects.close()
            del project, state
            _free_commit(repository)
    report.notes += (f"At {commit[:7]}, {text}." for text, commit in falls.items())
    if not report.points:
        raise UsageError("No commit has a prompt with cases that match.")
    if newest.suite.runs_code and not options.limits.allow_code:
        report.notes.append("An application has a score only with --allow-code, which runs it.")
    elif all(point.score is None for point in report.points):
        report.notes.append("Scores come from recordings. Run `promptreg record` and commit them.")
    return report


def _free_commit(repository: Repository) -> None:
    """Drops what reading a commit left behind, which would add up over a long history."""
    repository.free_memory()
    parse_row.cache_clear()
    # The error of a case with no recorded reply is in a cycle that can hold the whole project.
    # Only what is new is searched, since the rest would take longer than the commit itself.
    gc.collect(1)


def _summed(runs: _Runs) -> tuple[Tally, tuple[str, ...], dict[str, Failure]]:
    # Interned, so that a long history holds each id once.
    passing = tuple(sys.intern(str(case.id)) for case, run in runs if run.outcome == "pass")
    failing = {
        sys.intern(str(case.id)): Failure(run.unreliable, len(wrong_fields(case, run)))
        for case, run in runs
        if run.outcome == "fail"
    }
    return Tally.of_outcomes([run.outcome for _, run in runs]), passing, failing


def _read_commit(
    project: Project, runner: Runner, options: Options, commit: LogEntry
) -> tuple[list[Point], list[str]]:
    """Returns each version's point, and the falls across cases that the recordings hold."""
    filters = options.filters
    points: list[Point] = []
    falls: list[str] = []
    for version in filter(filters.takes_version, project.suite.versions):
        cases = filters.select(project.cases(version))
        if not (cases and version.active):
            continue
        recorded = ProjectVersion.of(project, version, ReplyMode.RECORDED)
        runs = runner.run(run_case(runner, recorded.job(case)) for case in cases)
        ran = list(zip(cases, runs, strict=True))
        points.append(Point(*commit, version.prompt, version.name, *_summed(ran)))
        if not filters.on_cases:
            pair = VersionPair(recorded, None, list(map(CasePair, cases)))
            compared = [compare_runs(pair, CasePair(case), run, None) for case, run in ran]
            (across,) = runner.run([look_across(runner, ComparedVersion(pair, compared))])
            falls += texts_of("block", about_falls(across))
    return points, falls
