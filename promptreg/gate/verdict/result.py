"""What a run found. The field names are those of the JSON report."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, field
from datetime import UTC, datetime
from typing import Literal

from promptreg.checks.outcome import Status
from promptreg.frozen import frozen, mutable
from promptreg.gate.interface.versions import InterfaceChange
from promptreg.gate.verdict.decision import Change, is_old_failure
from promptreg.gate.verdict.edits import Edit
from promptreg.gate.verdict.evidence import Evidence
from promptreg.gate.verdict.field_result import CaseField, FieldResult
from promptreg.gate.verdict.model_result import ModelResult
from promptreg.gate.verdict.remarks import STAND_IN, Remark
from promptreg.gate.verdict.steps import Parting, Step
from promptreg.gate.verdict.weakening import REFUSED, Weakening, summed_up
from promptreg.lint.linter import Finding
from promptreg.parsing.attachment import Attachment
from promptreg.parsing.findings import Place
from promptreg.replies.live.budget import Budget, Estimate
from promptreg.run.case_run import CaseOutcome
from promptreg.run.runner import Account
from promptreg.unreported import UNREPORTED

EXIT_CODES = {"passed": 0, "blocked": 1, "error": 3}


@frozen
class CheckOutcome:
    # A check's kind, `schema.json`, or `reply` for the reply as a whole.
    kind: str
    outcome: Status
    reason: str
    # What the judge gave a `rubric`, from 1 to 5.
    score: int | None = None


@frozen
class CaseResult:
    prompt: str
    version: str
    id: str
    category: str
    severity: str
    outcome: CaseOutcome
    change: Change | None
    place: Place = field(repr=False, metadata=UNREPORTED, compare=False)
    blocking: bool = False
    flaky: bool = False
    input: str = ""
    reply: str | None = None
    base_reply: str | None = None
    base_outcome: str | None = None
    reasons: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    # Those of the reasons and warnings that are new with this change.
    news: tuple[str, ...] = field(default=(), kw_only=True, repr=False, metadata=UNREPORTED)
    # Why a failure that would block does not.
    excuse: str = ""
    # Why a failure with no excuse could not have blocked alone.
    exemption: str = field(default="", kw_only=True)
    judge_reasons: tuple[str, ...] = ()
    samples: int = 0
    passes: int = 0
    # It fails, but did so too often before the edit for that to be a regression.
    unreliable: bool = False
    # The base's samples in an appeal. Both are 0 if there was none.
    base_samples: int = 0
    base_passes: int = 0
    # Of the sample that decided the outcome.
    checks: tuple[CheckOutcome, ...] = ()
    # The mean of its rubrics' scores, over its samples and over the base's.
    score: float | None = field(default=None, kw_only=True)
    base_score: float | None = field(default=None, kw_only=True)
    # Those of `expected`, in the same sample.
    fields: tuple[CaseField, ...] = field(default=(), kw_only=True)
    # With --model, the name of the model that it ran on.
    model: str = field(default="", kw_only=True)
    # Each call of a conversation or an application, in the runs that `reply` and `base_reply` end.
    steps: tuple[Step, ...] = field(default=(), kw_only=True)
    base_steps: tuple[Step, ...] = field(default=(), kw_only=True)
    parting: Parting | None = field(default=None, kw_only=True)
    attachments: tuple[Attachment, ...] = field(default=(), kw_only=True)
    # How it differs from the base's case.
    edits: tuple[Edit, ...] = field(default=(), kw_only=True)
    # For the HTML page. None for a removed case.
    evidence: Evidence | None = field(
        default=None, kw_only=True, repr=False, metadata=UNREPORTED, compare=False
    )

    _reported_properties = ("file", "line")

    @property
    def file(self) -> str:
        return self.place.file

    @property
    def line(self) -> int:
        return self.place.position[0]

    @property
    def is_old_failure(self) -> bool:
        return is_old_failure(self.outcome, self.change, self.excuse)


@frozen
class Tally:
    total: int = 0
    passed: int = 0
    failed: int = 0
    errors: int = 0
    skipped: int = 0

    _reported_properties = ("pass_rate",)

    @classmethod
    def of(cls, cases: Iterable[CaseResult]) -> "Tally":
        return cls.of_outcomes([case.outcome for case in cases if case.change != "removed"])

    @classmethod
    def of_outcomes(cls, outcomes: list[CaseOutcome]) -> "Tally":
        count = outcomes.count
        return cls(len(outcomes), count("pass"), count("fail"), count("error"), count("skip"))

    @property
    def ran(self) -> int:
        return self.total - self.skipped

    @property
    def pass_rate(self) -> float | None:
        """The share that passed, with errors counted against it. None if nothing ran."""
        return self.passed / self.ran if self.ran else None


@frozen
class Summary(Tally):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    # None if a price or a token count is unknown.
    cost_usd: float | None = 0.0


@frozen
class VersionResult:
    prompt: str
    version: str
    path: str
    active: bool
    # "v6" for another version, else the base's label. None if nothing was compared.
    against: str | None
    tally: Tally
    # Of the same cases. None unless the base's outcome is known for all of them.
    base_passed: int | None
    # A unified diff of the prompt's files.
    diff: str = ""
    # The same of the judge, the embeddings model and the files that cases name.
    other_diff: str = field(default="", kw_only=True)
    # With --model, the name of the model that it ran on.
    model: str = field(default="", kw_only=True)
    # How many of its prompt's cases are not in the run, being unaffected or filtered out.
    left_out: int = field(default=0, kw_only=True)
    # The mean of its cases' `score`. If the base has any, both are over the cases that have both.
    mean_score: float | None = field(default=None, kw_only=True)
    base_mean_score: float | None = field(default=None, kw_only=True)
    # How many of its prompt's cases have `expected`, whether they ran or not.
    expecting: int = field(default=0, kw_only=True, repr=False, metadata=UNREPORTED)

    @property
    def whole_diff(self) -> str:
        return "\n".join(filter(None, (self.diff, self.other_diff)))

    @property
    def label(self) -> str:
        return f"{self.path} on {self.model}" if self.model else self.path


@mutable
class Report:
    """What every command that can call a model tells."""

    _: KW_ONLY
    timestamp: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    target: str
    base: str | None = None
    lint: list[Finding] = field(default_factory=list)
    # Why the exit code is 1, and why it is 3.
    blocks: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)
    spent: Budget = field(default_factory=lambda: Budget(0), repr=False, metadata=UNREPORTED)
    # Set by a dry run.
    plan: Estimate | None = None

    @property
    def result(self) -> Literal["passed", "blocked", "error"]:
        return "blocked" if self.blocks else "error" if self.errors else "passed"

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.result]

    @property
    def other_warnings(self) -> list[str]:
        """The warnings that a report does not show in a place of their own."""
        return self.warnings

    def add(self, remarks: Iterable[Remark]) -> None:
        lists = {
            "block": self.blocks,
            "error": self.errors,
            "warning": self.warnings,
            "note": self.notes,
            "advice": self.advice,
        }
        for remark in remarks:
            lists[remark.kind].append(remark.text)

    def take_account(self, account: Account) -> None:
        """Adds what the calls came to. A dry run has checked nothing, so it says only its plan."""
        self.spent, self.plan = account.spent, account.plan
        self.warnings += account.warnings
        if account.plan is not None:
            self.blocks, self.warnings, self.advice = [], [], []
            self.errors = [account.refusal] if account.refusal else []


@mutable
class Result(Report):
    """The verdict of the gate. Only `decide` makes one."""

    _: KW_ONLY
    # `warnings` sums these up too.
    weakenings: list[Weakening] = field(default_factory=list)
    interface: list[InterfaceChange] = field(default_factory=list)
    cases: list[CaseResult] = field(default_factory=list)
    versions: list[VersionResult] = field(default_factory=list)
    fields: list[FieldResult] = field(default_factory=list)
    # With --model: the present model, then each that was tried.
    models: list[ModelResult] = field(default_factory=list)
    # Nothing that promptreg reads has changed.
    untouched: bool = False
    # How many cases a hook let through unchecked. The result is then `error`, with exit code 0.
    deferred: int = 0
    # The hook found no prompt, though the repository may have one. It must say so every time.
    lacks_project: bool = field(default=False, repr=False, metadata=UNREPORTED)
    # `warnings` names an edit that may change a request, and that no case sends.
    unchecked: bool = field(default=False, repr=False, metadata=UNREPORTED)
    # With --model: `models` as rows of text, the header first.
    model_table: list[list[str]] = field(default_factory=list, repr=False, metadata=UNREPORTED)
    # In a hook, those of `lint` and `warnings` that were as true before this change.
    old_warnings: list[Finding | str] = field(default_factory=list, repr=False, metadata=UNREPORTED)
    # Each case's pass rate was asked for.
    shows_rates: bool = field(default=False, repr=False, metadata=UNREPORTED)

    @property
    def exit_code(self) -> int:
        return 0 if self.deferred and not self.blocks else super().exit_code

    @property
    def summary(self) -> Summary:
        spent = self.spent
        return Summary(
            **vars(Tally.of(self.cases)),
            calls=spent.calls,
            input_tokens=spent.input_tokens,
            output_tokens=spent.output_tokens,
            cost_usd=spent.cost,
        )

    @property
    def other_warnings(self) -> list[str]:
        shown = {each.what for each in summed_up(self.weakenings)}
        return [each for each in self.warnings if each not in shown]

    @property
    def refuses_weakenings(self) -> bool:
        return REFUSED in self.blocks

    @property
    def stand_in_notes(self) -> list[str]:
        return [each for each in self.notes if each.endswith(STAND_IN)]

    def cases_of(self, version: VersionResult) -> list[CaseResult]:
        own = (version.prompt, version.version, version.model)
        return [case for case in self.cases if (case.prompt, case.version, case.model) == own]

    def version_label(self, case: CaseResult) -> str:
        """Names the case's version, unless the run has only one."""
        own = (case.prompt, case.version, case.model)
        labels = (e.label for e in self.versions if (e.prompt, e.version, e.model) == own)
        return next(labels) if len(self.versions) > 1 else ""

    def fields_of(self, version: VersionResult) -> list[FieldResult]:
        own = (version.prompt, version.version, version.model)
        return [each for each in self.fields if (each.prompt, each.version, each.model) == own]

    def tally_by(self, name: Literal["category", "severity"]) -> dict[str, Tally]:
        groups: dict[str, list[CaseResult]] = {}
        for case in self.cases:
            if case.change != "removed":
                groups.setdefault(getattr(case, name), []).append(case)
        return {key: Tally.of(groups[key]) for key in sorted(groups)}
