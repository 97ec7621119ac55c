"""How the commands that study a project start."""

from collections.abc import Callable, Iterable

from promptreg.errors import UsageError
from promptreg.gate.plan.pairs import ProjectVersion
from promptreg.gate.prepare import prepare
from promptreg.gate.project.loading import Projects
from promptreg.gate.project.options import Options
from promptreg.gate.project.project import Project
from promptreg.gate.project.scope import Scope
from promptreg.gate.verdict.result import Report
from promptreg.prompts.version import PromptVersion, Version
from promptreg.replies.settings import Settings
from promptreg.snapshot.snapshot import Snapshot
from promptreg.wording import some


def load_with_base(scope: Scope, options: Options, report: Report) -> Projects | None:
    """Returns the projects, or None once `report` has the lint errors that stop the command."""
    prepared = prepare(scope, options, "study")
    report.lint += prepared.findings
    report.add(prepared.remarks)
    return None if prepared.stopped else prepared.projects


def load_linted(snapshot: Snapshot, options: Options, report: Report) -> Project | None:
    projects = load_with_base(Scope(snapshot, None), options, report)
    return projects.target if projects else None


def without_apps(
    versions: Iterable[Version],
    note: Callable[[str], None],
    *,
    cause: str = "An application's code writes its prompts, so this command",
    remedy: str = "Declare a prompt under `sources` to study its lines.",
) -> list[PromptVersion]:
    """Leaves out the applications with a note, and raises if that is all of them."""
    chosen = list(versions)
    if apps := [version.address for version in chosen if not version.as_prompt]:
        why = f"{cause} leaves out {some(apps)}."
        if len(apps) == len(chosen):
            raise UsageError(f"{why} {remedy}")
        note(why)
    return [version.as_prompt for version in chosen if version.as_prompt]


def prompt_of(side: ProjectVersion) -> PromptVersion:
    """Returns the side's prompt. An application whose name a prompt took is an empty one."""
    version = side.version
    return version.as_prompt or PromptVersion(
        Settings({}, {}), prompt=version.prompt, name=version.name, path=version.path
    )
