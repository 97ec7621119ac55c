"""`promptreg add --from`: writes the cases, and says what became of the rest of the logs."""

import re
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

from promptreg import limits
from promptreg.cli.output import say
from promptreg.cli.setup import scaffold
from promptreg.errors import UsageError
from promptreg.extensions.importers.logs import selection as reasons
from promptreg.extensions.importers.logs.drafts import NOT_EMPTY, LogOptions
from promptreg.extensions.importers.logs.selection import Selection, Skipped
from promptreg.extensions.importers.logs.sensitive import sensitive_kinds
from promptreg.parsing.field_types import Json
from promptreg.parsing.yaml_writer import to_yaml
from promptreg.suite.loading import Suite
from promptreg.wording import plural, some

_MOST_CONFLICTS = 10
_REMEDIES = {
    reasons.OTHER_SYSTEM: "Pass --any-system to take these too.",
    reasons.NO_MATCH: "Compare one with what `promptreg show CASE` prints.",
    reasons.NO_REQUEST: "Spans hold messages only if the instrumentation captures content.",
    "not a whole JSON value": "A log has one on each line, as `jq -c` writes it.",
}


def add_from_logs(
    arguments: Namespace,
    root: Path,
    suite: Suite,
    prompt: str | None,
    labels: Json,
    checks: list[Json],
) -> tuple[str, list[str]]:
    """Returns the start of the new ids, and the new files, of which each prompt gets one."""
    logs = arguments.logs
    name = arguments.id or name_of_log(logs[0])
    options = LogOptions(
        name, labels, checks, arguments.expect, arguments.limit, prompt, arguments.any_system
    )
    selection = Selection(suite, options)
    for log in logs:
        selection.read(log)
    by_prompt: dict[str, list[Json]] = {}
    for draft in selection.drafts:
        by_prompt.setdefault(draft.match.version.prompt, []).append(draft.written(options))
    files = {
        free_path(root, suite, prompt, options.name): "".join(to_yaml([case]) for case in cases)
        for prompt, cases in by_prompt.items()
    }
    scaffold.create(root, files)
    cases = [case for own in by_prompt.values() for case in own]
    say(
        *counts(len(cases), selection.duplicates, selection.skipped),
        *_advice(selection, cases, options),
        *_conflicts(selection),
        *warnings_about(cases),
    )
    if not cases and not selection.duplicates:
        raise UsageError(
            f"No request in {some(logs)} could be made into a case. "
            "If it is a table, name its columns, as in --map input=question."
        )
    return name, list(files)


def name_of_log(path: str) -> str:
    stem = Path(path).name.partition(".")[0]
    return re.sub(r"\W+", "-", stem)[:40].strip("-") or "log"


def free_path(root: Path, suite: Suite, prompt: str, name: str) -> str:
    names = (name if number == 1 else f"{name}-{number}" for number in count(1))
    paths = (scaffold.further_case_path(suite, prompt, each) for each in names)
    return next(path for path in paths if not (root / path).exists())


def counts(added: int, duplicates: int, skipped: dict[str, Skipped]) -> Iterator[str]:
    dropped = f" Dropped {plural(duplicates, 'duplicate')}." if duplicates else ""
    yield f"Added {plural(added, 'case')}.{dropped}"
    for reason, where in skipped.items():
        yield f"Skipped {where}: {reason}. {_REMEDIES.get(reason, '')}".rstrip()


def _advice(selection: Selection, cases: list[Json], options: LogOptions) -> Iterator[str]:
    if selection.is_full and len(cases) != options.limit:
        yield (
            f"Stopped early: one run adds at most {reasons.MOST_CASES:,} cases or "
            f"{reasons.MOST_BYTES // limits.MIB} MiB. Run it again for the next ones."
        )
    if others := selection.with_other_system:
        yield f"{plural(others, 'case')} had another system prompt in the log, or none."
    if any("expected" in case for case in cases):
        yield "`expected` is what the model replied, which may be wrong. Review it."
    lacking = Counter(draft.why_not_expected for draft in selection.drafts if options.expect)
    for why, number in lacking.items():
        if why:
            yield f"No `expected` for {plural(number, 'case')}: {why}."
    if bare := sum(case.get("checks") == [NOT_EMPTY] for case in cases):
        yield f"For {plural(bare, 'case')}, the only check is a reply that is not empty."


def _conflicts(selection: Selection) -> Iterator[str]:
    for case_id, answers in islice(selection.conflicts.items(), _MOST_CONFLICTS):
        yield f"Warning: {case_id} has two answers: {answers}."
    if rest := list(selection.conflicts)[_MOST_CONFLICTS:]:
        yield f"Warning: so it is with {some(rest, 20)}."


def warnings_about(cases: list[Json]) -> Iterator[str]:
    ids_by_kind: dict[str, list[str]] = {}
    for case in cases:
        for kind in sensitive_kinds(case):
            ids_by_kind.setdefault(kind, []).append(case["id"])
    for kind, ids in ids_by_kind.items():
        yield f"Warning: what looks like {kind} is in {some(ids, 20)}. Do not commit it."
