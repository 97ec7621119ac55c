"""OpenAI's embeddings API. It is sent the text of one message."""

from typing import Any

from promptreg.parsing.field_types import Json
from promptreg.replies.apis.api_format import ApiFormat
from promptreg.replies.messages import Chat, text_of


def _write_request(chat: Chat) -> Json:
    # A lone surrogate in a reply cannot be sent.
    text = text_of(chat.messages[0]).encode(errors="replace").decode()
    return {"model": chat.model, **chat.parameters, "input": text}


def read_vectors(payload: Json) -> list[Any]:
    """Returns one vector for each text that was sent."""
    return [item["embedding"] for item in payload["data"]]


FORMAT = ApiFormat(
    "/embeddings", _write_request, lambda payload: {"embedding": read_vectors(payload)[0]}
)
