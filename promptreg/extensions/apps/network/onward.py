"""Where one case's requests go, and with which of their headers and credentials."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from urllib.parse import unquote_plus, urlsplit

from promptreg.extensions.apps.app import AppDeclaration
from promptreg.extensions.apps.network import fetches
from promptreg.extensions.apps.network.credentials import DUMMY_KEY, Credentials, key_for
from promptreg.extensions.apps.network.doors import Incoming, is_loopback
from promptreg.extensions.apps.network.fetches import Fetch
from promptreg.extensions.apps.protocols import routing
from promptreg.extensions.apps.protocols.api import WRONG_SHAPE, Unsupported
from promptreg.extensions.apps.protocols.routing import DIALECTS, Target
from promptreg.reasons import Code
from promptreg.replies.live.access import Access
from promptreg.replies.providers import PROVIDERS
from promptreg.replies.request import Passed, Request
from promptreg.replies.secrets import HIDDEN
from promptreg.wording import shorten

_KEY_HEADERS = ("api-key", "x-api-key", "x-goog-api-key", "authorization")
_BY_URL = {each.url: name for name, each in PROVIDERS.items()}
_ORIGINS = {name: "https://" + urlsplit(PROVIDERS[name].url).netloc for name in DIALECTS}
# A developer and CI often have each their own Azure resource, or Google Cloud project.
_ACCOUNT = re.compile(r"(?<=^https://)[\w-]+(?=\.[\w.]+\.azure\.com/)|(?<=/projects/)[^/]+")


class Onward:
    def __init__(
        self,
        declared: AppDeclaration,
        access: Access,
        credentials: Credentials,
        *,
        expects_403: bool = False,
    ) -> None:
        self._expects_403 = expects_403
        self._declared, self._access, self._credentials = declared, access, credentials
        self._upstream = declared.upstream or {}
        self._times_fetched: Counter[tuple[str, bool]] = Counter()

    def is_model_call(self, incoming: Incoming) -> bool:
        """Whether it is in one of the APIs that are read. Raises Unsupported."""
        _refuse_by_name(incoming)
        with suppress(Unsupported, *WRONG_SHAPE):
            target = routing.find_target(incoming.method, incoming.path, incoming.headers)
            if self._is_providers_own(incoming, target.provider):
                return True
            # Any service may have a path like /v1/messages.
            body = json.loads(incoming.body or b"")
            holds = {target.api.conversation or "input", "contents", "content", "requests"}
            return bool(
                (target.model or target.deployment or body["model"]) and holds & body.keys()
            )
        return False

    def fetch(self, incoming: Incoming, rewrite: fetches.Rewrite, *, at_start: bool) -> Fetch:
        provider = routing.provider_of(incoming.path, incoming.headers)
        endpoint = self._answering(incoming.origin) or incoming.origin
        if self._is_providers_own(incoming, provider):
            endpoint = routing.endpoint_of(provider, self._upstream)
            incoming = incoming._replace(origin=_ORIGINS[provider])
        fetch = fetches.read(incoming, endpoint, self._credentials, rewrite)
        # The answer to a repeat may be another, as in a poll or after a write. What a process
        # asks as it starts is counted apart, since any case may be the one that starts it.
        self._times_fetched[fetch.key, at_start] += 1
        if occurrence := self._times_fetched[fetch.key, at_start] - 1:
            fetch = replace(fetch, keyed=fetch.keyed | {"occurrence": occurrence})
        names = {fetch.host, urlsplit(incoming.origin).netloc}
        is_harmless = incoming.method in ("GET", "HEAD") or fetch.asks_model
        if not (is_harmless or is_loopback(fetch.host) or names & {*self._declared.hosts}):
            hosts = ", ".join((*self._declared.hosts, fetch.host))
            fetch.refusal = (
                f"{shorten(fetch.label, 200)} is not recorded, and was not sent because it may "
                f"change something. To allow it, write `hosts: [{hosts}]` at {self._declared.place}"
            )
        text = incoming.path + (incoming.body or b"").decode("latin-1")
        sent = {*fetch.sent, *self._credentials.secrets.found_in(text)}
        fetch.has_credential = not all(map(self._credentials.tells_who, sent))
        dummies = () if is_loopback(fetch.host) else (self._declared.env or {}).values()
        fetch.has_dummy, fetch.expects_403 = bool(sent & {*dummies}), self._expects_403
        return fetch

    def addressed(
        self, incoming: Incoming, rewrite: fetches.Rewrite, request: Request, target: Target
    ) -> Request:
        """Gives a model's call its host, and all of the application's headers and query."""
        relay, credentials, sent = request.relay, self._credentials, list[str]()
        assert relay
        endpoint, key_header, more = request.endpoint, relay.key_header, {}
        known_as = endpoint
        if self._is_providers_own(incoming, target.provider):
            if target.provider == "gemini" and target.prefix in ("/v1", "/v1alpha"):
                more["version"] = target.prefix
        else:
            answering = self._answering(incoming.origin)
            endpoint = (answering or incoming.origin) + target.prefix
            endpoint = endpoint if answering else _BY_URL.get(endpoint, endpoint)
            more |= {"origin": incoming.origin} if answering else {}
            key_header = next(filter(incoming.headers.get, _KEY_HEADERS), key_header)
            relay = relay._replace(compatibility_path="")
            known_as = credentials.secrets.hide(_ACCOUNT.sub("-", endpoint))
        route = self._access.route(endpoint)
        headers = dict(routing.passed_on(incoming.headers)) | {"accept": "application/json"}
        query = [each for each in target.query if not self._is_ours(each)]
        key = headers.get(key_header or "authorization", "")
        if key_header in ("", "authorization"):
            key_header, key = "", key[7:] if key.lower().startswith("bearer ") else ""
        if not key or self._is_ours(key):
            key = key_for(route.url, self._access.variables)
        if key and route.code is Code.KEY_MISSING:
            endpoint = route.url  # it needs no key of promptreg's
        headers = {name: value for name, value in headers.items() if not self._is_ours(value)}
        keyed = {
            "other_headers": _others(credentials.keyed_headers(headers, sent), relay.headers),
            "query": [e for e in credentials.keyed_query("&".join(query), sent) if e[1] != HIDDEN],
        }
        version = more.get("version", "")
        passed = Passed(tuple(headers.items()), "&".join(query), version, key, tuple(sent))
        more |= rewrite({name: value for name, value in keyed.items() if value})
        relay = relay._replace(key_header=key_header, passed=passed, more=more, known_as=known_as)
        return replace(request, endpoint=endpoint, relay=relay)

    def _is_providers_own(self, incoming: Incoming, provider: str) -> bool:
        """Whether it came by a base-URL variable, or names the address that one stands for."""
        origin = incoming.origin
        return not origin or (origin == _ORIGINS[provider] and not self._answering(origin))

    def _answering(self, origin: str) -> str:
        url = urlsplit(origin)
        return str(self._upstream.get(url.netloc) or self._upstream.get(url.hostname or "") or "")

    def _is_ours(self, text: str) -> bool:
        """Whether it holds the dummy, or a key that promptreg alone may hand to a host."""
        keys = (key for key in self._access.keys if len(key) >= 12)
        return any(each in unquote_plus(text) or each in text for each in (DUMMY_KEY, *keys))


def _others(headers: dict[str, str], keyed: Sequence[tuple[str, str]]) -> dict[str, str]:
    known = {"accept", "accept-language", "content-type", *dict(keyed)}
    return {
        name: value
        for name, value in headers.items()
        if name not in known and "session" not in name
    }


def _refuse_by_name(incoming: Incoming) -> None:
    host = urlsplit(incoming.origin).hostname or "the model"
    if incoming.headers.get("upgrade", "").lower() == "websocket":
        raise Unsupported(
            f"the application opened a WebSocket to {host}, which cannot be recorded. To let it "
            "through, list its host and port under `live`."
        )
    if re.match(r"AWS4-.*/bedrock[\w-]*/aws4_request", incoming.headers.get("authorization", "")):
        raise Unsupported(
            f"the application's request to {host} is signed for Amazon Bedrock, so it cannot be "
            "sampled. Use a Bedrock API key, in AWS_BEARER_TOKEN_BEDROCK."
        )
