"""Which instructions of a prompt some case would miss."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from promptreg.checks.case import Case
from promptreg.extensions.diagnosis.instructions import instructions_in
from promptreg.extensions.diagnosis.starting import load_linted, without_apps
from promptreg.gate.compare.across import look_across
from promptreg.gate.plan.pairs import CasePair, ProjectVersion, VersionPair
from promptreg.gate.project.options import Options
from promptreg.gate.verdict.compared import ComparedCase, ComparedVersion, compare_runs
from promptreg.gate.verdict.result import Report
from promptreg.prompts.version import PromptVersion
from promptreg.reasons import Code
from promptreg.run.case_outcome import appeal, can_appeal, first_look, run_case
from promptreg.run.case_run import CaseRun
from promptreg.run.job import Job
from promptreg.run.runner import Runner
from promptreg.run.subject import fingerprint
from promptreg.snapshot.snapshot import Snapshot
from promptreg.unreported import UNREPORTED
from promptreg.wording import plural, some

# A run asks the likeliest cases first. Where so many of them have no stored reply, no run has been
# made, and an offline one need not look for the replies of all the others.
_FIRST_TO_ASK = 3


@dataclass
class Instruction:
    file: str
    first_line: int
    last_line: int
    text: str
    # The first case that fails without it, or that slips where many become less reliable.
    guarded_by: str | None = None
    # False if a reply could not be had, and no other case noticed.
    measured: bool = True
    # No must-pass case fails without it, so a commit that removes it may pass.
    is_weakly_guarded: bool = field(default=False, repr=False, metadata=UNREPORTED)

    @property
    def guard(self) -> str:
        return (self.guarded_by or "") + " (not must-pass)" * self.is_weakly_guarded


class PromptLine(NamedTuple):
    """A line of a template, which is all that is shown of the file that holds it."""

    file: str
    number: int
    text: str
    # Its text, cut where another instruction starts.
    parts: Sequence[tuple[str, Instruction | None]]


@dataclass
class VersionCoverage:
    version: str
    # Each file with the prompt's text on its own lines, and nothing else.
    files: dict[str, str]
    instructions: list[Instruction]
    # The ids of the cases that fail or are flaky, for the page.
    left_out: list[str] = field(default_factory=list, repr=False, metadata=UNREPORTED)
    lines: list[PromptLine] = field(default_factory=list, repr=False, metadata=UNREPORTED)

    _reported_properties = ("guarded", "share")

    @property
    def guarded(self) -> int:
        return sum(each.guarded_by is not None for each in self.instructions)

    @property
    def share(self) -> float | None:
        return self.guarded / len(self.instructions) if self._measured else None

    @property
    def _measured(self) -> int:
        return sum(each.measured for each in self.instructions)

    @property
    def in_words(self) -> str:
        total = plural(len(self.instructions), "instruction")
        if self.share is None:
            return f"none of {total} could be measured" if self.instructions else "no instruction"
        unknown = len(self.instructions) - self._measured
        rest = f", {unknown} not measured" if unknown else ""
        return f"{self.guarded} of {total} guarded ({self.share:.0%}){rest}"


@dataclass(kw_only=True)
class Coverage(Report):
    versions: list[VersionCoverage] = field(default_factory=list)


def coverage(snapshot: Snapshot, options: Options, least: float | None = None) -> Coverage:
    report = Coverage(target=snapshot.label)
    project = load_linted(snapshot, options, report)
    if project is None:
        return report
    filters = options.filters
    with project.runner(options.limits) as runner:
        for version in without_apps(
            filter(filters.runs, project.suite.versions), report.notes.append
        ):
            cases = filters.select(project.cases(version))
            target = ProjectVersion.of(project, version)
            removals, lines = take_apart(version)
            left_out = find_guards(runner, target, cases, removals, report, must_pass_first=True)
            instructions = [each for each, _ in removals]
            report.versions.append(
                VersionCoverage(version.path, _as_files(lines), instructions, left_out, lines)
            )
        for each in report.versions if least is not None else ():
            unknown = sum(not instruction.measured for instruction in each.instructions)
            if each.guarded + unknown < Fraction(str(least)) * len(each.instructions):
                report.blocks.append(
                    f"{each.version} is {each.share:.0%} guarded, under --min {least:.0%}"
                )
        report.errors = list(dict.fromkeys(report.errors))
        report.take_account(runner.account())
    if options.limits.dry_run:
        report.versions = []
        report.notes = [
            "That is if every case passes and none notices; a failure takes about 11 more."
        ]
    return report


def take_apart(
    version: PromptVersion,
) -> tuple[list[tuple[Instruction, PromptVersion]], list[PromptLine]]:
    """Returns each instruction with the version that lacks it, and the prompt's lines."""
    removals, shown = [], []
    for name, template in version.texts.items():
        spans = []
        for start, text, rest in instructions_in(template):
            first, last = template.place_at(start), template.place_at(start + len(text) - 1)
            last_line = last.position[0] if last.file == first.file else 0
            lines = first.position[0], max(first.position[0], last_line)
            instruction = Instruction(first.file, *lines, text)
            removals.append((instruction, version.with_text(name, rest)))
            spans.append((start, start + len(text), instruction))
        offset = 0
        for text in template.text.removesuffix("\n").split("\n"):
            place, after = template.place_at(offset), offset + len(text)
            own = [(start, each) for start, end, each in spans if start <= after and end > offset]
            cuts = pairwise([offset, *(start for start, _ in own[1:]), after])
            parts = [(template.text[a:b], e) for (a, b), (_, e) in zip(cuts, own, strict=False)]
            shown.append(PromptLine(place.file, place.position[0], text, parts or [(text, None)]))
            offset = after + 1
    return removals, shown


def _as_files(lines: list[PromptLine]) -> dict[str, str]:
    files: dict[str, dict[int, list[str]]] = {}
    for line in lines:
        files.setdefault(line.file, {}).setdefault(line.number, []).append(line.text)
    return {
        file: "".join(" ".join(own.get(n, ())) + "\n" for n in range(1, max(own) + 1))
        for file, own in files.items()
    }


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


async def run_without(runner: Runner, job: Job, whole: Job) -> CaseRun:
    """Runs a case on a prompt that lacks a line, with the gate's appeal against the whole one."""
    run = await first_look(runner, job)
    return await appeal(runner, job, whole, run) if can_appeal(run) and not run.appeal else run


def _lacks_reply(tried: ComparedCase) -> bool:
    return Code.OFFLINE in tried.run.error_codes


def find_guards(
    runner: Runner,
    target: ProjectVersion,
    cases: Sequence[Case],
    removals: Sequence[tuple[Instruction, PromptVersion]],
    report: Report,
    *,
    must_pass_first: bool = False,
) -> list[str]:
    """Fills in each instruction's guard. Returns the ids of the cases that cannot be one."""
    runs = runner.run(run_case(runner, target.job(case), confirm=True) for case in cases)
    report.errors += (reason for run in runs if run.outcome == "error" for reason in run.reasons)
    usable = ("pass", "error") if runner.limits.dry_run else ("pass",)
    ran = list(zip(cases, runs, strict=True))
    # A flaky case would seem to miss any instruction.
    guards = [(case, run) for case, run in ran if run.outcome in usable and not run.flaky]
    if left_out := [case.id for case, run in ran if run.outcome == "fail" or run.flaky]:
        report.notes.append(f"Failing or flaky, so guarding nothing: {some(left_out)}.")
    words = [
        _words(
            f"{case.vars} {case.later_inputs or ''} {[check.value for check in case.all_checks]} "
            f"{run.reply.shown if run.reply else ''}"
        )
        for case, run in guards
    ]
    frequency = Counter(word for each in words for word in each)

    def is_weak(case: Case) -> bool:
        return must_pass_first and case.severity not in target.config.must_pass

    def likeliest_first(text: str) -> list[tuple[Case, CaseRun]]:
        own = _words(text)
        shared = [sum(1 / frequency[word] for word in sorted(own & each)) for each in words]
        order = sorted(range(len(guards)), key=lambda n: (is_weak(guards[n][0]), -shared[n]))
        return [guards[number] for number in order]

    async def look_for_guard(instruction: Instruction, without: PromptVersion) -> list[str]:
        """Tries the cases in turn until one misses the instruction. Returns the errors."""
        errors = []
        pair = VersionPair(
            target._replace(version=without), target, (), compared=True, unchanged_count=len(guards)
        )
        tried: list[ComparedCase] = []
        for case, before in likeliest_first(instruction.text):
            if len(tried) == _FIRST_TO_ASK and is_offline and all(map(_lacks_reply, tried)):
                break
            if fingerprint(without, case):
                job = pair.target.job(case)
                run = await run_without(runner, job, target.job(case))
                if run.cut_short:
                    errors.append(run.cut_short.text)
                    continue
                run = await runner.grade_against_base(before.transcript, job, run)
                if run.outcome == "fail" and not run.unreliable:
                    instruction.guarded_by, instruction.is_weakly_guarded = case.id, is_weak(case)
                    return []
                errors += run.reasons if run.outcome == "error" else ()
                tried.append(compare_runs(pair, CasePair(case, case, unchanged=True), run, before))
        falls = (await look_across(runner, ComparedVersion(pair, tried))).falls
        if any(fall.problem is None for fall in falls):
            slipped = (e for e in tried if e.run.passes < len(e.run.samples))
            instruction.guarded_by = next(slipped, tried[0]).case.id
            return []
        errors += (fall.problem.text for fall in falls if fall.problem)
        instruction.measured = all_answered and not errors
        return errors

    is_offline = runner.limits.is_offline and not runner.limits.dry_run
    all_answered = all(run.outcome != "error" for run in runs)
    for errors in runner.run(look_for_guard(*removal) for removal in removals):
        report.errors += errors
    return left_out
