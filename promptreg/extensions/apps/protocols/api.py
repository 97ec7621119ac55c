"""What the proxy needs to know of an API that an application speaks."""

import json
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from promptreg.extensions.apps.protocols.ids import NewIds
from promptreg.parsing.field_types import Json
from promptreg.replies.apis.payloads import Usage, error_message, parse_usage
from promptreg.replies.apis.table import reply_from
from promptreg.replies.messages import Message
from promptreg.replies.reply import NoReply, Reply

# What JSON of the wrong shape causes in code that trusts it.
WRONG_SHAPE = (AttributeError, LookupError, TypeError, ValueError, RecursionError)
NO_MEDIA = "Recordings hold no images or sound, so leave this step out of the application's cases."


class Unsupported(Exception):
    """The application asked for something that cannot be recorded. The text says what to do."""


class Api(NamedTuple):
    name: str
    # The text, refusal, tool calls and cut-off of a Reply, from the provider's answer.
    read_reply: Callable[[Json], Json]
    read_usage: Callable[[Any], Usage | None] = parse_usage
    read_messages: Callable[[Json], list[Message]] = lambda body: []
    # The body that goes to the provider, which asks for the whole answer. May raise Unsupported.
    to_send: Callable[[Json], Json] = dict
    # Given that body and the one that was written, the last changes, which are no part of the key.
    to_wire: Callable[[Json, Json], Json] = lambda sent, written: sent
    # Takes out of an answer, in place, what would differ if the model said the same again.
    make_stable: Callable[[Json, NewIds], None] = lambda payload, ids: None
    # What the application is given, from the stored answer and the body that it wrote.
    to_answer: Callable[[Json, Json], Json] = lambda payload, written: payload
    # The same as server-sent events. None if the API has no streams.
    write_events: Callable[[Json, Json], Iterable[str]] | None = None
    # The body's field that holds the conversation. Empty if no model writes the answer.
    conversation: str = ""
    role: str = "model"
    is_free: bool = False

    def to_reply(self, payload: Any, key: str) -> Reply:
        """Turns a provider's answer into the Reply to store, or raises NoReply."""
        try:
            if payload.get("error"):
                raise NoReply(f"the server answered with an error: {error_message(payload)}")
            self.make_stable(payload, NewIds(key))
            model = payload.get("model") or payload.get("modelVersion")
            text = json.dumps(payload, ensure_ascii=False, allow_nan=False)
            return reply_from(self.read_reply(payload) | {"payload": text}, model)
        except WRONG_SHAPE:
            raise NoReply(f"the server's answer is not a reply of the {self.name} API") from None

    def to_payload(self, reply: Reply) -> Json:
        """Turns a Reply back into the answer. Raises one of WRONG_SHAPE if it was badly edited."""
        payload: Json = json.loads(reply.payload)
        self.read_reply(payload)
        if payload.get("status") == "incomplete" and not (reply.cut_off or reply.refusal):
            raise ValueError
        return payload


def event(data: Json, *, named: bool = False) -> str:
    name = f"event: {data['type']}\n" if named else ""
    return f"{name}data: {json.dumps(data)}\n\n"


def without(fields: Json, *names: str) -> Json:
    return {name: value for name, value in fields.items() if name not in names}
