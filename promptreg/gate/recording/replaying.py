"""Runs whole versions with no base, to find the replies that are missing."""

from collections.abc import Iterable

from promptreg.gate.plan.pairs import ProjectVersion
from promptreg.gate.project.project import Project
from promptreg.prompts.version import Version
from promptreg.reasons import Code
from promptreg.replies.replies import ReplyMode
from promptreg.run.case_outcome import run_case
from promptreg.run.case_run import CaseRun
from promptreg.run.runner import Runner


def run_all(
    runner: Runner, project: Project, versions: Iterable[Version], mode: ReplyMode
) -> list[CaseRun]:
    """Runs every case of those `versions` that are active."""
    sides = [ProjectVersion.of(project, each, mode) for each in versions if each.active]
    jobs = (each.job(case) for each in sides for case in project.cases(each.version))
    return runner.run(run_case(runner, job) for job in jobs)


def replays(runner: Runner, project: Project, versions: Iterable[Version]) -> bool:
    """Whether each active version can run from its own recordings alone."""
    runs = run_all(runner, project, versions, ReplyMode.RECORDED)
    return not any(Code.NOT_STORED in run.error_codes for run in runs)
