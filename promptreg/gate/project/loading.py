"""Loads the target and the base of a run, and finds out whether they differ."""

from functools import cache

from promptreg.frozen import mutable
from promptreg.gate.project.moves import former_config
from promptreg.gate.project.options import Options
from promptreg.gate.project.project import OtherProject, Project, config_path, load_project
from promptreg.gate.project.scope import Scope
from promptreg.lint.file_rules import unread_versions
from promptreg.snapshot.snapshot import Snapshot
from promptreg.suite.callers import callers
from promptreg.suite.loading import Suite, load_cases, load_prompts
from promptreg.suite.shared_cases import load_base


@mutable
class Projects:
    target: Project
    base: Project | None = None
    why_no_base: str = ""
    # How to get a base that exists, but could not be read.
    to_get_base: str = ""
    # The base has the same content in every file that the target's suite depends on.
    identical: bool = False
    # Only cases or recordings differ.
    same_prompts: bool = False
    others: tuple[OtherProject, ...] = ()


def load_projects(scope: Scope, options: Options) -> Projects:
    snapshot, base_snapshot = scope.target, scope.base
    path = config_path(snapshot, options.config, base_snapshot)
    if scope.others and base_snapshot:
        return _load_merge(scope, base_snapshot, path)
    base_path = former_config(snapshot, path, base_snapshot) if base_snapshot else path
    suite = load_prompts(snapshot, path)
    same_prompts = False
    if scope.only_changed and base_snapshot:
        before = _prompts_content(base_snapshot, load_prompts(base_snapshot, base_path))
        same_prompts = _prompts_content(snapshot, suite) == before
    target = Project(snapshot, load_cases(suite))
    projects = Projects(target, why_no_base=scope.why_no_base, same_prompts=same_prompts)
    projects.to_get_base = scope.fetch and f"Run `{scope.fetch}`, and then this again."
    return _with_base(projects, base_snapshot, base_path)


def _prompts_content(snapshot: Snapshot, suite: Suite) -> object:
    """Returns the content ids of the settings and the prompts. Call it before cases are loaded."""
    files = {path: snapshot.content_id(path) for path in suite.reader.sources}
    return files, [(e.path, e.active, e.runs_code and e.content) for e in suite.versions]


def _load_merge(scope: Scope, base: Snapshot, path: str) -> Projects:
    """Leaves out each accepted state that has changed nothing that promptreg reads."""
    target = load_project(scope.target, path)
    _note_recordings(target)
    states = [base, *(state for each in scope.others for state in (each.snapshot, each.fork))]
    paths = {state: former_config(scope.target, path, state) for state in states if state}

    @cache
    def load(snapshot: Snapshot) -> Project:
        return load_project(snapshot, paths[snapshot])

    # A state from before a move has its changes in the old place.
    places = set(scope.target.consulted)
    for moved in (state for state in paths if paths[state] != path):
        _note_recordings(load(moved))
        places |= moved.consulted

    def differs(snapshot: Snapshot, fork: Snapshot | None) -> bool:
        return bool(snapshot.changed_from(fork, places))

    others = [each for each in scope.others if differs(each.snapshot, each.fork)]
    if len(others) == 1 and not (scope.onto_trunk or differs(base, others[0].fork)):
        base, others = others[0].snapshot, []
    loaded = [(each, load(each.snapshot)) for each in others]
    projects = Projects(target)
    projects.others = tuple(
        OtherProject(project, load(each.fork) if each.fork else None, each.replaced)
        for each, project in loaded
        if project.suite.loads
    )
    if not projects.others:
        return _with_base(projects, base, paths[base])
    own = load(base)
    if scope.onto_trunk and not own.suite.loads:
        # Another state in its place would excuse its own must-pass failures.
        return _with_base(Projects(target), base, paths[base], own)
    projects.base = own if own.suite.loads else projects.others[0].project
    return projects


def _note_recordings(target: Project) -> None:
    """Marks the recordings files as read, even where none is there yet."""
    snapshot = target.snapshot
    recordings = [target.suite.recordings_path(version) for version in target.suite.versions]
    snapshot.opened.update(recordings)
    for file in recordings:
        snapshot.exists(file)  # marks it as consulted


def _with_base(
    projects: Projects, base_snapshot: Snapshot | None, path: str, base: Project | None = None
) -> Projects:
    target, snapshot = projects.target, projects.target.snapshot
    _note_recordings(target)
    if base_snapshot is None:
        projects.identical = not (target.suite.prompts or target.suite.faults)
        return projects
    if snapshot.changed_from(base_snapshot, snapshot.consulted) or _names_others(
        target.suite, base_snapshot
    ):
        if base is None:
            base = Project(base_snapshot, load_base(base_snapshot, path, snapshot, target.suite))
        projects.identical = _reads_the_same(target, base)
    else:
        projects.identical = True
    if projects.identical:
        projects.why_no_base = f"the prompts and cases are the same as in {base_snapshot.label}"
    elif base and not base.suite.loads:
        projects.why_no_base = f"the files in {base_snapshot.label} do not load"
        # With no case, it is from before promptreg came, and there is nothing to lose.
        if base.suite.case_files or any(
            base_snapshot.exists(e.path) for e in target.suite.case_files
        ):
            projects.to_get_base = (
                "Compare with an earlier commit that loads, by `promptreg check --base REV`. If "
                "that passes, `--no-verify` takes this change past the hook."
            )
    else:
        projects.base = base
    return projects


def _names_others(suite: Suite, base: Snapshot) -> bool:
    """Whether the base's code names other versions than the target's."""
    sought = suite.left_to_code
    now = {each.path for each in suite.versions if each.active} & {each.path for each in sought}
    return now != callers(base, suite.config, sought).keys()


def _reads_the_same(target: Project, base: Project) -> bool:
    """Whether all that is read is the same on both sides. A README among the cases may differ."""
    opened = target.snapshot.opened | base.snapshot.opened
    return (
        target.suite.case_files == base.suite.case_files
        and [each.code_files for each in target.suite.versions]
        == [each.code_files for each in base.suite.versions]
        and len(target.suite.faults) == len(base.suite.faults)
        and [(each.path, each.active) for each in target.suite.versions]
        == [(each.path, each.active) for each in base.suite.versions]
        and all(
            target.snapshot.content_id(path) == base.snapshot.content_id(path) for path in opened
        )
        and {*unread_versions(target.suite)} <= {*unread_versions(base.suite)}
    )
