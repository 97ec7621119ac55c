"""For `discover`: the texts that have no name, and whether any case's request holds each text."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from promptreg.extensions.sources.discovery.finding import Discovery, Found, LeftOut
from promptreg.extensions.sources.guarding import descriptions, sent
from promptreg.extensions.sources.guarding.program import Program, is_code
from promptreg.extensions.sources.guarding.tree import Kind
from promptreg.gate.plan.pairs import ProjectVersion
from promptreg.gate.project.project import Project
from promptreg.replies.replies import ReplyMode
from promptreg.run.case_outcome import run_case
from promptreg.run.runner import CallLimits
from promptreg.snapshot import search
from promptreg.snapshot.snapshot import Snapshot


class Unnamed(NamedTuple):
    kind: str
    path: str
    lines: Sequence[int]
    text: str
    stretches: list[str]


def described(snapshot: Snapshot, tracked: Collection[str], found: Discovery) -> Iterator[Unnamed]:
    """Yields the texts without a name that are no part of a prompt that was found."""
    program, known = Program(snapshot), {e for each in found.prompts for e in each.made_from}
    for path in search.candidates(snapshot, descriptions.WORDS, descriptions.SIGNS):
        module = program.module(path) if path in tracked and is_code(path) else None
        for kind, node in descriptions.descriptions_in(module) if module else ():
            if known.isdisjoint((path, line) for line in node.lines):
                yield Unnamed(kind, path, node.lines, node.value, sent.stretches_of(node))


class Guard:
    """Says whether a text is guarded. It is None where only a run that was not made could tell."""

    def __init__(self, project: Project, limits: CallLimits) -> None:
        self._program, self._read = Program(project.snapshot), sent.lines_read(project)
        apps = [each for each in project.suite.versions if each.runs_code]
        runs = []
        self.doubt = (
            ""
            if project.suite.loads
            else "Mend what `promptreg lint` finds, to see which are guarded."
        )
        if apps and not (self.doubt or limits.allow_code):
            self.doubt = "Add --allow-code to replay the applications, and see which they send."
        elif apps and not self.doubt:
            with project.runner(limits) as runner:
                sides = (ProjectVersion.of(project, each, ReplyMode.STORED) for each in apps)
                jobs = (
                    e.job(case) for e in sides for case in project.cases(e.version) if not case.skip
                )
                runs = runner.run(run_case(runner, job) for job in jobs)
            if errors := [each.first_error.text for each in runs if each.outcome == "error"]:
                self.doubt = (
                    f"Not every case could be replayed, so run `promptreg record`: {errors[0]}"
                )
        prompts = sent.of_prompts(project) if project.suite.loads else ()
        self._sent = sent.Sent([*prompts, *sent.of_runs(runs)])

    def _holds(self, stretches: list[str]) -> bool | None:
        is_held = bool(stretches) and all(map(self._sent.holds, stretches))
        return is_held or (None if self.doubt else False)

    def of_prompt(self, prompt: Found) -> bool | None:
        # A template's branches need not all be taken, since an edit to any renders the cases anew.
        is_read = bool(prompt.made_from) and prompt.made_from <= self._read
        return is_read or self._holds(sent.stretches(prompt.text))

    def of_text(self, text: Unnamed) -> bool | None:
        return self._holds(text.stretches)

    def of_left_out(self, left: LeftOut) -> bool | None:
        """Goes by the wording in the definition that could not be read."""
        module = self._program.module(left.path)
        name = left.ref.rpartition(":")[2].rpartition(".")[2]
        if not module:
            return self._holds(sent.stretches(self._program.text(left.path)))
        named = [
            e for variable, each in module.declared.items() if variable.name == name for e in each
        ]
        texts = (e for each in named or [module.tree] for e in each.below() if e.kind is Kind.TEXT)
        own = (
            e for e in texts if (named or left.line in e.lines) and e.parent.kind is not Kind.ABOUT
        )
        return self._holds(
            [e for each in own if " " in each.value for e in sent.stretches(each.value)]
        )
