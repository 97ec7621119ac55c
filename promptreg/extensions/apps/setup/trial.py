"""Runs an entry of `apps` that is not yet written, on one case."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from promptreg.checks.case import texts_in
from promptreg.checks.transcript import Transcript
from promptreg.cli.setup.draft import Draft
from promptreg.errors import PromptregError, UsageError
from promptreg.extensions.apps.app import App
from promptreg.extensions.apps.attempt import Attempt, Get
from promptreg.extensions.apps.network.fetches import Fetch
from promptreg.extensions.apps.setup.config_text import with_entry
from promptreg.extensions.apps.subject import AppSubject
from promptreg.gate.project.project import Project, load_project
from promptreg.parsing.field_types import Json
from promptreg.parsing.yaml_writer import to_yaml
from promptreg.reasons import Code
from promptreg.replies.replies import Replies, Stores
from promptreg.replies.reply import NoReply, Reply
from promptreg.replies.request import Request
from promptreg.run.runner import CallLimits
from promptreg.snapshot.states import WorkTree


class Trial(NamedTuple):
    attempt: Attempt
    # None if a reply could not be had, or no model was asked. `why` then says which.
    transcript: Transcript | None
    why: str
    warnings: list[str]

    @property
    def requests(self) -> list[Request]:
        return list(self.attempt.requests.values())

    @property
    def steps(self) -> list[Request]:
        return [each for each in self.requests if each.is_step]

    @property
    def answers(self) -> list[str]:
        return [each.answer for request, each in self.attempt.calls if request.is_step]

    @property
    def passes_on(self) -> bool:
        """Whether the reply has at least half of the words of the model's last answer."""
        reply = self.transcript.output.text if self.transcript else ""
        said = set(re.findall(r"\w+", "".join(self.answers[-1:]).lower()))
        return 2 * len(said & set(re.findall(r"\w+", reply.lower()))) >= len(said)

    @property
    def fetches(self) -> list[Fetch]:
        return [each for each in self.requests if isinstance(each, Fetch)]

    @property
    def failure(self) -> str:
        """Says why the run does not count, if it does not."""
        if self.transcript is None:
            return self.why
        return "\n".join(filter(None, (self.transcript.failure, self.transcript.standard_error)))

    def sends(self, text: str) -> bool:
        return any(text.strip() in each for sent in self.requests for each in texts_in(sent.body))


@dataclass
class Bench:
    """The project as it is, and the place that the new application would have in it."""

    tree: WorkTree
    config_path: str
    config_text: str
    name: str
    cases_path: str

    def project(self, entry: Json, case: Json) -> Project:
        """Loads the project as it would be. Raises UsageError if the entry or the case is wrong."""
        config = with_entry(self.config_text, self.name, entry)
        draft = Draft(self.tree, {self.config_path: config, self.cases_path: to_yaml([case])})
        project = load_project(draft, self.config_path)
        for each in project.findings(with_recordings=False):
            if each.level == "error" and each.file in (self.config_path, self.cases_path):
                raise UsageError(f"{each.file}: {each.message}. {each.remedy} Nothing was written.")
        return project

    def run(self, entry: Json, variables: Json, get: Get | None = None) -> Trial:
        """Runs it in a new process. With `get`, that gives the replies, and nothing is sent."""
        case = {"id": "first-case", "vars": variables, "checks": [{"not_contains": "as an AI"}]}
        project = self.project(entry, case)
        prompt = project.suite.prompts[self.name]
        app = prompt.versions[0]
        assert isinstance(app, App)
        with project.runner(CallLimits(allow_code=True)) as runner:
            try:
                subject = runner.subjects.of(replace(app, source=self.tree))
                assert isinstance(subject, AppSubject)
                replies = Replies(runner.scheduler, Stores())
                (attempt,) = runner.run([subject.run_afresh(prompt.cases[0], replies, get)])
            except NoReply as error:
                raise PromptregError(f"{error}. Nothing was written.") from None
            warnings = list(runner.scheduler.warnings)
            try:
                return Trial(attempt, subject.transcript(attempt, prompt.cases[0]), "", warnings)
            except NoReply as error:
                return Trial(attempt, None, str(error), warnings)


async def no_reply(request: Request) -> Reply:
    raise NoReply("nothing is sent in this run", Code.NOT_STORED)


def in_order_of(first: Trial) -> Get:
    """Answers as an earlier run was answered, even where a request is not quite the same."""
    left = {each.key: (each, reply) for each, reply in first.attempt.calls}

    async def get(request: Request) -> Reply:
        alike = (key for key, (each, _) in left.items() if each.api == request.api)
        with suppress(KeyError):
            return left.pop(request.key if request.key in left else next(alike, ""))[1]
        return await no_reply(request)

    return get
