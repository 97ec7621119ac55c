"""Which changes of a prompt edit broke a case."""

from dataclasses import dataclass, field

from promptreg.checks.case import Case, Need
from promptreg.errors import UsageError
from promptreg.extensions.diagnosis.edits import Difference, Edit
from promptreg.extensions.diagnosis.falls import about_falls
from promptreg.extensions.diagnosis.probe import Probe, require_answer
from promptreg.extensions.diagnosis.search import Edits, Search
from promptreg.extensions.diagnosis.starting import load_with_base, prompt_of, without_apps
from promptreg.gate.compare.compare import Extent, compare
from promptreg.gate.compare.compare_case import compare_case
from promptreg.gate.plan.changes import expectations, inputs
from promptreg.gate.plan.pairs import CasePair, ProjectVersion, VersionPair
from promptreg.gate.plan.plan import counterpart, pair_versions, pair_with
from promptreg.gate.project.options import Options
from promptreg.gate.project.project import Project
from promptreg.gate.project.scope import Scope
from promptreg.gate.verdict.remarks import texts_of
from promptreg.gate.verdict.result import Report
from promptreg.identity import same
from promptreg.prompts.version import Version
from promptreg.reasons import Code
from promptreg.replies.reply import NoReply, Reply
from promptreg.run.case_outcome import run_case
from promptreg.run.case_run import CaseRun
from promptreg.run.runner import Runner
from promptreg.run.subject import fingerprint


@dataclass
class Broken:
    id: str
    reasons: list[str]
    reply_with: str
    reply_without: str
    # Whether the case passes on the target with just these changes undone.
    undoing_repairs: bool


@dataclass
class Cause:
    version: str
    against: str
    changes: list[Edit]
    of_changes: int
    cases: list[Broken] = field(default_factory=list)
    # The cases that the edit fixed, by how they do with these changes undone.
    fixes_kept: list[str] = field(default_factory=list)
    fixes_lost: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Unexplained:
    version: str
    id: str
    why: str


@dataclass(kw_only=True)
class Blame(Report):
    causes: list[Cause] = field(default_factory=list)
    unexplained: list[Unexplained] = field(default_factory=list)


def blame(scope: Scope, options: Options) -> Blame:
    report = Blame(target=scope.target.label, base=scope.base.label if scope.base else None)
    projects = load_with_base(scope, options, report)
    if projects is None:
        return report
    target = projects.target
    with target.runner(options.limits) as runner:
        edited = _edited_versions(target, projects.base, options, report)
        searches = [
            _CauseSearch(runner, pair, named=bool(options.filters.cases)) for pair in edited
        ]
        if not searches:
            raise UsageError(
                f"No prompt differs between the {report.target} and "
                f"{report.base or 'any earlier version'}. "
                "If the edit is already committed, pass --base HEAD~1."
            )
        errors = [error for search in searches for error in search.run(report)]
        report.errors += dict.fromkeys(map(str, errors))
        in_doubt = not (errors or options.filters.on_cases) and _note_falls(runner, edited, report)
        if not (report.causes or report.unexplained or report.errors or in_doubt):
            report.notes.append("No case regressed.")
        if any(pair.base and pair.base.project is target for pair in edited):
            report.notes.append(
                f"No prompt differs from {report.base or 'a commit'}, so the version before was "
                "used. For an edit that is already committed, pass --base HEAD~1."
            )
        if any(error.code is Code.OFFLINE for error in errors) and not options.limits.dry_run:
            report.advice.append("The search asks new questions. Run it where the model answers.")
        report.take_account(runner.account())
    if options.limits.dry_run:
        most = max(len(search.difference.edits) for search in searches).bit_length() + 6
        report.causes, report.unexplained = [], []
        report.notes = [
            f"These are the next calls. A guilty line takes about {most} for each case."
        ]
    return report


def _note_falls(runner: Runner, edited: list[VersionPair], report: Blame) -> bool:
    """Says what the gate finds across cases, and returns whether there was anything to say."""
    versions = compare(runner, edited, Extent(score_rules=True, conduct=False))
    remarks = [remark for version in versions for remark in about_falls(version)]
    report.notes += (
        f"{text}. The fall is spread over many cases, so no line is named for it."
        for text in texts_of("block", remarks)
    )
    report.warnings += texts_of("warning", remarks)
    report.errors += texts_of("error", remarks)
    return bool(remarks)


def _edited_versions(
    target: Project, base: Project | None, options: Options, report: Blame
) -> list[VersionPair]:
    filters = options.filters
    chosen = [
        version
        for version in filter(filters.takes_version, target.suite.versions)
        if filters.select(target.cases(version))
    ]
    versions = without_apps(chosen, report.notes.append)
    pairs = [
        pair_with(version, target, base, filters)
        for version in versions
        if base and _is_edited(version, target, base)
    ]
    for version in () if pairs else versions:
        earlier = [
            each
            for each in target.suite.prompts[version.prompt].versions
            if each.number < version.number
        ]
        if earlier and filters.runs(version):
            pairs.append(pair_versions(version, earlier[-1], target, target, filters))
    return pairs


def _is_edited(version: Version, target: Project, base: Project) -> bool:
    """Whether the version's prompt is edited, or the cases of an active version are."""
    before = counterpart(version, target, base)
    if before is None:
        return False
    if before.content != version.content:
        return True
    return version.active and not same(target.cases(version), base.cases(before))


class _CauseSearch:
    """The search for causes within one version's edit."""

    def __init__(self, runner: Runner, pair: VersionPair, *, named: bool) -> None:
        assert pair.base and pair.against
        self._versions = pair
        self._runner, self._named, self._against = runner, named, pair.against
        self._pairs = [each for each in pair.cases if named or not each.case.skip]
        # The base's prompt is graded as the target's is, so that only the prompt differs.
        self._target, self._base = pair.target, pair.base._replace(project=pair.target.project)
        self.difference = Difference(prompt_of(pair.base), prompt_of(pair.target))
        self._causes: dict[Edits, Cause] = {}

    def _runs(self, version: ProjectVersion, cases: list[Case]) -> list[CaseRun]:
        return self._runner.run(run_case(self._runner, version.job(case)) for case in cases)

    async def _as_the_gate(self, pair: CasePair) -> CaseRun:
        """Runs a case with its appeal, so no line is blamed for what the gate calls bad luck."""
        if pair.case.needs(Need.BASE):
            return await run_case(self._runner, self._target.job(pair.case))
        return (await compare_case(self._runner, self._versions, pair)).run

    def _held_to(self, before: CaseRun, case: Case, run: CaseRun) -> CaseRun:
        held = self._runner.grade_against_base(before.transcript, self._target.job(case), run)
        return self._runner.run([held])[0]

    def run(self, report: Blame) -> list[NoReply]:
        """Returns what kept it from finishing."""
        errors = []
        compared = self._runner.run(map(self._as_the_gate, self._pairs))
        for pair, run in zip(self._pairs, compared, strict=True):
            try:
                if why := self._explain(pair, run):
                    path = self._target.version.path
                    report.unexplained.append(Unexplained(path, pair.case.id, why))
            except NoReply as error:
                errors.append(error)
        try:
            self._try_undoing()
        except NoReply as error:
            errors.append(error)
        report.causes += self._causes.values()
        return errors

    def _explain(self, pair: CasePair, run: CaseRun) -> str:
        """Adds the case to its cause, or says why it has none."""
        case, base_case = pair.case, pair.base_case
        require_answer(run)
        if run.cut_short:
            raise NoReply(run.cut_short.text, run.cut_short.code)
        if run.outcome == "skip":
            return "it is skipped"
        if run.outcome == "pass" and not case.needs(Need.BASE):
            barely = f", though only in {run.passes} of {len(run.samples)} samples"
            return f"it passes{barely if run.flaky else ''}" if self._named else ""
        if run.appeal and run.unreliable:
            return f"it was already unreliable: {run.appeal.base_rate} before this edit"
        if base_case is None:
            return "it is new, so there is no passing base to start from" if self._named else ""
        if inputs(case) != inputs(base_case):
            return "its own input changed, so the prompt may not be the cause"
        if expectations(case) != expectations(base_case):
            return "its own checks changed, so the prompt may not be the cause"
        before = require_answer(self._runs(self._base, [case])[0])
        if self._held_to(before, case, run).outcome == "pass":
            return "it passes" if self._named else ""
        if before.unreliable:
            return f"it is unreliable in {self._against} too"
        if before.outcome != "pass":
            return f"it fails in {self._against} too" if self._named else ""
        if not self.difference.edits:
            return "the prompt is the same; its recorded reply is what changed"
        return self._search(case, before)

    def _search(self, case: Case, before: CaseRun) -> str:
        edits = self.difference.edits
        probe = Probe(self._runner, self._target.job(case), self.difference, before.transcript)
        culprits = Search(len(edits), probe.passes).culprits(self._causes)
        if culprits is None:
            return "it is too flaky to tell: the same request both passes and fails"
        changes = [edits[number] for number in sorted(culprits)]
        cause = Cause(self._target.version.path, self._against, changes, len(edits))
        without = self._without(culprits)
        undone = self._held_to(before, case, self._runs(without, [case])[0])
        failing = next(each for each in probe.runs(culprits, 3) or () if each.outcome == "fail")
        broken = Broken(
            case.id,
            failing.reasons,
            _shown(failing.reply),
            _shown(before.reply),
            undone.outcome == "pass",
        )
        self._causes.setdefault(culprits, cause).cases.append(broken)
        if fingerprint(without.version, case):
            require_answer(undone)
        return ""

    def _without(self, culprits: Edits) -> ProjectVersion:
        kept = set(range(len(self.difference.edits))) - culprits
        return self._target._replace(version=self.difference.mixture(kept))

    def _fixed_cases(self) -> list[Case]:
        """Lists the fixed cases from stored replies alone, as asking would take two calls each."""
        project, version, _ = self._target
        cases = list(project.cases(version))
        now, before = (self._runs(each.stored_only(), cases) for each in (self._target, self._base))
        outcomes = zip(cases, before, now, strict=True)
        return [
            case for case, old, new in outcomes if (old.outcome, new.outcome) == ("fail", "pass")
        ]

    def _try_undoing(self) -> None:
        fixed = self._fixed_cases() if self._causes else []
        for culprits, cause in self._causes.items():
            undone = self._without(culprits)
            cases = [case for case in fixed if fingerprint(undone.version, case)]
            for case, run in zip(cases, self._runs(undone, cases), strict=True):
                kept = require_answer(run).outcome == "pass"
                (cause.fixes_kept if kept else cause.fixes_lost).append(case.id)


def _shown(reply: Reply | None) -> str:
    return reply.shown if reply else ""
