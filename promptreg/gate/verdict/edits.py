"""What a change did beside editing the prompt: to a case, to its files and to the graders."""

import json
from typing import Any

from promptreg.checks.case import AnyCheck, Case, texts_in
from promptreg.frozen import frozen
from promptreg.gate.plan.changes import canonical
from promptreg.gate.plan.pairs import CasePair, VersionPair
from promptreg.parsing.field_types import FileText, Json
from promptreg.parsing.scalars import as_text
from promptreg.prompts.diff import as_lines, unified

CHECKS = "checks"
_OPTIONS = ("samples", "min_pass", "max_steps", "allow_truncated", "allow_no_call")


@frozen
class Edit:
    # A variable's name, `checks`, or another key of the case.
    part: str
    # Of `checks`, each has only those that the other side lacks, one to a line.
    was: str
    now: str


def _written(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _check(check: AnyCheck) -> str:
    data = canonical(check).as_data().items()
    single = ((k, v[0] if isinstance(v, list | tuple) and len(v) == 1 else v) for k, v in data)
    return ", ".join(f"{key}: {_written(value)}" for key, value in single)


def _checks(case: Case) -> list[str]:
    return [
        f"turn {number}: " * (number > 1) + _check(check)
        for number, turn in enumerate(case.turns, 1)
        for check in turn.checks
    ]


def _asked(case: Case) -> Json:
    later = (each for turn in case.then for each in turn.tool_results)
    results = [each.as_data() for each in (*case.tool_results, *later)]
    lists = {"history": case.history, "then": [e.input for e in case.then], "tool_results": results}
    options = {name: getattr(case, name) for name in _OPTIONS}
    return (
        {name: "" if value is None else as_text(value) for name, value in options.items()}
        | {name: "\n".join(map(_written, items)) for name, items in lists.items()}
        | {name: as_text(value) for name, value in case.vars.items()}
    )


def _may_differ(pair: CasePair) -> bool:
    return pair.base_case is not pair.case and (pair.affected or not pair.unchanged)


def case_edits(pair: CasePair) -> tuple[Edit, ...]:
    """Returns how a case differs from the base's in what it asks and what it demands."""
    if pair.base_case is None or not _may_differ(pair):
        return ()
    was, now = _asked(pair.base_case), _asked(pair.case)
    edits = [Edit(name, was.get(name, ""), now.get(name, "")) for name in now | was]
    old, new = _checks(pair.base_case), _checks(pair.case)
    gone, added = ([e for e in one if e not in other] for one, other in ((old, new), (new, old)))
    edits.append(Edit(CHECKS, "\n".join(gone), "\n".join(added)))
    return tuple(each for each in edits if each.was != each.now)


def _files(case: Case) -> dict[str, str]:
    values = [each.value for check in case.all_checks for each in check.walk()]
    texts = texts_in((case.vars, case.history, case.later_inputs, values))
    return {each.path: each for each in texts if isinstance(each, FileText)}


def other_diff(pair: VersionPair) -> str:
    """Returns the diff of the judge, of the embeddings model and of the files that cases name."""
    if pair.base is None:
        return ""
    parts = {}
    for name in ("judge", "embeddings"):
        settings = (getattr(side.config, name) for side in (pair.base, pair.target))
        parts[name] = [as_lines(each.values if each else {}) for each in settings]
    for each in pair.cases:
        if each.base_case and _may_differ(each):
            was, now = _files(each.base_case), _files(each.case)
            parts |= {path: [was[path], now[path]] for path in now if path in was}
    changed = [(name, was, now) for name, (was, now) in parts.items() if was != now]
    return unified(changed) if changed else ""
