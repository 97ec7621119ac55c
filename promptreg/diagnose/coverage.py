"""Which instructions of a prompt some case would miss."""

import re
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial

from promptreg.checks.markdown import tokens_of
from promptreg.gate.options import Options
from promptreg.gate.project import open_desk
from promptreg.gate.result import Report
from promptreg.gate.run import load_linted
from promptreg.gate.trial import Bench, Sampler, Trial, first_key, python_runner
from promptreg.prompts.version import Version
from promptreg.replies.desk import Lookup
from promptreg.snapshot.snapshot import Snapshot
from promptreg.suite.case_format import Case
from promptreg.wording import some

_BLOCKS = ("paragraph_open", "fence", "code_block", "html_block")
_TEMPLATE_PARTS = {
    "double": r"(?<!\\)\{\{[ \t]*[^\W\d][\w-]*[ \t]*\}\}",
    "single": r"(?<![\\{])\{[^\W\d][\w-]*\}",
    "format": r"(?<!\{)\{[^\W\d][^{}]*\}",
    "jinja": r"(?s)\{\{.*?\}\}|\{%.*?%\}",
    "none": "(?!)",
}


@dataclass
class Instruction:
    file: str
    first_line: int
    last_line: int
    text: str
    # The first case that fails without it.
    guarded_by: str | None = None
    # False if a reply could not be had, and no other case noticed.
    measured: bool = True


@dataclass
class VersionCoverage:
    version: str
    files: dict[str, str]
    instructions: list[Instruction]

    @property
    def guarded(self) -> int:
        return sum(each.guarded_by is not None for each in self.instructions)

    @property
    def share(self) -> float | None:
        return self.guarded / len(self.instructions) if self.instructions else None


@dataclass(kw_only=True)
class Coverage(Report):
    versions: list[VersionCoverage] = field(default_factory=list)


def coverage(snapshot: Snapshot, options: Options, least: float | None = None) -> Coverage:
    report = Coverage(target=snapshot.label)
    project = load_linted(snapshot, options, report)
    if project is None:
        return report
    filters = options.filters
    with open_desk(project, options) as desk:
        run_python = python_runner(allowed=options.allow_code)
        for version in filter(filters.takes_version, project.suite.versions):
            if version.active or filters.names(version):
                lookup = Lookup(desk, [partial(project.recordings, version)])
                cases = filters.select(project.suite.prompts[version.prompt].cases)
                _measure(Bench(project.suite.config, lookup, run_python), version, cases, report)
        for each in report.versions if least is not None else ():
            unknown = sum(not instruction.measured for instruction in each.instructions)
            if each.guarded + unknown < Fraction(str(least)) * len(each.instructions):
                report.blocks.append(
                    f"{each.version} is {each.share:.0%} guarded, under --min {least:.0%}"
                )
        report.errors = list(dict.fromkeys(report.errors))
        report.take_account(desk)
    if options.dry_run:
        report.versions = []
        report.notes = ["That is if every case passes and none notices; a failure takes 2 more."]
    return report


def _removals(version: Version) -> Iterator[tuple[Instruction, Version]]:
    """Each paragraph or list item, and the version without it. Its placeholders stay."""
    for number, message in enumerate(version.messages):
        template = message.template
        lines = re.findall(r"[^\n\r]*(?:\n|\r|\Z)", template.text)
        parts = re.compile(_TEMPLATE_PARTS[template.style])
        for token in tokens_of(template.text):
            if token.type not in _BLOCKS or not token.map:
                continue
            start, end = token.map
            text = "".join(lines[start:end])
            if not re.search(r"\w", parts.sub("", text)):
                continue
            kept = "".join(part + "\n" for part in parts.findall(text))
            rest = "".join([*lines[:start], kept, *lines[end:]])
            shorter = message._replace(template=replace(template, text=rest))
            messages = list(version.messages)
            messages[number : number + 1] = [shorter] if rest.strip() else []
            without = replace(version, messages=tuple(messages))
            yield Instruction(template.source.path, start + 1, end, text.rstrip()), without


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _measure(bench: Bench, version: Version, cases: list[Case], report: Coverage) -> None:
    desk = bench.lookup.desk
    trials = desk.resolve([Sampler(bench, version, case, confirm=True) for case in cases])
    report.errors += (
        reason for trial in trials if trial.outcome == "error" for reason in trial.reasons
    )
    usable = ("pass", "error") if desk.options.dry_run else ("pass",)
    # A flaky case would seem to miss any instruction.
    guards = [
        (c, t) for c, t in zip(cases, trials, strict=True) if t.outcome in usable and not t.flaky
    ]
    if left_out := [
        c.id for c, t in zip(cases, trials, strict=True) if t.outcome == "fail" or t.flaky
    ]:
        report.notes.append(f"Failing or flaky, so guarding nothing: {some(left_out)}.")
    words = [
        _words(
            f"{case.vars} {[check.value for check in case.checks]} "
            f"{trial.reply.shown if trial.reply else ''}"
        )
        for case, trial in guards
    ]
    frequency = Counter(word for each in words for word in each)

    def likeliest_first(text: str) -> list[tuple[Case, Trial]]:
        own = _words(text)
        shared = [sum(1 / frequency[word] for word in sorted(own & each)) for each in words]
        return [guards[number] for number in sorted(range(len(guards)), key=lambda n: -shared[n])]

    all_answered = not any(trial.outcome == "error" for trial in trials)
    removals = list(_removals(version))
    tasks = [_Hunt(bench, without, each, likeliest_first(each.text)) for each, without in removals]
    for (instruction, _), errors in zip(removals, desk.resolve(tasks), strict=True):
        if instruction.guarded_by is None:
            instruction.measured = all_answered and not errors
            report.errors += errors
    files = {template.source.path: template.text for template in version.templates}
    report.versions.append(VersionCoverage(version.path, files, [each for each, _ in removals]))


class _Hunt:
    """A task for the desk: tries the cases in turn until one misses the instruction."""

    def __init__(
        self,
        bench: Bench,
        without: Version,
        instruction: Instruction,
        guards: list[tuple[Case, Trial]],
    ) -> None:
        self._bench, self._without, self._instruction = bench, without, instruction
        self._waiting = deque(guards)
        self._errors: list[str] = []

    def __call__(self) -> list[str]:
        while self._waiting:
            case, before = self._waiting[0]
            if first_key(self._without, case):
                trial = Sampler(self._bench, self._without, case, confirm=True)()
                trial = trial.against_base(case, before.reply)
                if trial.outcome == "fail":
                    self._instruction.guarded_by = case.id
                    break
                self._errors += trial.reasons
            self._waiting.popleft()
        return self._errors
