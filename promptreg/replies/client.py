"""Live calls: a deadline for the whole call, and retries for what may yet succeed."""

import asyncio
import email.utils
import json
import random
import threading
import time
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

import httpx2
import openai

from promptreg import limits
from promptreg.errors import raise_if_broken_install
from promptreg.reasons import Code
from promptreg.replies.access import Route
from promptreg.replies.formats.payloads import Usage, error_details, error_message, parse_usage
from promptreg.replies.formats.table import FORMATS, parse_reply
from promptreg.replies.relay import without_key
from promptreg.replies.reply import NoReply, Reply
from promptreg.replies.request import Request
from promptreg.replies.transport import ReplyTooLarge, open_client
from promptreg.wording import shorten

_ATTEMPTS = 9
_ATTEMPTS_TO_CONNECT = 3
_FIRST_WAIT = 0.25
_LONGEST_WAIT = 8


class Answer(NamedTuple):
    reply: Reply | None = None
    usage: Usage | None = None
    problem: str = ""
    # Every other call would fail the same way.
    ends_run: bool = False
    # The server kept failing or stayed silent.
    gave_up: bool = False
    code: Code = Code.CALL_FAILED
    # A fault of our own, to be raised in the thread that asked.
    crash: BaseException | None = None
    # How long the attempt that succeeded took.
    seconds: float = 0


class _TryAgain(Exception):
    def __init__(self, problem: str, wait: float = 0, *, connected: bool = True) -> None:
        super().__init__(problem)
        self.wait = wait
        self.connected = connected


class Client:
    """Runs calls on an event loop in a thread of its own, so that callers need none."""

    def __init__(self, timeout: float) -> None:
        self.arrivals: SimpleQueue[tuple[Request, Answer]] = SimpleQueue()
        self._timeout = timeout
        self._clients: dict[Route, openai.AsyncOpenAI] = {}
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def start(self, request: Request, route: Route) -> None:
        """Its answer comes in `arrivals`."""
        route = request.relay.adapt(route) if request.relay else route
        if route not in self._clients:
            self._clients[route] = open_client(route)
        asyncio.run_coroutine_threadsafe(self._call(request, route), self._loop)

    def arrival_within(self, seconds: float) -> tuple[Request, Answer] | None:
        try:
            return self.arrivals.get(timeout=seconds)
        except Empty:
            return None

    def close(self) -> None:
        asyncio.run_coroutine_threadsafe(self._wind_down(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _wind_down(self) -> None:
        calls = asyncio.all_tasks() - {asyncio.current_task()}
        for call in calls:
            call.cancel()
        await asyncio.gather(*calls, return_exceptions=True)
        for client in self._clients.values():
            await client.close()
        await self._loop.shutdown_asyncgens()

    async def _call(self, request: Request, route: Route) -> None:
        try:
            answer = await self._call_until_deadline(request, route)
        except (Exception, SystemExit) as error:  # an exit would stop the loop, and hang the run
            answer = Answer(crash=error)
        # Some servers quote the key in their complaint.
        problem = (
            answer.problem.replace(route.key, "[key]") if len(route.key) > 3 else answer.problem
        )
        self.arrivals.put((request, answer._replace(problem=shorten(problem, 500))))

    async def _call_until_deadline(self, request: Request, route: Route) -> Answer:
        deadline = self._loop.time() + self._timeout
        attempt = 0
        while True:
            attempt += 1
            try:
                async with asyncio.timeout_at(deadline):
                    started = self._loop.time()
                    answer = await self._attempt(request, route)
                    return answer._replace(seconds=self._loop.time() - started)
            except TimeoutError:
                problem = f"{route.host} gave no reply within {self._timeout:g} s (`timeout`)"
                return Answer(problem=problem, gave_up=True)
            except _TryAgain as failure:
                backoff = min(_FIRST_WAIT * 2 ** (attempt - 1), _LONGEST_WAIT)
                wait = max(failure.wait, backoff * random.uniform(0.5, 1))
                attempts = _ATTEMPTS if failure.connected else _ATTEMPTS_TO_CONNECT
                if attempt >= attempts or self._loop.time() + wait >= deadline:
                    asked = f" (it asks to wait {failure.wait:.0f} s)" if failure.wait > 1 else ""
                    problem = f"{failure}{asked}"
                    return Answer(problem=problem, ends_run=not failure.connected, gave_up=True)
            await asyncio.sleep(wait)

    async def _attempt(self, request: Request, route: Route) -> Answer:
        relay = request.relay
        path, body = (
            (relay.path, relay.body) if relay else (FORMATS[request.api].path, request.body)
        )
        try:
            response = await self._clients[route].post(path, body=body, cast_to=httpx2.Response)
        except openai.APIStatusError as error:
            return _refused(error.response, route)
        except (openai.APIConnectionError, httpx2.HTTPError, ReplyTooLarge) as error:
            raise_if_broken_install(error)
            cause = error.__cause__ if isinstance(error, openai.APIConnectionError) else error
            if isinstance(cause, ReplyTooLarge):
                return Answer(problem=f"the reply is over {limits.REPLY_BYTES // limits.MIB} MiB")
            if isinstance(cause, httpx2.ConnectError | httpx2.ProxyError):
                problem = f"cannot connect to {route.host} ({cause}). Is the server running?"
                raise _TryAgain(problem, connected=False) from None
            raise _TryAgain(f"{route.host} dropped the connection") from None
        payload = _json_or_none(response)
        if payload is None:
            problem = f"{route.host} answered with something other than JSON. Check the address."
            return Answer(problem=problem, gave_up=True)
        usage = relay.read_usage(payload) if relay else parse_usage(payload)
        try:
            if relay:
                reply = relay.read_reply(without_key(payload, route.key), request.key)
            else:
                reply = parse_reply(request.api, payload)
        except NoReply as error:
            return Answer(usage=usage, problem=str(error))
        model = reply.model or request.body["model"]
        return Answer(reply._replace(model=model, rerouted=route.rerouted), usage)


def _json_or_none(response: httpx2.Response) -> Any:
    try:
        return json.loads(response.content)
    except (ValueError, RecursionError):
        return None


def _refused(response: httpx2.Response, route: Route) -> Answer:
    status, payload = response.status_code, _json_or_none(response)
    problem = f"{route.host} answered {status}: {error_message(payload)}"
    details = error_details(payload)
    if status < 400:
        problem = (
            f"{route.host} redirects ({status}), which is never followed. Use the new address."
        )
        return Answer(problem=problem, ends_run=True)
    if status in (401, 403):
        state = "Check" if route.key else "No key was sent: set"
        remedy = f" {state} {route.key_variable}." if route.key_variable else ""
        return Answer(problem=problem.rstrip(".") + "." + remedy, ends_run=True)
    if status in (404, 405):
        problem = f"{problem.rstrip('.')}. Check `model`, and the address {response.url.path}."
    out_of_quota = "insufficient_quota" in (details.get("code"), details.get("type"))
    if status in (402, 404, 405, 501) or out_of_quota:
        return Answer(problem=problem, ends_run=True)
    may_pass = status in (408, 409, 429) or status >= 500
    if may_pass and response.headers.get("x-should-retry") != "false":
        raise _TryAgain(problem, _requested_wait(response.headers))
    if (
        "max_tokens" in (details.get("param"), *problem.replace("'", " ").split())
        and "support" in problem
    ):
        problem += " In model.yaml, replace `max_tokens` with `max_completion_tokens`."
    return Answer(problem=problem, code=Code.REJECTED if status in (400, 422) else Code.CALL_FAILED)


def _requested_wait(headers: httpx2.Headers) -> float:
    try:
        if "retry-after-ms" in headers:
            return max(0, float(headers["retry-after-ms"]) / 1000)
        wait = headers.get("retry-after", "0")
        if ":" in wait:
            return email.utils.parsedate_to_datetime(wait).timestamp() - time.time()
        return max(0, float(wait))
    except (ValueError, OverflowError):
        return 0
