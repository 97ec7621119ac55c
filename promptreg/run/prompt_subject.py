"""A prompt as the subject of a case."""

from typing import NamedTuple

from promptreg.checks.case import Case
from promptreg.checks.transcript import Transcript
from promptreg.prompts.prompt_template import PromptTemplate
from promptreg.prompts.templates.errors import TemplateError
from promptreg.reasons import Code
from promptreg.replies.replies import Replies
from promptreg.replies.reply import NoReply
from promptreg.replies.request import Request


class PromptSubject(NamedTuple):
    prompt: PromptTemplate

    def request(self, case: Case, sample: int = 0) -> Request:
        """Raises TemplateError."""
        messages = self.prompt.render(case.vars, case.history)
        body, settings = self.prompt.body(messages), self.prompt.settings
        if sample and type(body.get("seed")) is int:
            body["seed"] += sample
        return Request(settings.endpoint, settings.api, body, sample, messages=messages)

    def fingerprint(self, case: Case) -> str | None:
        try:
            return self.request(case).key
        except TemplateError:
            return None

    async def run(self, case: Case, sample: int, replies: Replies) -> Transcript:
        try:
            request = self.request(case, sample)
        except TemplateError as error:
            raise NoReply(str(error), Code.CANNOT_RENDER) from None
        reply = await replies.get(request)
        return Transcript(tuple(request.messages), ((request, reply),), reply)
