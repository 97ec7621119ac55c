"""Turns an application's HTTP requests into Requests, and their Replies into HTTP responses."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from promptreg.extensions.apps.protocols import recorded, routing
from promptreg.extensions.apps.protocols.anthropic_threads import Threads
from promptreg.extensions.apps.protocols.api import WRONG_SHAPE, Unsupported
from promptreg.extensions.apps.protocols.ids import in_call_order
from promptreg.extensions.apps.protocols.keyed import Mask, keyed_body, masked, without_tokens
from promptreg.extensions.apps.protocols.responses_history import ResponsesHistory
from promptreg.extensions.apps.protocols.routing import Target
from promptreg.extensions.apps.protocols.stand_ins import StandIns
from promptreg.parsing.field_types import Json
from promptreg.replies.replies import Stores
from promptreg.replies.reply import NoReply, Reply
from promptreg.replies.request import Relay, Request
from promptreg.replies.secrets import Secrets

_JSON = "application/json"


class Response(NamedTuple):
    status: int
    content_type: str
    body: bytes
    headers: tuple[tuple[str, str], ...] = ()


class Asked(NamedTuple):
    request: Request
    target: Target
    # The body as the application wrote it.
    written: Json


class Exchange:
    """One run of one case. Several of its requests may be under way at once."""

    def __init__(
        self,
        upstream: Mapping[str, str],
        masks: Sequence[Mask],
        sample: int,
        secrets: Secrets,
        stand_ins: StandIns,
        stores: Stores,
    ) -> None:
        # The stand-ins of the secrets that the application tried to send.
        self.withheld: set[str] = set()
        self._upstream, self._sample, self._secrets = upstream, sample, secrets
        self._masks, self._stand_ins, self._stores = masks, stand_ins, stores
        self._history, self._threads = ResponsesHistory(), Threads()
        self._times_asked: Counter[str] = Counter()

    def read(
        self,
        method: str,
        path: str,
        headers: Mapping[str, str],
        body: bytes,
        addressed: Callable[[Request, Target], Request] = lambda request, target: request,
        *,
        at_start: bool = False,
    ) -> Asked:
        """Reads a model's call as a Request, or raises Unsupported.

        A call that a process makes as it starts has one reply, whichever sample starts it.
        """
        sample = 0 if at_start else self._sample
        target = routing.find_target(method, path, headers)
        try:
            written = self._without_secrets(body) if method == "POST" else {}
            request = addressed(self._request(method, target, headers, written, sample), target)
            plain = request.keyed
            keyed, days = self._stand_ins.keyed(plain)
        except WRONG_SHAPE:
            raise Unsupported(
                f"the application's request to {target.path} is not one that the API takes. It "
                "must be a JSON object in UTF-8, with the model and the fields that the API needs."
            ) from None
        asked = Asked(request := self._with_stand_ins(request, keyed), target, written)
        if request.is_step:
            # A library that tired of waiting asks again, which it will not do in a replay.
            is_retry = headers.get("x-stainless-retry-count", "0") != "0"
            request = self._numbered(request, is_retry=is_retry)
        request.validate = partial(_require_answer, asked)
        request.outline = recorded.outline(request, days)
        former = partial(self._former, request, target)
        readings = partial(self._stand_ins.other_readings, plain)
        return asked._replace(request=recorded.as_recorded(request, self._stores, former, readings))

    def masked(self, part: Json) -> Json:
        return dict(masked(part, self._masks, self._stand_ins.is_fixed))

    def as_recorded(self, fetch: Request) -> Request:
        return recorded.portable(self._stand_ins, self._stores, fetch)

    def _with_stand_ins(self, request: Request, keyed: Json) -> Request:
        relay = request.relay
        if not relay or keyed == request.keyed:
            return request
        if request.role == "embedding":  # in whose base64 a name could stand by chance
            return replace(request, keyed=keyed)

        def read_reply(payload: Json, key: str) -> Reply:
            return relay.read_reply(self._stand_ins.in_answer(payload, keyed), key)

        return replace(request, keyed=keyed, relay=relay._replace(read_reply=read_reply))

    def _former(self, request: Request, target: Target) -> Request:
        """Makes the request as recordings with no outlines have it. Only its key is used."""
        assert request.relay
        body = request.body | _tools_in(request.relay.body)
        keyed = keyed_body(body, target.api.conversation, self._masks)
        return replace(request, keyed=keyed, relay=request.relay._replace(more={}))

    def _without_secrets(self, body: bytes) -> Json:
        """Parses the body. A secret in it would reach the model, and from there every report."""
        written = _parse(body)
        if not (found := self._secrets.found_in(body.decode(errors="replace"))):
            return written
        hidden: Json = self._secrets.hide(written) | _tools_in(written)
        sent = json.dumps(hidden, ensure_ascii=False)
        self.withheld |= {each for each in found.values() if each in sent and "://" not in each}
        return hidden

    def answer(self, asked: Asked, reply: Reply) -> Response:
        if reply.status:
            return Response(reply.status, _JSON, reply.payload.encode(errors="replace"))
        reply = reply._replace(payload=self._stand_ins.restored(reply.payload))
        payload = asked.target.api.to_payload(reply)
        if asked.target.api.name == "responses":
            self._history.remember(asked.request.body, payload)
        elif asked.written.get("thread") and asked.target.api.name == "anthropic":
            self._threads.remember(asked.request.body, payload)
        return _response(asked, payload)

    @staticmethod
    def refusal(path: str, text: str) -> Response:
        """Makes an error response with status 400, as libraries try again after a 429 or a 500."""
        error = {"type": "invalid_request_error", "message": text}
        shapes = {
            "openai": {"error": error | {"param": None, "code": None}},
            "anthropic": {"type": "error", "error": error},
            "gemini": {"error": {"code": 400, "message": text, "status": "INVALID_ARGUMENT"}},
        }
        return Response(400, _JSON, json.dumps(shapes[routing.provider_of(path, {})]).encode())

    def _request(
        self, method: str, target: Target, headers: Mapping[str, str], written: Json, sample: int
    ) -> Request:
        api, dialect = target.api, routing.DIALECTS[target.provider]
        sent = api.to_send(written)
        if target.path.startswith("/responses"):
            sent = self._history.expand(sent)
        elif target.provider == "anthropic":
            sent = self._threads.expand(sent)
        sample = sample if api.conversation else 0
        sent = _seeded(sent, sample)
        # A prompt that is stored at OpenAI names its own model.
        needs_model = method == "POST" and not (
            target.model or target.deployment or sent.get("prompt")
        )
        model = (
            sent["model"] if needs_model else target.model or sent.get("model", target.deployment)
        )
        messages = api.read_messages(sent)
        if not all(isinstance(name, str) for name in (model, *(m["role"] for m in messages))):
            raise TypeError
        relay = Relay(
            target.path,
            api.to_wire(sent, written),
            routing.headers_to_send(target.provider, headers),
            0,
            api.to_reply,
            api.read_usage,
            dialect.key_header,
            dialect.compatibility_path,
            method,
            api.is_free,
            may_stream=api.name == "chat" and written.get("stream") is True,
        )
        body, is_fixed = sent | {"model": model}, self._stand_ins.is_fixed
        ordered = {k: in_call_order(v) if k == api.conversation else v for k, v in body.items()}
        tools = self._secrets.hide(_tools_in(body))
        return Request(
            routing.endpoint_of(target.provider, self._upstream),
            api.name,
            body | tools,
            sample,
            api.role,
            messages=masked(messages, self._masks, is_fixed),
            relay=relay,
            keyed=keyed_body(
                ordered | without_tokens(tools), api.conversation, self._masks, is_fixed
            ),
        )

    def _numbered(self, request: Request, *, is_retry: bool) -> Request:
        """Numbers a repeated request, since an application that asks again wants a new answer."""
        if not (is_retry and self._times_asked[request.key]):
            self._times_asked[request.key] += 1
        occurrence = self._times_asked[request.key] - 1
        if not (occurrence and request.relay):
            return request
        return replace(request, relay=request.relay._replace(occurrence=occurrence))


def _parse(body: bytes) -> Json:
    written = json.loads(body)
    if not isinstance(written, dict):
        raise TypeError
    # Python reads NaN and half a surrogate pair, but neither can be sent on.
    json.dumps(written, ensure_ascii=False, allow_nan=False).encode()
    return written


def _tools_in(body: Json) -> Json:
    """Returns the tools as written, as the provider needs the real token to reach an MCP server."""
    return {name: body[name] for name in ("tools", "mcp_servers") if name in body}


def _seeded(body: Json, sample: int) -> Json:
    """Adds the sample's number to the seed, since with one seed every sample would be the same."""
    if type(body.get("seed")) is int:
        return body | {"seed": body["seed"] + sample}
    configs = ("generationConfig", "generation_config")
    return body | {name: _seeded(body[name], sample) for name in configs if body.get(name)}


def _response(asked: Asked, payload: Json) -> Response:
    target, written = asked.target, asked.written
    answer = target.api.to_answer(payload, written)
    if target.streams_as_list:
        return Response(200, _JSON, json.dumps([answer]).encode())
    if target.api.write_events and (target.streams or written.get("stream")):
        events = target.api.write_events(answer, written)
        return Response(200, "text/event-stream", "".join(events).encode())
    return Response(200, _JSON, json.dumps(answer).encode())


def _require_answer(asked: Asked, reply: Reply) -> None:
    try:
        if not 400 <= reply.status < 500:
            _response(asked, asked.target.api.to_payload(reply))
    except WRONG_SHAPE:
        raise NoReply(f"the answer is not a reply of the {asked.request.api} API") from None
