"""What must hold before any case runs."""

from collections.abc import Iterable

from promptreg.errors import UsageError
from promptreg.extensions.apps.app import App
from promptreg.gate.project.options import Filters, Options
from promptreg.gate.project.project import Project, config_path, load_project
from promptreg.gate.verdict.result import Report
from promptreg.lint.linter import Finding
from promptreg.prompts.version import Version
from promptreg.snapshot.snapshot import Snapshot
from promptreg.wording import did_you_mean, plural, some


def passes_lint(findings: list[Finding], report: Report, *, strict: bool = False) -> bool:
    report.lint = findings
    errors = sum(finding.level == "error" for finding in findings)
    if errors:
        report.blocks.append(plural(errors, "lint error"))
    elif strict and findings:
        report.blocks.append(f"{plural(len(findings), 'lint warning')}, under --strict")
    return not report.blocks


def is_ready(project: Project, filters: Filters, report: Report) -> bool:
    """False if a lint error stops the command. Raises if there is nothing to run."""
    if not passes_lint([each for each in project.findings() if each.level == "error"], report):
        return False
    project.require_prompts()
    require_cases(project, filters)
    return True


def load_linted(snapshot: Snapshot, options: Options, report: Report) -> Project | None:
    """For the commands that study one snapshot. None if a lint error stops them."""
    project = load_project(snapshot, config_path(snapshot, options.config))
    return project if is_ready(project, options.filters, report) else None


def without_apps(
    versions: Iterable[Version],
    report: Report,
    *,
    cause: str = "An application's code writes its prompts, so this command",
    remedy: str = "Declare a prompt under `sources` to study its lines.",
) -> list[Version]:
    """Says which were left out, and raises if that is all of them."""
    chosen = list(versions)
    if apps := [version.address for version in chosen if isinstance(version, App)]:
        why = f"{cause} leaves out {some(apps)}."
        if len(apps) == len(chosen):
            raise UsageError(f"{why} {remedy}")
        report.notes.append(why)
    return [version for version in chosen if not isinstance(version, App)]


def require_cases(target: Project, filters: Filters) -> None:
    """A run with nothing to check must not look like one that passed."""
    suite = target.suite
    names = [*suite.prompts, *(version.address for version in suite.versions)]
    for name in filters.prompts:
        if not any(map(Filters(prompts=[name]).takes_version, suite.versions)):
            raise UsageError(
                f"There is no prompt or version `{name}`. Choose from: {some(names, 10)}."
            )
    chosen = {version.prompt for version in suite.versions if filters.runs(version)}
    prompts = [suite.prompts[name] for name in chosen]
    cases = [case for prompt in prompts for case in prompt.cases]
    for wanted in filters.cases:
        if not any(map(Filters(cases=[wanted]).takes, cases)):
            hint = did_you_mean(wanted, (case.id for case in cases))
            raise UsageError(f"No case matches `{wanted}`. {hint}".strip())
    selected = [case for prompt in prompts for case in filters.select(prompt.cases)]
    if any(prompt.unread for prompt in prompts) or any(not case.skip for case in selected):
        return
    if not prompts:
        raise UsageError("No version is active, so nothing would be checked. Correct `active`.")
    if not cases:
        raise UsageError(
            f"There are no cases in {', '.join(suite.config.fixtures)} in the "
            f"{target.snapshot.label}. Add one with `promptreg add`, and `git add` it."
        )
    if selected:
        raise UsageError("Every case is skipped, so nothing would be checked. Remove a `skip`.")
    raise UsageError("No case matches the filters.")
