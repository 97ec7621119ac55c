"""Turns a finished attempt into the transcript that the checks read."""

import re
from collections.abc import Sequence

from promptreg.checks.case import Case
from promptreg.checks.kinds import tools
from promptreg.checks.transcript import Call, Transcript
from promptreg.extensions.apps.app import App
from promptreg.extensions.apps.attempt import Attempt
from promptreg.extensions.apps.network.fetches import Fetch
from promptreg.extensions.apps.workers import Ending
from promptreg.replies import thinking
from promptreg.replies.messages import Message, text_of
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
    own = (request for key, request in attempt.requests.items() if key not in attempt.at_start)
    asks = any(not isinstance(each, Fetch) or each.asks_model for each in own)
    if not (asks or attempt.ending.failure or case.allow_no_call):
        errors = secrets.hide(attempt.ending.standard_error)
        raise NoReply(
            f"no request from {app.prompt} for a model reached the proxy. If the case needs no "
            "model, give it `allow_no_call: true`"
            + (f". Its standard error ends:\n{_tail(errors)}" if errors.strip() else "")
        )
    turns: list[Transcript] = []
    history = case.history
    for turn, (ending, calls) in zip(case.turns, attempt.turns, strict=False):
        last = _of_turn(app, turn, history, ending, calls, secrets)
        turns.append(last._replace(is_final=bool(last.failure) and (ending.timed_out or not asks)))
        history = (*last.messages, {"role": "assistant", "content": last.output.text})
    return turns[-1]._replace(calls=attempt.calls, turns=tuple(turns)) if case.then else turns[0]


def _of_turn(
    app: App,
    case: Case,
    history: Sequence[Message],
    ending: Ending,
    calls: tuple[Call, ...],
    secrets: Secrets,
) -> Transcript:
    text, errors, failure = secrets.hide([ending.reply, ending.standard_error, ending.failure])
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
        tuple(app.render(case.vars, history)),
        calls,
        # Thinking that the application lets through is part of what its user reads.
        Reply(text, refusal, cut_off=cut_off, model=last.model, kept=thinking.NAMES),
        failure and f"{app.prompt} {failure}",
        standard_error=_tail(errors) if failure else "",
        said_before=tuple(text_of(each) for each in history if each["role"] == "assistant"),
        is_relayed=True,
    )


def _passes_on(output: str, answer: str) -> bool:
    """Whether the output has the answer's last words, however it is wrapped or escaped.

    A short answer may be there by chance, so it must end the output or one of its strings.
    """
    words = re.findall(r"\w+", unescaped(answer))[-5:]
    pattern = r"\W+".join(words) + (r"""\W*?(["'<]|$)""" if len("".join(words)) < 8 else "")
    return bool(re.search(pattern, unescaped(output)))


def unescaped(text: str) -> str:
    """Folds a text's case, and undoes the escapes that JSON puts in and between words."""
    text = re.sub(r"\\+u([0-9a-f]{4})", lambda found: chr(int(found[1], 16)), text)
    return re.sub(r"\\+[nrt]", " ", text).casefold()


def _tail(errors: str) -> str:
    lines = errors.strip("\n").rstrip().splitlines()[-_LINES_OF_ERROR:]
    return "\n".join(lines)[-_CHARACTERS_OF_ERROR:]
