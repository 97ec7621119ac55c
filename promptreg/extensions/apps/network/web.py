"""Answers the requests that are no calls of a model. Each is sent once, and is then stored.

They take no sample and no part of the budget, so they do not pass through the scheduler's queue.
"""

import re
import time
from contextlib import ExitStack, closing, suppress
from functools import partial
from typing import Any
from urllib.parse import quote

from promptreg import limits
from promptreg.extensions.apps.network import fetches
from promptreg.extensions.apps.network.credentials import DUMMY_KEY, STAND_IN, Hider, key_for
from promptreg.extensions.apps.network.fetches import Fetch
from promptreg.extensions.apps.protocols.routing import passed_on
from promptreg.reasons import Code
from promptreg.replies.live.scheduler import Scheduler
from promptreg.replies.replies import Replies, ReplyMode, Stores
from promptreg.replies.reply import NoReply, Reply
from promptreg.replies.request import HTTP, Request
from promptreg.replies.tasks import Future, Task
from promptreg.wording import shorten

# These answers say nothing of the request, and would outlive their cause if they were stored.
_PASSING = (402, 407, 408, 425, 429)
_WRONG = rb"(invalid|not valid|incorrect|wrong|bad|expired|revoked)"
_KEY = rb"((api|access|auth\w*|security)[ _-]?)?(key|token|credentials?)"
_BLAMES_KEY = rb"(?i)%s[ _-]?%s|%s( is| has)?[ _-]?%s" % (_WRONG, _KEY, _KEY, _WRONG)
# A provider's address ends in this, which a request's own path begins with.
_VERSION = re.compile(r"(?<!/)/v\d\w*(/openai)?$")


class Web:
    def __init__(self, scheduler: Scheduler, opened: ExitStack) -> None:
        self._scheduler, self._opened = scheduler, opened
        # By key, what this run has recorded or fetched. The base and the target share it.
        self._recorded: dict[str, Reply] = {}
        self._fetched: dict[str, Future[Reply]] = {}
        # By stand-in: the credential, which stays in memory, and the request that gives it.
        self._real: dict[str, str] = {}
        self._givers: dict[str, Fetch] = {}
        self._seen_hosts: set[str] = set()
        self._transports: dict[str, Any] = {}

    async def get(self, request: Request, replies: Replies) -> Reply:
        """Returns the reply to any request of an application, or raises NoReply."""
        if isinstance(request, Fetch):
            reply = await self._answer(request, replies)
            # Cases share answers, so it may have been stored for one that has the tag.
            if reply.status == 403 and request.has_credential and not request.expects_403:
                raise _not_recorded(request, 403, _doubt(request))
            for stand_in in STAND_IN.findall(reply.text + reply.payload):
                self._givers.setdefault(stand_in, request)
            return reply
        if self._givers and (relay := request.relay):
            permit = replies.stores.permit

            async def before_call() -> None:
                if permit:
                    await permit()
                passed = relay.passed
                headers = tuple([(n, await self._revealed(v)) for n, v in passed.headers])
                passed = passed._replace(headers=headers, key=await self._revealed(passed.key))
                request.relay = relay._replace(passed=passed)

            replies.stores = replies.stores._replace(permit=before_call)
        return await replies.get(request)

    async def _answer(self, fetch: Fetch, replies: Replies) -> Reply:
        stores = replies.stores
        # `check --refresh` asks whether the model has changed, so the world must hold still.
        if stores.mode is ReplyMode.REFRESH and not stores.is_refreshed:
            stores = stores._replace(mode=ReplyMode.LIVE)
        if stores.mode is not ReplyMode.REFRESH:
            if found := await _stored(fetch, replies, stores._replace(mode=ReplyMode.RECORDED)):
                self._recorded.setdefault(fetch.key, found)
                return found
            if stores.mode.reads_cache and fetch.key in self._recorded:
                return self._recorded[fetch.key]
        reply = await _stored(fetch, replies, stores)
        # The credential may have been put right since.
        is_stale = reply and reply.status == 403 and fetch.has_credential and not fetch.refusal
        options = self._scheduler.options
        is_live = stores.mode.may_call and not (options.offline or options.dry_run)
        if not reply or (is_stale and is_live and self._scheduler.budget.max_calls):
            if not stores.mode.may_call:
                raise NoReply("no stored reply", Code.NOT_STORED)
            if stores.permit:
                await stores.permit()
            reply = await self._fetch_once(fetch, keeps=True)
        if fetch.host not in self._seen_hosts and (stores.rekeys or fetch.key in self._fetched):
            self._seen_hosts.add(fetch.host)
            lines = (line for file in stores.recordings for line in file().lines)
            if not any(line.role == HTTP and line.reply.model == fetch.host for line in lines):
                self._scheduler.warn(
                    f"the answers of {fetch.host} are stored for the first time, and go into the "
                    "recordings that you commit. `live` keeps a private service out"
                )
        return reply

    def _fetch_once(self, fetch: Fetch, *, keeps: bool) -> Future[Reply]:
        if fetch.refusal:  # which the other side's `hosts` may not have
            return Task(self._fetch(fetch, keeps))
        if fetch.key not in self._fetched:
            self._fetched[fetch.key] = Task(self._fetch(fetch, keeps))
        return self._fetched[fetch.key]

    async def _fetch(self, fetch: Fetch, keeps: bool) -> Reply:
        scheduler, options = self._scheduler, self._scheduler.options
        missing = f"no stored answer to {shorten(fetch.label, 200)}"
        if options.offline or options.dry_run:
            raise NoReply(f"{missing}, and the run is offline", Code.OFFLINE)
        if fetch.refusal:
            raise NoReply(fetch.refusal)
        if not scheduler.budget.max_calls:
            raise NoReply(f"{missing}, and `max_calls` is 0", Code.OVER_BUDGET)
        incoming, route = fetch.incoming, scheduler.access.route(fetch.endpoint)
        if route.problem:
            raise NoReply(route.problem, route.code)
        key = route.key or key_for(route.url, scheduler.access.variables)

        async def real(text: str, *, in_url: bool = False) -> str:
            return (await self._revealed(text, in_url=in_url)).replace(DUMMY_KEY, key or DUMMY_KEY)

        headers = [(name, await real(value)) for name, value in passed_on(incoming.headers)]
        is_form = "urlencoded" in incoming.headers.get("content-type", "")
        body = await self._revealed((incoming.body or b"").decode("latin-1"), in_url=is_form)
        url = _VERSION.sub("", route.url) + await real(incoming.path, in_url=True)
        headers += route.additions.headers
        send = partial(self._send, fetch, url, headers, body.encode("latin-1"))
        status, answer_headers, content = await scheduler.inbox.in_thread(send)
        remedy = {401: "Check its credentials", 403: _doubt(fetch, content)}.get(status, "")
        # Some services answer 403 to a client that asks too often.
        is_limit = status == 403 and any(
            name == "retry-after" or (name.endswith("limit-remaining") and value == "0")
            for name, value in answer_headers
        )
        if remedy or is_limit or status >= 500 or status in _PASSING:
            raise _not_recorded(fetch, status, "" if is_limit else remedy)
        sent = [self._real.get(each, each) for each in fetch.sent]
        sent += (key, *route.additions.spellings(only_credentials=True))
        hider = Hider(fetch.key, sent, fetch.secrets, incoming.path.partition("?")[0])
        reply = fetches.to_reply(fetch, status, answer_headers, content, hider)
        self._real |= {stand_in: value for value, stand_in in hider.stand_ins.items()}
        if keeps and options.store:
            scheduler.cache.put(fetch, reply, 0.0)
            if options.on_reply:
                options.on_reply(fetch, reply)
        return reply

    async def _revealed(self, text: str, *, in_url: bool = False) -> str:
        """Puts the real credentials back. One that came in a stored answer is asked for again."""
        for stand_in in STAND_IN.findall(text):
            if stand_in not in self._real and stand_in in self._givers:
                await self._fetch_once(self._givers[stand_in], keeps=False)
            real = self._real.get(stand_in, stand_in)
            text = text.replace(stand_in, quote(real, safe="%") if in_url else real)
        return text

    def _send(
        self, fetch: Fetch, url: str, headers: list[tuple[str, str]], body: bytes
    ) -> tuple[int, list[tuple[str, str]], bytes]:
        """Sends the request, and blocks until the whole answer is there. Raises NoReply."""
        import httpx2

        from promptreg.replies.live import transport

        seconds, method = self._scheduler.options.timeout, fetch.incoming.method
        encoded = [(name.encode(), value.encode("latin-1", "replace")) for name, value in headers]
        wait = {"timeout": httpx2.Timeout(seconds).as_dict()}
        try:
            if fetch.endpoint not in self._transports:
                route = self._scheduler.access.route(fetch.endpoint)
                opened = transport.connect(route, httpx2.HTTPTransport)
                self._transports[fetch.endpoint] = self._opened.enter_context(opened)
            request = httpx2.Request(method, url, headers=encoded, content=body, extensions=wait)
            response = self._transports[fetch.endpoint].handle_request(request)
            content, deadline = bytearray(), time.monotonic() + seconds
            with closing(response):
                for chunk in response.iter_bytes():
                    content += chunk
                    if len(content) > limits.REPLY_BYTES or time.monotonic() > deadline:
                        raise NoReply(
                            f"the answer to {shorten(fetch.label, 200)} is too long to record. "
                            "List its host and port under `live`"
                        )
        except (httpx2.HTTPError, httpx2.InvalidURL, transport.Unreachable) as error:
            why = Hider("", fetch.sent, fetch.secrets).hide(str(error) or type(error).__name__)
            raise NoReply(f"{shorten(fetch.label, 200)} got no answer: {why}") from None
        return response.status_code, response.headers.multi_items(), bytes(content)


def _doubt(fetch: Fetch, answer: bytes = b"") -> str:
    """Says why a 403 would not do. A credential that is no part of the key may be its cause."""
    if not fetch.has_credential:
        return ""
    if fetch.has_dummy:
        return "It was sent a value from `env`, so set the real one"
    if not fetch.expects_403:
        return "Check its credentials. If the case is meant to be forbidden, give it `tags: [403]`"
    return "Check its credentials" if re.search(_BLAMES_KEY, answer[:2000]) else ""


def _not_recorded(fetch: Fetch, status: int, remedy: str) -> NoReply:
    what = f"{shorten(fetch.label, 200)} was answered with {status}, which is not recorded"
    return NoReply(f"{what}. {remedy or 'Try again later'}")


async def _stored(fetch: Fetch, replies: Replies, stores: Stores) -> Reply | None:
    async def make_no_call() -> None:
        raise NoReply("no stored reply", Code.NOT_STORED)

    replies.stores = stores._replace(permit=make_no_call)
    with suppress(NoReply):
        return await replies.get(fetch)
    return None
