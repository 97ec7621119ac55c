"""A request and its key. The key's bytes are permanent: see docs/stored-formats.md."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from promptreg.parsing.field_types import Json
from promptreg.replies.messages import Message
from promptreg.replies.reply import NoReply, Reply

if TYPE_CHECKING:
    from promptreg.replies.relay import Relay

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


@dataclass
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
    relay: "Relay | None" = None
    # The body as the key sees it, with masked text replaced. By default, the body itself.
    keyed: Json = field(default_factory=dict)
    key: str = field(init=False)

    def __post_init__(self) -> None:
        self.keyed = self.keyed or self.body
        identity = self.relay.identity(self.keyed) if self.relay else self.keyed
        self.key = hashlib.sha256(key_bytes(self.endpoint, identity, self.sample)).hexdigest()

    def accepts(self, reply: Reply) -> bool:
        """Whether a stored reply can be used."""
        try:
            if self.validate:
                self.validate(reply)
        except NoReply:
            return False
        return True

    @property
    def is_step(self) -> bool:
        """False for a verdict, an embedding, a token count and a list of models."""
        return self.role == "model" and not (self.relay and self.relay.is_free)
