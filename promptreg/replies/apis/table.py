"""The API formats, by name."""

from typing import Any

from promptreg.replies.apis import chat, embeddings, responses
from promptreg.replies.reply import NoReply, Reply

# Those that `api` in a model's settings may name.
CHAT_FORMATS = {"chat": chat.FORMAT, "responses": responses.FORMAT}
FORMATS = CHAT_FORMATS | {"embeddings": embeddings.FORMAT}


def parse_reply(api: str, payload: Any) -> Reply:
    """Reads a payload that holds no error. The SDK checks nothing, so every shape is checked."""
    try:
        fields = FORMATS[api].read_reply(payload)
        if fields.get("refusal") and not fields["text"].strip():
            fields["text"] = ""
        return Reply.from_fields(fields | {"model": payload.get("model") or ""})
    except (AttributeError, LookupError, TypeError):
        raise NoReply(f"the server's answer is not a reply of the {api} API") from None
    except ValueError as error:
        raise NoReply(f"the reply is unusable: {error}") from None


def partial_text(api: str, payload: Any) -> str:
    """What the model had written before the error that the payload holds."""
    try:
        text = FORMATS[api].read_text(payload)
    except (AttributeError, LookupError, TypeError):
        return ""
    return text if isinstance(text, str) and text.strip() else ""
