"""What the cases send, and so whether any of them holds a text."""

import re
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from typing import Any

from promptreg.extensions.sources.guarding.tree import Kind, Node
from promptreg.gate.project.project import Project
from promptreg.prompts.templates.errors import TemplateError
from promptreg.run.case_run import CaseRun
from promptreg.run.prompt_subject import PromptSubject

# What a template fills in, and the ends of lines, whose indents the code may strip.
_GAPS = re.compile(r"\{%.*?%\}|\{#.*?#\}|\$?\{+[^{}]*\}+|%(?:\(\w+\))?[sdr]|\$\w+|[{}\n]")
# Libraries send the entries of a docstring without these.
_DOCSTRING_MARKS = re.compile(
    r"(?ms)^\s*(?:Returns?|Raises|Yields|Examples?):.*"
    r"|^\s*(?:Args:|Arguments:|:param \w+:|\w+(?: \([^)]*\))?:(?= ))"
)


class Sent:
    def __init__(self, values: Iterable[Any]) -> None:
        texts = dict.fromkeys(each for value in values for each in _texts_in(value))
        self._text = "\n".join(" ".join(each.split()) for each in texts)

    def holds(self, stretch: str) -> bool:
        edges = ["\\b" * (each.isascii() and each.isalnum()) for each in (stretch[0], stretch[-1])]
        return stretch in self._text and bool(re.search(re.escape(stretch).join(edges), self._text))

    def lacks(self, new: list[str], old: Container[str]) -> bool:
        """Whether what is new in a text is not sent, or its rest if it only lost something."""
        return not all(map(self.holds, [each for each in new if each not in old] or new))


def stretches(text: str) -> list[str]:
    """Splits a text into the parts that a request would hold as they are."""
    found = (" ".join(each.split()) for each in _GAPS.split(text))
    return [each for each in found if any(map(str.isalpha, each))]


def stretches_of(text: Node) -> list[str]:
    is_docstring = text.parent.kind is Kind.ABOUT
    return stretches(_DOCSTRING_MARKS.sub("", text.value) if is_docstring else text.value)


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(each)
    else:
        yield str(value)


def lines_read(project: Project) -> set[tuple[str, int]]:
    """Lists the lines that the prompts with a case are made from."""
    versions = (
        e for e in project.suite.prompt_versions if any(not c.skip for c in project.cases(e))
    )
    templates = [each for version in versions for each in version.texts.values()]
    places = (e for each in templates for e in (each.place_at(0), *(at for _, at in each.spans)))
    return {(each.file, each.position[0]) for each in places}


def of_prompts(project: Project) -> Iterator[Any]:
    """Yields the first request of each case of a prompt."""
    for version in project.suite.versions:
        for case in project.cases(version) if version.active and version.as_prompt else ():
            with suppress(TemplateError):
                if version.as_prompt and not case.skip:
                    yield PromptSubject(version.as_prompt).request(case).body


def of_runs(runs: Iterable[CaseRun | None]) -> Iterator[Any]:
    """Yields each request that the subject made, and none of a grader's."""
    for sample in (each for run in runs if run for each in run.samples):
        if sample.transcript:
            yield from (request.body for request, _ in sample.transcript.paid_calls)
