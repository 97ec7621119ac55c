"""Turns a finished attempt into the transcript that the checks read."""

from collections.abc import Iterable

from promptreg.apps.attempt import Attempt
from promptreg.checks.case import Case
from promptreg.checks.transcript import Transcript
from promptreg.prompts.app import App
from promptreg.replies import thinking
from promptreg.replies.reply import NoReply, Reply

_LINES_OF_ERROR = 12
_CHARACTERS_OF_ERROR = 1500


def transcript_of(attempt: Attempt, app: App, case: Case, keys: Iterable[str]) -> Transcript:
    """Raises NoReply. `keys` are hidden, in case the application found one for itself."""
    if attempt.problem:
        raise NoReply(str(attempt.problem), attempt.problem.code)
    name, ending, calls = app.prompt, attempt.ending, attempt.calls
    text, errors = ending.reply, ending.standard_error
    for key in keys:
        text, errors = text.replace(key, "[key]"), errors.replace(key, "[key]")
    if not (calls or ending.failure or case.allow_no_call):
        raise NoReply(
            f"no request from {name} reached the proxy. A `base_url` in its code, Azure or Vertex "
            "goes around it. If the case needs no model, give it `allow_no_call: true`"
        )
    replies = [reply for request, reply in calls if request.is_step]
    last = replies[-1] if replies else Reply()
    cut_off = last.cut_off and text.rstrip().endswith(last.answer.strip())
    # An application that passes on the model's refusal has refused.
    refusal = text if last.refusal and text.strip() == last.refusal.strip() else ""
    failure = ending.failure
    if not (failure or text.strip() or any(reply.tool_calls for reply in replies)):
        failure = "gave an empty reply"
    return Transcript(
        tuple(app.render(case.vars)),
        calls,
        # Thinking that the application lets through is part of what its user reads.
        Reply(text, refusal, cut_off=cut_off, model=last.model, kept=thinking.NAMES),
        failure and f"{name} {failure}",
        standard_error=_tail(errors) if failure else "",
        is_final=bool(failure) and (ending.timed_out or not calls),
    )


def _tail(errors: str) -> str:
    lines = errors.strip("\n").rstrip().splitlines()[-_LINES_OF_ERROR:]
    return "\n".join(lines)[-_CHARACTERS_OF_ERROR:]
