"""Keeps, for each unguarded instruction, one draft that passes with it and fails without it."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, islice
from typing import NamedTuple

from promptreg.checks.case import Case
from promptreg.errors import UsageError
from promptreg.extensions.diagnosis.coverage import (
    Instruction,
    find_guards,
    run_without,
    take_apart,
)
from promptreg.extensions.diagnosis.probe import require_answer
from promptreg.extensions.diagnosis.starting import without_apps
from promptreg.extensions.diagnosis.suggesting.case_file import WrittenFile, paths_for, write
from promptreg.extensions.diagnosis.suggesting.drafter import Drafter, Dropped
from promptreg.extensions.diagnosis.suggesting.vetting import Vetted, Vetter
from promptreg.gate.plan.pairs import ProjectVersion
from promptreg.gate.plan.plan import counterpart
from promptreg.gate.project.moves import load_former
from promptreg.gate.project.options import Options
from promptreg.gate.project.project import Project, config_path, load_project
from promptreg.gate.project.scope import Scope
from promptreg.gate.verdict.result import Report
from promptreg.parsing.field_types import Json
from promptreg.prompts.version import PromptVersion, Version
from promptreg.replies.replies import Replies, Stores
from promptreg.replies.reply import NoReply, Reply
from promptreg.report.escaping import one_line
from promptreg.run.case_outcome import run_case
from promptreg.run.runner import Runner
from promptreg.wording import plural, shorten, some

# Instructions are worked on together only as far as the budget lets each be finished, at about
# this many calls. Spread over all of them, a small budget would prove nothing.
_CALLS_TO_FINISH, _MOST_AT_ONCE = 40, 16


@dataclass
class Suggestion:
    """An instruction, and what became of its drafts."""

    version: str
    file: str
    line: int
    text: str
    guarded_by: str | None = None
    # This run wrote that case.
    is_new: bool = False
    # How many the drafter gave. Those after the one that was kept are not tried.
    drafts: int = 0
    # Why each was dropped.
    dropped: list[str] = field(default_factory=list)
    # False if a reply could not be had.
    finished: bool = True


@dataclass(kw_only=True)
class Suggestions(Report):
    instructions: list[Suggestion] = field(default_factory=list)
    files: list[WrittenFile] = field(default_factory=list)


class _Wanted(NamedTuple):
    suggestion: Suggestion
    without: PromptVersion
    labels: Json


def suggest(scope: Scope, options: Options, drafts: int) -> Suggestions:
    report = Suggestions(target=scope.target.label, base=scope.base.label if scope.base else None)
    if scope.fetch:
        raise UsageError(f"Cannot tell what has changed: {scope.why_no_base}.")
    project = load_project(scope.target, config_path(scope.target, options.config))
    suite, base = project.suite, load_former(project, scope.base) if scope.base else None
    if not suite.case_files:  # `fixtures` names where they are going to be
        suite.faults[:] = [each for each in suite.faults if each.place.pointer != ("fixtures",)]
    report.lint = [each for each in project.findings() if each.level == "error"]
    if report.lint:
        report.blocks.append(plural(len(report.lint), "lint error"))
        return report
    ids = {case.id for prompt in suite.prompts.values() for case in prompt.cases}
    with project.runner(options.limits) as runner:
        for version in _versions(project, options, report):
            removals = _removals(version, counterpart(version, project, base) if base else None)
            _Search(runner, project, version, drafts, report).run(removals, ids)
        report.errors = list(dict.fromkeys(report.errors))
        report.take_account(runner.account())
    if options.limits.dry_run:
        report.instructions = []
        report.notes = ["These are the next calls. To prove a draft then takes about 12."]
    elif not report.instructions:
        report.notes.append(
            "The change adds no instruction." if scope.base else "There is no instruction."
        )
    if report.files:
        report.advice.append("A model wrote these cases. Read them before you commit them.")
    return report


def _versions(project: Project, options: Options, report: Report) -> list[PromptVersion]:
    project.require_prompts()
    versions = list(project.suite.versions)
    for name in options.filters.prompts:
        if name not in project.suite.prompts:
            project.suite.version(name)
    if chosen := list(filter(options.filters.runs, versions)):
        return without_apps(chosen, report.notes.append)
    names = some([each.address for each in versions], 10)
    raise UsageError(f"No version is active. Name one with --prompt: {names}.")


def _removals(
    version: PromptVersion, before: Version | None
) -> list[tuple[Instruction, PromptVersion]]:
    """Returns the instructions that the base, if any, lacks. To move or rewrap one adds nothing."""
    old = take_apart(before.as_prompt)[0] if before and before.as_prompt else []
    known = {_wording(each.text) for each, _ in old}
    return [each for each in take_apart(version)[0] if _wording(each[0].text) not in known]


def _wording(text: str) -> str:
    return " ".join(re.sub(r"^\s*(?:[-*+]|\d+[.)])\s", "", text).split())


class _Search:
    """The search for the cases of one version."""

    def __init__(
        self,
        runner: Runner,
        project: Project,
        version: PromptVersion,
        drafts: int,
        report: Suggestions,
    ) -> None:
        self._runner, self._version, self._report = runner, version, report
        self._target, self._suite = ProjectVersion.of(project, version), project.suite
        self._root = project.snapshot.repository.root
        self._drafter = Drafter(version, self._suite.config.judge, drafts)
        path = next(paths_for(self._root, self._suite, version.prompt))
        self._vetter = Vetter(self._suite, version, self._drafter, path)

    def run(self, removals: Sequence[tuple[Instruction, PromptVersion]], ids: set[str]) -> None:
        """Finds and writes the cases. `ids` has those in use, and gains the new ones."""
        if removals:
            cases = self._target.project.cases(self._version)
            find_guards(self._runner, self._target, cases, removals, self._report)
        wanted = []
        for each, without in removals:
            suggestion = Suggestion(
                self._version.path, each.file, each.first_line, each.text, each.guarded_by
            )
            self._report.instructions.append(suggestion)
            if not each.guarded_by:
                wanted.append(_Wanted(suggestion, without, self._labels(suggestion, ids)))
        kept: list[Vetted] = []
        for suggestion, found in self._found(wanted):
            demand = found.case.vars, found.case.checks
            twin = next((e for e in kept if (e.case.vars, e.case.checks) == demand), None)
            kept += [] if twin else [found]
            suggestion.guarded_by, suggestion.is_new = (twin or found).case.id, True
        if kept and not self._runner.limits.dry_run:
            self._report.files.append(write(self._root, self._suite, self._version, kept))

    def _labels(self, suggestion: Suggestion, ids: set[str]) -> Json:
        words = re.findall(r"[^\W\d_]{4,}", suggestion.text.lower())
        stem = "-".join(words[:4])[:40].strip("-") or "instruction"
        names = (stem + f"-{number}" * (number > 1) for number in count(1))
        ids.add(name := next(each for each in names if each not in ids))
        line = f"{suggestion.file}:{suggestion.line}, {shorten(one_line(suggestion.text), 200)}"
        rationale = f"Drafted by {self._drafter.settings.model} to guard {line}"
        labels: Json = {"id": name, "severity": "critical", "rationale": rationale}
        # It is proved on this version alone, and must not fail another that runs.
        versions = self._suite.prompts[self._version.prompt].versions
        if any(each.active and each.name != self._version.name for each in versions):
            labels["versions"] = [self._version.name]
        return labels

    def _found(self, wanted: Sequence[_Wanted]) -> Iterator[tuple[Suggestion, Vetted]]:
        budget, waiting = self._runner.scheduler.budget, iter(wanted)
        while True:
            room = (budget.max_calls - budget.calls) // _CALLS_TO_FINISH
            most = _MOST_AT_ONCE if budget.max_cost is None else _MOST_AT_ONCE // 4
            if not (batch := list(islice(waiting, max(1, min(room, most))))):
                return
            results = zip(batch, self._runner.run(map(self._first_proved, batch)), strict=True)
            yield from ((each.suggestion, found) for each, found in results if found)

    async def _first_proved(self, wanted: _Wanted) -> Vetted | None:
        """Goes through the drafts of earlier runs, whose proofs are cached, and one new answer."""
        suggestion, limits = wanted.suggestion, self._runner.limits
        replies = Replies(self._runner.scheduler, Stores())
        tried: list[str] = []
        is_new = False
        while suggestion.finished and not is_new:
            try:
                reply, is_new = await self._drafter.ask(replies, suggestion.text, tried)
            except NoReply as error:
                if not (tried and limits.is_offline):
                    self._give_up(suggestion, error)
                break
            if found := await self._proved_in(reply, wanted, tried):
                return found
        return None

    async def _proved_in(self, reply: Reply, wanted: _Wanted, tried: list[str]) -> Vetted | None:
        """Returns the answer's first draft that is proved. `tried` gains those before it."""
        suggestion = wanted.suggestion
        suggestion.drafts, suggestion.dropped = 1, []
        try:
            drafts = self._drafter.drafts_in(reply)
        except Dropped as why:
            suggestion.dropped.append(str(why))
            tried.append(str(why))
            return None
        suggestion.drafts, errors = len(drafts), []
        for draft in drafts:
            try:
                vetted = self._vetter.vet(draft, suggestion.text, wanted.labels)
                await self._prove(vetted.case, wanted.without)
            except Dropped as why:
                suggestion.dropped.append(str(why))
                tried.append(f"{shorten(json.dumps(draft), 300)}: {why}")
            except NoReply as error:
                errors.append(error)
            else:
                return vetted
        self._give_up(suggestion, *errors)
        return None

    def _give_up(self, suggestion: Suggestion, *errors: NoReply) -> None:
        suggestion.finished = not errors
        self._report.errors += map(str, errors)

    async def _prove(self, case: Case, without: PromptVersion) -> None:
        """Raises Dropped or NoReply, unless the gate would block the instruction's removal."""
        whole, lacking = self._target.job(case), self._target._replace(version=without).job(case)
        run = require_answer(await run_case(self._runner, whole))
        if run.outcome != "pass" and run.reply and run.reply.cut_off:
            raise Dropped("its reply is cut off at the token limit")
        if run.outcome != "pass":
            raise Dropped("it fails with the line")
        if run.flaky:
            raise Dropped("it is flaky with the line")
        run = require_answer(await run_without(self._runner, lacking, whole))
        if run.cut_short:
            raise NoReply(run.cut_short.text, run.cut_short.code)
        if run.appeal and run.appeal.counts.base_passes < run.appeal.counts.base_samples:
            raise Dropped("it is flaky with the line")
        if run.outcome != "fail" or run.unreliable:
            raise Dropped("it passes without the line")
