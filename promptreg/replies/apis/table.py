"""The API formats, by name."""

from typing import Any

from promptreg.parsing.field_types import Json
from promptreg.replies.apis import chat, embeddings, responses
from promptreg.replies.reply import NoReply, Reply

# Those that `api` in a model's settings may name.
CHAT_FORMATS = {"chat": chat.FORMAT, "responses": responses.FORMAT}
FORMATS = CHAT_FORMATS | {"embeddings": embeddings.FORMAT}


def parse_reply(api: str, payload: Any) -> Reply:
    """Reads a payload that holds no error. The SDK checks nothing, so every shape is checked."""
    try:
        # A model may say nothing, but an embedding must have numbers.
        fields = FORMATS[api].read_reply(payload) | {"empty": api in CHAT_FORMATS}
        return reply_from(fields, payload.get("model"))
    except (AttributeError, LookupError, TypeError):
        raise NoReply(f"the server's answer is not a reply of the {api} API") from None
    except ValueError as error:
        raise NoReply(f"the reply is unusable: {error}") from None


def reply_from(fields: Json, model: Any) -> Reply:
    """Makes a Reply of what a reader found. Raises ValueError if it is none."""
    # White space beside a refusal would be taken for the answer.
    if fields.get("refusal") and not fields.get("text", "").strip():
        fields = fields | {"text": ""}
    return Reply.from_fields(fields | {"model": model or ""})


def partial_text(api: str, payload: Any) -> str:
    """Returns what the model had written before the error that the payload holds."""
    try:
        text = FORMATS[api].read_text(payload)
    except (AttributeError, LookupError, TypeError):
        return ""
    return text if isinstance(text, str) and text.strip() else ""
