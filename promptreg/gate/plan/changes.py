"""Whether a change edits a case, and whether it can alter the case's outcome."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from promptreg.checks.case import Case, Check, Need
from promptreg.checks.kinds.python import PythonFunction
from promptreg.gate.plan.pairs import CasePair, ProjectVersion
from promptreg.gate.project.project import Project
from promptreg.identity import identity_of, same
from promptreg.parsing.field_types import FileText
from promptreg.prompts.version import Version
from promptreg.run.subject import fingerprint


def canonical(value: Any, *, as_written: bool = False) -> Any:
    """Returns the value with keys in order.

    `as_written` puts a file's path in place of its text.
    """
    if isinstance(value, Check):
        return replace(value, value=canonical(value.value, as_written=as_written))
    if isinstance(value, PythonFunction) and not as_written:
        return value.name, value.code  # the same function, wherever its file has moved
    if isinstance(value, dict):
        return {key: canonical(value[key], as_written=as_written) for key in sorted(value)}
    if isinstance(value, list | tuple):
        return [canonical(item, as_written=as_written) for item in value]
    return ("file", value.path) if as_written and isinstance(value, FileText) else value


def spelled(value: Any) -> str:
    """Returns text that is equal for two values that differ at most in the order of their keys."""
    return identity_of(canonical(value))


def inputs(case: Case, *, as_written: bool = False) -> str:
    """Returns the case's inputs as text, since == would take 1 for true."""
    files = [each.name if as_written else each.sha256 for each in case.attachments]
    return identity_of(
        canonical((case.vars, case.history, case.later_inputs, files), as_written=as_written)
    )


def edited_defaults(cases: Sequence[Case], base_cases: Sequence[Case]) -> set[str]:
    """Names the variables that cases share, and that were edited for several of them at once.

    Such a variable is part of what every case is asked, as the prompt is. It is told by its values,
    since it may come from `defaults`, an anchor or a column.
    """
    now, before = (
        Counter((name, identity_of(value)) for case in side for name, value in case.vars.items())
        for side in (cases, base_cases)
    )
    edited = {
        name
        for one, other in ((now, before), (before, now))
        for (name, value), count in one.items()
        if count > 1 and (name, value) not in other
    }

    def repeats(name: str, side: Counter[tuple[str, str]]) -> bool:
        counts = [count for (each, _), count in side.items() if each == name]
        return 2 * len(counts) <= sum(counts)

    return {name for name in edited - {"input"} if repeats(name, now) and repeats(name, before)}


def own_inputs(case: Case, defaults: Collection[str]) -> str:
    """Returns its inputs without those variables, unless they are all that it has."""
    own = {name: value for name, value in case.vars.items() if name not in defaults}
    is_left = own or case.history or case.attachments
    return inputs(replace(case, vars=own) if is_left else case, as_written=True)


def expectations(case: Case, *, as_written: bool = False) -> str:
    turns = (turn.written_checks if as_written else turn.checks for turn in case.turns)
    checks = [sorted(map(identity_of, canonical(each, as_written=as_written))) for each in turns]
    return identity_of((checks, allowances(case)))


def written_checks(case: Case) -> list[set[str]]:
    """Returns each turn's checks, before any variable was filled in."""
    turns = (canonical(turn.written_checks, as_written=True) for turn in case.turns)
    return [set(map(identity_of, checks)) for checks in turns]


def allowances(case: Case) -> tuple[object, ...]:
    return case.samples, case.min_pass, case.allow_truncated, case.allow_no_call


def raw_inputs(case: Case) -> tuple[object, ...]:
    return case.vars, case.history, case.later_inputs, case.attachments


def _labels(case: Case) -> tuple[object, ...]:
    seen_by_code = (case.category, case.tags) if case.needs(Need.CODE) else ()
    return case.severity, case.known_failure, bool(case.skip), seen_by_code


def _same_expectations(case: Case, base_case: Case) -> bool:
    exact = (identity_of((c.checks, c.then, allowances(c))) for c in (case, base_case))
    return len(set(exact)) == 1 or expectations(case) == expectations(base_case)


def _is_unedited(
    part: Callable[..., str], case: Case, base_case: Case, base_version: Version
) -> bool:
    """Whether this part of the case is as the base has it.

    An edit to a file that the case names is no edit of the case. Nor is a new variable that the
    base's prompt does not read.
    """
    added = case.vars.keys() - base_case.vars.keys()
    read_by_code = case.needs(Need.CODE) or base_version.runs_code
    if added and not (added & base_version.variables or read_by_code):
        case = replace(case, vars={name: case.vars[name] for name in case.vars.keys() - added})
    return any(
        part(case, as_written=each) == part(base_case, as_written=each) for each in (False, True)
    )


def _policy(side: ProjectVersion) -> tuple[object, ...]:
    config = side.config
    sampling = config.min_samples, set(config.one_strike)
    return set(config.must_pass), side.policy, sampling


def replies_changed(
    version: Version, base_version: Version, target: Project, base: Project
) -> tuple[set[str], set[str]]:
    """Returns the keys whose recorded replies differ, and the cases recorded under them."""
    if target.recordings_id(version) == base.recordings_id(base_version):
        return set(), set()
    own = target.recordings(version)
    changed = {*own.lines} ^ {*base.recordings(base_version).lines}
    keys = {line.key for line in changed}
    cases = {line.case for line in (*changed, *own.lines) if line.key in keys}
    # A case with no lines of its own is known only by its first request, which it shares with one
    # of these. What changed may be a later sample of that request, or a verdict on it.
    return keys | {line.key for line in own.lines if line.case in cases}, cases


class Changes:
    def __init__(self, target: ProjectVersion, base: ProjectVersion) -> None:
        now, before = target.version, base.version
        self._before = before
        self._cases = target.project.cases(now), base.project.cases(before)
        self._fingerprint = partial(fingerprint, now)
        self._affects_all = (
            _policy(target) != _policy(base)
            or now.active != before.active
            or not same(now.schema, before.schema)
        )
        graders = {
            Need.JUDGE: (target.config.judge, base.config.judge),
            Need.EMBEDDINGS: (target.config.embeddings, base.config.embeddings),
        }
        self._graders = [need for need, (new, old) in graders.items() if not same(new, old)]
        self._edited = now.content != before.content
        self._keys, self._rerecorded = replies_changed(now, before, target.project, base.project)

    def pair(self, case: Case, base_case: Case | None) -> CasePair:
        if base_case is None:
            return CasePair(case)
        if case is base_case:  # from a file that is the same on both sides
            return CasePair(case, case, True, self._affects(case, case, same_inputs=True))
        # Exactly, since the order of a value's own keys is no edit, but does reach the model.
        same_inputs = same(raw_inputs(case), raw_inputs(base_case))
        same_checks = _same_expectations(case, base_case)
        unedited = partial(_is_unedited, case=case, base_case=base_case, base_version=self._before)
        asks_same = same_inputs or unedited(inputs)
        reached = self._affects(case, base_case, same_inputs)
        if (
            _labels(case) == _labels(base_case)
            and asks_same
            and (same_checks or unedited(expectations))
        ):
            # A renamed case runs, from stored replies, so that it is recorded under its new id.
            return CasePair(
                case, base_case, True, reached or not same_checks or case.id != base_case.id
            )
        # A new marker is how a loss is accepted.
        accepted = case.known_failure not in ("", base_case.known_failure)
        comparable = not (accepted or base_case.skip) and (
            asks_same or self._asks_its_own(case, base_case)
        )
        return CasePair(case, base_case, comparable=comparable and reached)

    @cached_property
    def _edited_defaults(self) -> set[str]:
        return edited_defaults(*self._cases)

    def _asks_its_own(self, case: Case, base_case: Case) -> bool:
        """Whether only variables differ that it shares with others, or that no prompt is sent."""
        if len({own_inputs(each, self._edited_defaults) for each in (case, base_case)}) == 1:
            return True
        is_sent_same = self._fingerprint(case) == (self._fingerprint(base_case) or "")
        return (
            is_sent_same
            and same(case.later_inputs, base_case.later_inputs)
            and not case.needs(Need.CODE)
        )

    def _affects(self, case: Case, base_case: Case, same_inputs: bool) -> bool:
        if self._affects_all or case.id in self._rerecorded or any(map(case.needs, self._graders)):
            return True
        if not same_inputs and case.needs(Need.CODE):
            return True
        if not same_inputs and not same(case.later_inputs, base_case.later_inputs):
            return True  # the fingerprint is of the first request alone
        if same_inputs and not self._edited:
            return bool(self._keys) and self._fingerprint(case) in self._keys
        now = self._fingerprint(case)
        return now is None or now in self._keys or now != fingerprint(self._before, base_case)
