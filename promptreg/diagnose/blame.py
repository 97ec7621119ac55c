"""Which changes of a prompt edit broke a case."""

from dataclasses import dataclass, field, replace
from functools import partial

from promptreg.diagnose.edits import Difference, Edit
from promptreg.diagnose.probe import Probe, require_answer
from promptreg.diagnose.search import Edits, Search
from promptreg.errors import UsageError
from promptreg.gate.loading import load_projects
from promptreg.gate.options import Options
from promptreg.gate.plan import Entry, Pairing, counterpart, demands, pair, question
from promptreg.gate.project import Project, open_desk
from promptreg.gate.result import Report
from promptreg.gate.run import passes_lint, require_cases
from promptreg.gate.scope import Scope
from promptreg.gate.trial import Bench, Sampler, Trial, first_key, python_runner
from promptreg.prompts.version import Version
from promptreg.replies.desk import NOT_STORED, Desk, Lookup
from promptreg.replies.reply import NoReply, Reply
from promptreg.suite.case_format import Case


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
    projects = load_projects(scope, options)
    target = projects.target
    report = Blame(target=scope.target.label, base=scope.base.label if scope.base else None)
    if not passes_lint([each for each in target.findings() if each.level == "error"], report):
        return report
    target.require_prompts()
    require_cases(target, options.filters)
    with open_desk(target, options) as desk:
        edited = _edited_versions(target, projects.base, options)
        inquiries = [_Inquiry(pairing, target, base, desk, options) for pairing, base in edited]
        if not inquiries:
            raise UsageError(
                f"No prompt differs between the {report.target} and "
                f"{report.base or 'any earlier version'}. "
                "If the edit is already committed, pass --base HEAD~1."
            )
        for inquiry in inquiries:
            inquiry.run(report)
        if not (report.causes or report.unexplained or report.errors):
            report.notes.append("No case regressed.")
        if any(base is target for _, base in edited):
            report.notes.append(
                f"No prompt differs from {report.base or 'a commit'}, so the version before was "
                "used. For an edit that is already committed, pass --base HEAD~1."
            )
        if NOT_STORED in report.errors and not options.dry_run:
            report.advice.append("The search asks new questions. Run it where the model answers.")
        report.errors = list(dict.fromkeys(report.errors))
        report.take_account(desk)
    if options.dry_run:
        most = max(len(inquiry.difference.edits) for inquiry in inquiries).bit_length() + 6
        report.causes, report.unexplained = [], []
        report.notes = [
            f"These are the next calls. A guilty line takes about {most} for each case."
        ]
    return report


def _edited_versions(
    target: Project, base: Project | None, options: Options
) -> list[tuple[Pairing, Project]]:
    filters = options.filters
    versions = [
        version
        for version in filter(filters.takes_version, target.suite.versions)
        if filters.select(target.suite.prompts[version.prompt].cases)
    ]
    pairs = []
    for version in versions:
        if base is None:
            break
        before = counterpart(version, target, base)
        edited = before is not None and before.content != version.content
        if before and (edited or (version.active and _cases_differ(version, target, base))):
            pairs.append((pair(version, before, target, base, filters), base))
    for version in () if pairs else versions:
        earlier = [
            each
            for each in target.suite.prompts[version.prompt].versions
            if each.number < version.number
        ]
        if earlier and (version.active or filters.names(version)):
            pairs.append((pair(version, earlier[-1], target, target, filters), target))
    return pairs


def _cases_differ(version: Version, target: Project, base: Project) -> bool:
    now, before = (side.suite.prompts[version.prompt].cases for side in (target, base))
    return repr(now) != repr(before)


class _Inquiry:
    """The search for causes within one version's edit."""

    def __init__(
        self, pairing: Pairing, target: Project, base: Project, desk: Desk, options: Options
    ) -> None:
        self._pairing, self._desk, self._named = pairing, desk, bool(options.filters.cases)
        self._version, self._before = pairing.version, pairing.base_version or pairing.version
        self._all_cases = target.suite.prompts[self._version.prompt].cases
        self._against = (
            base.snapshot.label if self._before.name == self._version.name else self._before.name
        )
        self.difference = Difference(self._before, self._version)
        own = partial(target.recordings, self._version)
        theirs = partial(base.recordings, self._before)
        run_python = python_runner(allowed=options.allow_code)
        self._bench = Bench(target.suite.config, Lookup(desk, [own, theirs]), run_python)
        self._base_bench = replace(self._bench, lookup=Lookup(desk, [theirs, own]))
        self._causes: dict[Edits, Cause] = {}

    def _trials(self, bench: Bench, version: Version, cases: list[Case]) -> list[Trial]:
        return self._desk.resolve([Sampler(bench, version, case) for case in cases])

    def run(self, report: Blame) -> None:
        entries = [entry for entry in self._pairing.entries if self._named or not entry.case.skip]
        cases = [entry.case for entry in entries]
        trials = self._trials(self._bench, self._version, cases)
        for entry, trial in zip(entries, trials, strict=True):
            try:
                why = self._explain(entry, trial)
            except NoReply as error:
                report.errors.append(str(error))
                continue
            if why:
                report.unexplained.append(Unexplained(self._version.path, entry.case.id, why))
        try:
            self._try_undoing()
        except NoReply as error:
            report.errors.append(str(error))
        report.causes += self._causes.values()

    def _explain(self, entry: Entry, trial: Trial) -> str:
        """Adds the case to its cause, or says why it has none."""
        case, base_case = entry.case, entry.base_case
        require_answer(trial)
        if trial.outcome == "skip":
            return "it is skipped"
        if trial.outcome == "pass" and not case.has("same_as_base"):
            barely = f", though only in {trial.passes} of {len(trial.samples)} samples"
            return f"it passes{barely if trial.flaky else ''}" if self._named else ""
        if base_case is None:
            return "it is new, so there is no passing base to start from" if self._named else ""
        if question(case) != question(base_case):
            return "its own input changed, so the prompt may not be the cause"
        if demands(case) != demands(base_case):
            return "its own checks changed, so the prompt may not be the cause"
        before = require_answer(self._trials(self._base_bench, self._before, [case])[0])
        if trial.against_base(case, before.reply).outcome == "pass":
            return "it passes" if self._named else ""
        if before.outcome != "pass":
            return f"it fails in {self._against} too" if self._named else ""
        if not self.difference.edits:
            return "the prompt is the same; its recorded reply is what changed"
        probe = Probe(self._bench, self.difference, case, before.reply)
        culprits = Search(len(self.difference.edits), probe.passes).culprits(self._causes)
        if culprits is None:
            return "it is too flaky to tell: the same request both passes and fails"
        changes = [self.difference.edits[number] for number in sorted(culprits)]
        cause = Cause(self._version.path, self._against, changes, len(self.difference.edits))
        (undone,) = self._trials(self._bench, self._without(culprits), [case])
        undone = undone.against_base(case, before.reply)
        failing = next(each for each in probe.trials(culprits, 3) or () if each.outcome == "fail")
        broken = Broken(
            case.id,
            failing.reasons,
            _shown(failing.reply),
            _shown(before.reply),
            undone.outcome == "pass",
        )
        self._causes.setdefault(culprits, cause).cases.append(broken)
        if first_key(self._without(culprits), case):
            require_answer(undone)
        return ""

    def _without(self, culprits: Edits) -> Version:
        return self.difference.mixture(set(range(len(self.difference.edits))) - culprits)

    def _fixed_cases(self) -> list[Case]:
        """From stored replies alone: finding out would take two calls for every case."""
        cases = list(self._all_cases)
        now, before = (
            self._trials(replace(bench, lookup=replace(bench.lookup, live=False)), version, cases)
            for bench, version in ((self._bench, self._version), (self._base_bench, self._before))
        )
        outcomes = zip(cases, before, now, strict=True)
        return [
            case for case, old, new in outcomes if (old.outcome, new.outcome) == ("fail", "pass")
        ]

    def _try_undoing(self) -> None:
        fixed = self._fixed_cases() if self._causes else []
        for culprits, cause in self._causes.items():
            undone = self._without(culprits)
            cases = [case for case in fixed if first_key(undone, case)]
            for case, trial in zip(cases, self._trials(self._bench, undone, cases), strict=True):
                kept = require_answer(trial).outcome == "pass"
                (cause.fixes_kept if kept else cause.fixes_lost).append(case.id)


def _shown(reply: Reply | None) -> str:
    return reply.shown if reply else ""
