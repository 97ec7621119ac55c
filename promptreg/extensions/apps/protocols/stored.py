"""From a provider's answer to the Reply that is stored, and back."""

import json
from typing import Any

from promptreg.extensions.apps.protocols.api import WRONG_SHAPE, Api
from promptreg.extensions.apps.protocols.ids import NewIds
from promptreg.parsing.field_types import Json
from promptreg.replies.apis.payloads import error_message
from promptreg.replies.apis.table import reply_from
from promptreg.replies.reply import NoReply, Reply


def to_reply(api: Api, payload: Any, key: str) -> Reply:
    """Turns a provider's answer into the Reply to store, or raises NoReply."""
    try:
        if payload.get("error"):
            raise NoReply(f"the server answered with an error: {error_message(payload)}")
        api.make_stable(payload, NewIds(key))
        model = payload.get("model") or payload.get("modelVersion")
        text = json.dumps(payload, ensure_ascii=False, allow_nan=False)
        return reply_from(api.read_reply(payload) | {"payload": text}, model)
    except WRONG_SHAPE:
        raise NoReply(f"the server's answer is not a reply of the {api.name} API") from None


def to_payload(api: Api, reply: Reply) -> Json:
    """Turns a Reply back into the answer. Raises one of WRONG_SHAPE if it was badly edited."""
    payload: Json = json.loads(reply.payload)
    api.read_reply(payload)
    if payload.get("status") == "incomplete" and not (reply.cut_off or reply.refusal):
        raise ValueError
    return payload
