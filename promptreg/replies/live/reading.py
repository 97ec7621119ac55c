"""Reads a server's response: a reply, a final error, or a reason to try again."""

import email.utils
import json
import re
import time
from collections.abc import Mapping
from typing import Any

import httpx2

from promptreg.reasons import Code
from promptreg.replies.apis.finish_reasons import Interrupted, safety_refusal
from promptreg.replies.apis.payloads import Tokens, Usage, error_details, parse_usage
from promptreg.replies.apis.server_errors import ServerError
from promptreg.replies.apis.table import parse_reply, partial_text
from promptreg.replies.live.access import Route
from promptreg.replies.live.calls import CallResult, TryAgain
from promptreg.replies.reply import NoReply, Reply
from promptreg.replies.request import Request


def read_response(response: httpx2.Response, request: Request, route: Route) -> CallResult:
    """Returns what came of a call, from the server's response. Raises TryAgain."""
    status, payload = response.status_code, _json_or_none(response)
    if 300 <= status < 400:
        problem = f"redirects ({status}), which is never followed. Use the new address."
        return CallResult(problem=f"{route.host} {problem}", ends_run=True)
    if status >= 400:
        answer = _read_error(ServerError(error_details(payload), status), response, request, route)
    elif payload is None:
        problem = f"{route.host} answered with something other than JSON. Check the address."
        return CallResult(problem=problem, gave_up=True, code=Code.UNAVAILABLE)
    else:
        error = ServerError.inside(payload)
        if error:
            answer = _read_error(error, response, request, route)
        else:
            answer = _read_reply(payload, request)
        usage = request.relay.read_usage(payload) if request.relay else parse_usage(payload)
        answer = answer._replace(usage=usage or answer.usage)
    if answer.reply is None:
        return answer
    model = answer.reply.model or request.body["model"]
    reply = route.reply_without_secrets(request, answer.reply)
    reply = reply._replace(model=model, rerouted=route.rerouted, tokens=Tokens.of(answer.usage))
    return answer._replace(reply=reply)


def _json_or_none(response: httpx2.Response) -> Any:
    try:
        return json.loads(response.content)
    except (ValueError, RecursionError):
        return None


def _read_reply(payload: Any, request: Request) -> CallResult:
    try:
        if request.relay is None:
            return CallResult(parse_reply(request.api, payload))
        return CallResult(request.relay.read_reply(payload, request.key))
    except Interrupted as error:
        raise TryAgain(str(error)) from None
    except NoReply as error:
        return CallResult(problem=str(error))


def _read_error(
    error: ServerError, response: httpx2.Response, request: Request, route: Route
) -> CallResult:
    # A judge's call has no use for such a reply, and an application needs the provider's payload.
    if request.role == "model" and request.relay is None:
        if error.safety_block:
            text = partial_text(request.api, _json_or_none(response))
            return CallResult(Reply(text, safety_refusal(error.safety_block)), Usage(0, 0))
        if error.bad_output:
            return CallResult(Reply(error.failed_generation, rejected=error.bad_output))
    status = error.status or 0
    if request.relay and _is_lasting(error):
        # The application may have its own way to recover.
        reply = Reply(error.message, payload=response.text, status=status)
        return CallResult(reply, Usage(0, 0))
    answered = f"{route.host} answered {status}" if status else "the server answered with an error"
    problem = f"{answered}: {error.message}"
    code = Code.REJECTED if status in (400, 422) else Code.CALL_FAILED
    if error.safety_block or error.bad_output:
        return CallResult(problem=problem, code=code)
    may_pass = (status in (408, 409, 429) or status >= 500) and not error.is_too_large
    if error.is_out_of_quota or error.is_bad_key or status == 407 or (may_pass and status != 501):
        code = Code.UNAVAILABLE
    if error.is_out_of_quota or status == 501:
        return CallResult(problem=problem, ends_run=True, code=code)
    if (remedy := _remedy_for_every_call(error, response, route)) is not None:
        problem = f"{problem.rstrip('.')}. {remedy}".rstrip()
        return CallResult(problem=problem, ends_run=True, code=code)
    if may_pass and response.headers.get("x-should-retry") != "false":
        raise TryAgain(
            problem, _pause_in(response.headers) or error.pause, busy=status in (429, 503)
        )
    words = (error.details.get("param"), *problem.replace("'", " ").split())
    if "max_tokens" in words and "support" in problem:
        where = "Under `judge`" if request.role == "judge" else "In model.yaml"
        problem += f" {where}, replace `max_tokens` with `max_completion_tokens`."
    return CallResult(problem=problem, code=code)


def _is_lasting(error: ServerError) -> bool:
    """Whether the request itself is refused, and would be again with any key and on any day."""
    if error.sent_as is None or not any(error.details.values()) or error.is_out_of_quota:
        return False
    # A wrong address is answered with 404 too.
    lacks_model = error.sent_as == 404 and re.search(r"\bmodel(?!s/\S*:)", error.message.lower())
    is_refused = error.sent_as in (400, 413, 422) and not error.is_bad_key
    return bool(error.safety_block or lacks_model or is_refused)


def _remedy_for_every_call(
    error: ServerError, response: httpx2.Response, route: Route
) -> str | None:
    """Returns the remedy for a fault that every call would meet, or None if only this one may."""
    if error.is_bad_key:
        state = "Check" if route.key else "No key was sent: set"
        return f"{state} {route.key_variable}." if route.key_variable else ""
    if error.status in (404, 405):
        path = response.url.path
        return f"Check `model`, and the address {path}." + (
            "" if re.search(r"/v\d", path) else " Most servers' addresses end in /v1."
        )
    if error.status == 407:
        return "Check the login in your proxy's address."
    return None


def _pause_in(headers: Mapping[str, str]) -> float:
    try:
        if "retry-after-ms" in headers:
            return max(0, float(headers["retry-after-ms"]) / 1000)
        wait = headers.get("retry-after", "0")
        if ":" in wait:
            return max(0, email.utils.parsedate_to_datetime(wait).timestamp() - time.time())
        return max(0, float(wait))
    except (ValueError, OverflowError):
        return 0
