"""Spares the base from parsing the case files that the target has just parsed."""

from promptreg.checks.case import Case
from promptreg.snapshot.snapshot import Snapshot
from promptreg.suite.fixtures import CaseFile
from promptreg.suite.loading import Suite, load_cases, load_prompts


def load_base(base: Snapshot, config_path: str, target: Snapshot, loaded: Suite) -> Suite:
    """Loads what `load_suite` would for the base, with cases from `loaded`, the target's suite."""
    suite = load_prompts(base, config_path)
    if loaded.faults:  # some may be the base's too, and only reading its files tells
        return load_cases(suite)

    def reads_the_same(file: CaseFile) -> bool:
        if suite.variables(file.prompt) != loaded.variables(file.prompt):
            return False
        paths = loaded.reader.with_references(file.path)
        return all(base.content_id(path) == target.content_id(path) for path in paths)

    by_path: dict[str, list[Case]] = {}
    for prompt in loaded.prompts.values():
        for case in prompt.cases:
            by_path.setdefault(case.place.file, []).append(case)
    in_both = {*suite.case_files} & {*loaded.case_files}
    known = {f.path: by_path[f.path] for f in in_both if f.path in by_path and reads_the_same(f)}
    return load_cases(suite, known=known)
