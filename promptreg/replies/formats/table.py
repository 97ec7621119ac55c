"""The API formats, by name."""

from typing import Any

from promptreg.replies.formats import chat, embeddings, responses
from promptreg.replies.formats.payloads import error_message
from promptreg.replies.reply import NoReply, Reply

# Those that `api` in a model's settings may name.
CHAT_FORMATS = {"chat": chat.FORMAT, "responses": responses.FORMAT}
FORMATS = CHAT_FORMATS | {"embeddings": embeddings.FORMAT}


def parse_reply(api: str, payload: Any) -> Reply:
    """The SDK checks nothing, so every shape is checked here."""
    try:
        if payload.get("error"):
            raise NoReply(f"the server answered with an error: {error_message(payload)}")
        fields = FORMATS[api].read_reply(payload)
        return Reply.from_fields(fields | {"model": payload.get("model") or ""})
    except (AttributeError, LookupError, TypeError):
        raise NoReply(f"the server's answer is not a reply of the {api} API") from None
    except ValueError as error:
        raise NoReply(f"the reply is unusable: {error}") from None
