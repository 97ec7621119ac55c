"""A request and its key. The key's bytes are permanent: see docs/stored-formats.md."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import field
from typing import Any, NamedTuple

from promptreg.frozen import mutable
from promptreg.parsing.field_types import Json
from promptreg.replies.apis.payloads import Usage
from promptreg.replies.messages import Message
from promptreg.replies.reply import NoReply, Reply, ToolCall

# The role of an application's request that is no call of a model, such as a tool's.
HTTP = "http"
_ENCODE = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def _canonical(value: Any, keep_order: bool = False) -> Any:
    if type(value) is str:  # as most values are
        return value
    if type(value) is dict:
        # A model writes an object's members in the order of the schema's `properties`.
        names = value if keep_order else sorted(value)
        return {
            name: _canonical(value[name], name == "properties" and not keep_order) for name in names
        }
    if type(value) is list:
        return list(map(_canonical, value))
    if type(value) is float and value.is_integer():
        return int(value)
    return value


def key_bytes(endpoint: str, body: Json, sample: int) -> bytes:
    return _ENCODE([endpoint.rstrip("/"), _canonical(body), sample]).encode()


class Passed(NamedTuple):
    """What else an application's request takes to the upstream. None of it is stored."""

    headers: tuple[tuple[str, str], ...] = ()
    query: str = ""
    # Replaces the version in which the provider's address ends.
    version: str = ""
    # It is sent unless the host has a key of its own.
    key: str = ""
    # The other credentials in it, which an answer must not repeat.
    credentials: tuple[str, ...] = ()


class Relay(NamedTuple):
    """How a request that an application wrote is passed on, and how its answer is read."""

    path: str
    # As it is sent. Unlike Request.body, it need not name the model.
    body: Json
    # Those that change the answer.
    headers: tuple[tuple[str, str], ...]
    # How often the same run has made this request before.
    occurrence: int
    # Given the payload and the request's key. Raises NoReply.
    read_reply: Callable[[Any, str], Reply]
    read_usage: Callable[[Any], Usage | None]
    # Empty for a bearer token.
    key_header: str = ""
    # The end of the provider's address that leads to its imitation of OpenAI's API.
    compatibility_path: str = ""
    method: str = "POST"
    # The provider charges nothing for it.
    is_free: bool = False
    # The application asked for a stream of the chat API, which some servers insist on.
    may_stream: bool = False
    passed: Passed = Passed()
    # What counts of `passed` for the key, and what stands there for the endpoint.
    more: Mapping[str, Any] = {}
    known_as: str = ""

    def identity(self, keyed: Json) -> Json:
        """Returns what stands for the body in the key. With no `model`, it equals no prompt's."""
        return {
            "path": self.path,
            "headers": dict(self.headers),
            "body": keyed,
            "occurrence": self.occurrence,
            **self.more,
        }


@mutable
class Request:
    endpoint: str
    api: str  # chat, responses or embeddings; an application has more
    body: Json
    sample: int = 0
    role: str = "model"  # or judge, or embedding
    # Raises NoReply for a reply that must be neither used nor stored.
    validate: Callable[[Reply], object] | None = None
    # What the body was written from, in no API's format.
    messages: Sequence[Message] = ()
    # Set if an application wrote the request.
    relay: Relay | None = None
    # The body as the key sees it, with masked text replaced. By default, the body itself.
    keyed: Json = field(default_factory=dict)
    # For an application's request, what its recorded line keeps of it.
    outline: str = ""
    # The same request under an earlier release's key, if its reply is recorded under that.
    former: "Request | None" = None
    # A tool's HTTP request as checks read it: its method and address, and its query and body.
    as_call: ToolCall | None = None
    key: str = field(init=False)

    def __post_init__(self) -> None:
        self.keyed = self.keyed or self.body
        identity = self.relay.identity(self.keyed) if self.relay else self.keyed
        self.key = hashlib.sha256(key_bytes(self.known_as, identity, self.sample)).hexdigest()

    @property
    def known_as(self) -> str:
        return (self.relay.known_as if self.relay else "") or self.endpoint

    def accepts(self, reply: Reply) -> bool:
        """Says whether a stored reply can be used."""
        try:
            if self.validate:
                self.validate(reply)
        except NoReply:
            return False
        return True

    @property
    def is_step(self) -> bool:
        """Says whether it is a model's step: no verdict, embedding, token count or model list."""
        return self.role == "model" and not (self.relay and self.relay.is_free)
