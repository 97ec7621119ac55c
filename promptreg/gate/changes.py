"""Whether a change edits a case, and whether it can alter the case's outcome."""

from dataclasses import replace

from promptreg.checks.case import Case
from promptreg.checks.check import Need
from promptreg.gate.pairs import CasePair, ProjectVersion
from promptreg.gate.project import Project
from promptreg.prompts.version import Version
from promptreg.run.subject import fingerprint
from promptreg.suite.config import Config


def inputs(case: Case) -> str:
    return repr((case.vars, case.history))


def _extends(case: Case, base_case: Case, base_version: Version) -> bool:
    """It has only gained variables that the base's prompt does not read."""
    added = case.vars.keys() - base_case.vars.keys()
    if not added or added & base_version.variables or case.needs(Need.CODE):
        return False
    earlier = {name: value for name, value in case.vars.items() if name not in added}
    return inputs(replace(case, vars=earlier)) == inputs(base_case)


def expectations(case: Case) -> str:
    """Text, since == would take 1 for true."""
    return repr((case.checks, case.samples, case.min_pass, case.allow_truncated))


def _terms(case: Case) -> tuple[object, ...]:
    seen_by_code = (case.category, case.tags) if case.needs(Need.CODE) else ()
    return case.severity, case.known_failure, bool(case.skip), expectations(case), seen_by_code


def _policy(config: Config) -> tuple[object, ...]:
    sampling = config.min_samples, set(config.one_strike)
    return set(config.must_pass), config.max_score_drop, config.min_score, sampling


def replies_changed(
    version: Version, base_version: Version, target: Project, base: Project
) -> tuple[set[str], set[str]]:
    """The keys whose recorded replies differ, and the cases that are recorded under them."""
    if target.recordings_id(version) == base.recordings_id(base_version):
        return set(), set()
    own = target.recordings(version)
    changed = {*own.lines} ^ {*base.recordings(base_version).lines}
    keys = {line.key for line in changed}
    return keys, {line.case for line in (*changed, *own.lines) if line.key in keys}


class Changes:
    def __init__(self, target: ProjectVersion, base: ProjectVersion) -> None:
        self._now, self._before = now, before = target.version, base.version
        self._affects_all = (
            _policy(target.config) != _policy(base.config)
            or now.active != before.active
            or repr(now.schema) != repr(before.schema)
        )
        graders = {
            Need.JUDGE: (target.config.judge, base.config.judge),
            Need.EMBEDDINGS: (target.config.embeddings, base.config.embeddings),
        }
        self._graders = [need for need, (new, old) in graders.items() if repr(new) != repr(old)]
        self._edited = now.content != before.content
        self._keys, self._rerecorded = replies_changed(now, before, target.project, base.project)

    def pair(self, case: Case, base_case: Case | None) -> CasePair:
        if base_case is None:
            return CasePair(case)
        if _terms(case) != _terms(base_case):
            return CasePair(case, base_case)
        same_inputs = inputs(case) == inputs(base_case)
        unchanged = same_inputs or _extends(case, base_case, self._before)
        return CasePair(case, base_case, unchanged, self._affects(case, base_case, same_inputs))

    def _affects(self, case: Case, base_case: Case, same_inputs: bool) -> bool:
        if self._affects_all or case.id in self._rerecorded or any(map(case.needs, self._graders)):
            return True
        if not same_inputs and case.needs(Need.CODE):
            return True
        if same_inputs and not self._edited:
            return bool(self._keys) and fingerprint(self._now, case) in self._keys
        now = fingerprint(self._now, case)
        return now is None or now in self._keys or now != fingerprint(self._before, base_case)
