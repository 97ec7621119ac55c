"""Turns a finished attempt into the transcript that the checks read."""

import re

from promptreg.checks.case import Case
from promptreg.checks.kinds import tools
from promptreg.checks.transcript import Transcript
from promptreg.extensions.apps.app import App
from promptreg.extensions.apps.attempt import Attempt
from promptreg.extensions.apps.network.fetches import Fetch
from promptreg.replies import thinking
from promptreg.replies.reply import NoReply, Reply
from promptreg.replies.secrets import Secrets

_LINES_OF_ERROR = 12
_CHARACTERS_OF_ERROR = 1500


def transcript_of(attempt: Attempt, app: App, case: Case, secrets: Secrets) -> Transcript:
    """Makes the attempt's transcript, or raises NoReply.

    Secrets are hidden in what the application returned, raised or printed.
    """
    if attempt.problem:
        raise NoReply(str(attempt.problem), attempt.problem.code)
    name, ending, calls = app.prompt, attempt.ending, attempt.calls
    text, errors, failure = secrets.hide([ending.reply, ending.standard_error, ending.failure])
    asks = [each for each, _ in calls if not isinstance(each, Fetch) or each.asks_model]
    if not (asks or ending.failure or case.allow_no_call):
        raise NoReply(
            f"no request from {name} for a model reached the proxy. If the case needs no model, "
            "give it `allow_no_call: true`"
            + (f". Its standard error ends:\n{_tail(errors)}" if errors.strip() else "")
        )
    replies = [reply for request, reply in calls if request.is_step]
    last = replies[-1] if replies else Reply()
    cut_off = last.cut_off and _passes_on(text, last.answer)
    # An application that passes on the model's refusal has refused.
    refusal = text if last.refusal and text.strip() == last.refusal.strip() else ""
    # An application may act through its tools and say nothing, but no text can be checked then.
    acts_only = any(reply.tool_calls for reply in replies) and all(
        check.kind in tools.KINDS or check.of == "request" for check in case.checks
    )
    if not (failure or text.strip() or acts_only):
        failure = "gave an empty reply"
    return Transcript(
        tuple(app.render(case.vars)),
        calls,
        # Thinking that the application lets through is part of what its user reads.
        Reply(text, refusal, cut_off=cut_off, model=last.model, kept=thinking.NAMES),
        failure and f"{name} {failure}",
        standard_error=_tail(errors) if failure else "",
        is_final=bool(failure) and (ending.timed_out or not asks),
        is_relayed=True,
    )


def _passes_on(output: str, answer: str) -> bool:
    """Whether the output has the answer's last words, however it is wrapped or escaped.

    A short answer may be there by chance, so it must end the output or one of its strings.
    """

    def plain(text: str) -> str:
        text = re.sub(r"\\+u([0-9a-f]{4})", lambda found: chr(int(found[1], 16)), text)
        return re.sub(r"\\+[nrt]", " ", text).casefold()

    words = re.findall(r"\w+", plain(answer))[-5:]
    pattern = r"\W+".join(words) + (r"""\W*?(["'<]|$)""" if len("".join(words)) < 8 else "")
    return bool(re.search(pattern, plain(output)))


def _tail(errors: str) -> str:
    lines = errors.strip("\n").rstrip().splitlines()[-_LINES_OF_ERROR:]
    return "\n".join(lines)[-_CHARACTERS_OF_ERROR:]
