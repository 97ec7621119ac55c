"""Spares one state from parsing the case files that another has just parsed."""

from collections.abc import Callable

from promptreg.checks.case import Case
from promptreg.snapshot.files import Files
from promptreg.snapshot.snapshot import Snapshot
from promptreg.suite.fixtures import CaseFile
from promptreg.suite.loading import Suite, load_cases, load_prompts


def load_base(base: Snapshot, config_path: str, target: Snapshot, loaded: Suite) -> Suite:
    """Loads what `load_suite` would for the base, with cases from `loaded`, the target's suite."""
    return load_beside(
        base, config_path, loaded, lambda path: base.content_id(path) == target.content_id(path)
    )


def load_beside(
    files: Files, config_path: str, loaded: Suite, is_same: Callable[[str], bool]
) -> Suite:
    """Does so for any files. `is_same` says whether a path holds what it did for `loaded`."""
    suite = load_prompts(files, config_path)
    if loaded.faults:  # some may be the base's too, and only reading its files tells
        return load_cases(suite)

    def reads_the_same(file: CaseFile) -> bool:
        if suite.variables(file.prompt) != loaded.variables(file.prompt):
            return False
        return all(map(is_same, loaded.reader.with_references(file.path)))

    by_path: dict[str, list[Case]] = {}
    for prompt in loaded.prompts.values():
        for case in prompt.cases:
            by_path.setdefault(case.place.file, []).append(case)
    in_both = {*suite.case_files} & {*loaded.case_files}
    known = {f.path: by_path[f.path] for f in in_both if f.path in by_path and reads_the_same(f)}
    for path in known:  # so that this suite can spare the next
        suite.reader.take_references(loaded.reader, path)
    return load_cases(suite, known=known)
