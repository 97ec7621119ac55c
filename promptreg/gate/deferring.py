"""Lets a commit or a push go on, if that is asked for, when its replies cannot be had.

It is never a pass. `project/unchecked.py` sees to it that later changes do not take it for one.
"""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from promptreg.gate.prepare import Prepared, prepare
from promptreg.gate.project.moves import load_former
from promptreg.gate.project.project import Project
from promptreg.gate.project.scope import Scope
from promptreg.gate.project.unchecked import DeferredChanges, without_unchecked
from promptreg.gate.recording.replaying import replays, run_all
from promptreg.gate.verdict.assess import Assessment
from promptreg.gate.verdict.compared import ComparedCase, ComparedVersion
from promptreg.gate.verdict.remarks import Remark
from promptreg.reasons import Code
from promptreg.replies.replies import ReplyMode
from promptreg.run.case_run import CaseRun
from promptreg.run.runner import Runner
from promptreg.snapshot.snapshot import Snapshot
from promptreg.wording import some

# These say nothing of the change itself, as an unknown model or a rejected request may.
_OUT_OF_REACH = {Code.KEY_MISSING, Code.OFFLINE, Code.UNAVAILABLE}
_Codes = set[Code | None]


class Deferral(NamedTuple):
    # How many cases go through unchecked.
    cases: int = 0
    # If none does: what the user can do about the replies that could not be had.
    ways_on: Sequence[str] = ()


def defer(
    runner: Runner, prepared: Prepared, versions: list[ComparedVersion], assessed: Assessment
) -> Deferral:
    """Defers a hook's run if nothing but missing replies stands in its way, and notes that."""
    scope, options, project = prepared.scope, prepared.options, prepared.target
    is_hook = scope.is_hook and scope.target.repository.hook.is_under_git
    if not is_hook or assessed.blocks or options.limits.dry_run:
        return Deferral()
    cases = [each for compared in versions for each in compared.cases]
    runs = [each.run for each in cases]
    if scope.occasion == "push" and project.keeps_recordings and _is_asked(scope):
        # A push needs every case's replies, also those that another's commit left out.
        whole = run_all(runner, project, project.suite.versions, ReplyMode.LIVE)
        runs = max(runs, whole, key=_count_errors)
    codes = _error_codes(runs, assessed)
    if not codes:
        return Deferral()
    refusal = _refusal(prepared, codes, cases)
    if refusal or not _is_asked(scope):
        return Deferral(ways_on=list(_ways_on(scope, codes, refusal)))
    DeferredChanges(scope.target.repository).add(project.suite.config.place.file, scope)
    # With no error of a case's own, it is a doubt across the cases that leaves them unchecked.
    return Deferral(_count_errors(runs) or len(cases))


def _count_errors(runs: list[CaseRun]) -> int:
    return sum(run.outcome == "error" for run in runs)


def _error_codes(runs: list[CaseRun], assessed: Assessment) -> _Codes:
    errors = [e.outcome for run in runs if run.outcome == "error" for e in run.results("error")]
    of_cases = {each.reason for each in errors}
    others = (e for e in assessed.remarks if e.kind == "error" and e.text not in of_cases)
    return {each.code for each in errors} | {each.code for each in others}


def _is_asked(scope: Scope) -> bool:
    if variable := os.environ.get("PROMPTREG_DEFER"):
        return variable.lower() in ("1", "true", "yes", "on")
    return scope.target.repository.ask("config", "--type=bool", "promptreg.defer") == "true"


def _refusal(prepared: Prepared, codes: _Codes, cases: list[ComparedCase]) -> str:
    """Says why this run may not be deferred. Empty if it may."""
    scope, must_pass = prepared.scope, prepared.target.suite.config.must_pass
    repository = scope.target.repository
    if codes - _OUT_OF_REACH:
        return "Only a missing key or a provider that is out of reach can be deferred."
    if repository.hook.is_in_ci:
        return "Nothing is deferred while `CI` is set."
    if scope.occasion == "push" and repository.history.is_trunk(scope.pushed_ref):
        return "The default branch takes nothing unchecked. To defer, push to another branch."
    if failing := [
        each.case.id
        for each in cases
        if each.run.outcome == "error" and each.case.guards(must_pass)
        if any(each.run.results("fail"))
    ]:
        return f"This cannot be deferred, since a stored reply already fails {some(failing)}."
    return ""


def _ways_on(scope: Scope, codes: _Codes, refusal: str) -> Iterator[str]:
    if not codes & _OUT_OF_REACH:
        yield f"Once that is mended, {scope.occasion} again."
    elif codes != {Code.OFFLINE}:
        yield (
            "A key goes in the environment, or in an untracked .env file. Once there is one and "
            f"the provider answers, {scope.occasion} again."
        )
    yield refusal or (
        f"To {scope.occasion} now and leave the check for later, run `git config promptreg.defer "
        "true`, or set PROMPTREG_DEFER=1 for one command."
    )


def past_deferred(prepared: Prepared) -> Prepared:
    """Prepares anew, against what was last checked, if this clone has deferred a base."""
    scope = prepared.scope
    deferred = DeferredChanges(scope.target.repository)
    is_unrelated = prepared.untouched and scope.occasion != "push" and not scope.others
    if is_unrelated or not any(map(deferred.are_in, scope.accepted)):
        return prepared
    return _against(prepared, without_unchecked(scope, deferred.are_in)) or prepared


def past_unrecorded(
    runner: Runner, prepared: Prepared, versions: list[ComparedVersion]
) -> Prepared | None:
    """Prepares anew, against what was last recorded, if a base fails where nobody has looked."""
    if not any(_is_unseen_failure(each, case) for each in versions for case in each.cases):
        return None
    deferred = DeferredChanges(prepared.scope.target.repository)

    def is_unchecked(state: Snapshot) -> bool:
        if deferred.are_in(state):
            return True
        project = load_former(prepared.target, state)
        is_due = project.suite.loads and _should_be_recorded(project)
        return is_due and not replays(runner, project, project.suite.versions)

    return _against(prepared, without_unchecked(prepared.scope, is_unchecked))


def _is_unseen_failure(compared: ComparedVersion, case: ComparedCase) -> bool:
    base = compared.pair.base_of(case.pair)
    if not (base and case.base_run and case.run.outcome == case.base_run.outcome == "fail"):
        return False
    if case.case.known_failure or not _should_be_recorded(base.project):
        return False
    recorded = base.project.recordings(base.version).by_key
    return any(request.key not in recorded for request, _ in case.base_run.samples[0].calls)


def _should_be_recorded(project: Project) -> bool:
    return project.keeps_recordings or bool(project.suite.config.stage_recordings)


def _against(prepared: Prepared, scope: Scope) -> Prepared | None:
    if scope is prepared.scope:
        return None
    anew = prepare(scope, prepared.options)
    note = Remark("note", "This also answers for earlier commits that were never checked.")
    return anew if anew.stopped else anew.saying(note)


def settle(prepared: Prepared) -> None:
    """Forgets the deferred changes that a hook has now found good."""
    scope, options = prepared.scope, prepared.options
    is_whole = not (options.filters or options.limits.dry_run or scope.names_base)
    if is_whole and scope.is_hook:
        config = prepared.target.suite.config.place.file
        DeferredChanges(scope.target.repository).settle(config, scope.target)
