"""Calls that no model answers in words: embeddings, token counts and lists of models."""

import base64
import struct
from collections.abc import Callable
from typing import Any

from promptreg.extensions.apps.protocols.api import Api, without
from promptreg.extensions.apps.protocols.ids import NewIds
from promptreg.parsing.field_types import Json
from promptreg.replies.apis.embeddings import read_vectors
from promptreg.replies.apis.payloads import Usage


def _requiring(*names: str) -> Callable[[Json], Json]:
    def read_reply(payload: Json) -> Json:
        if not any(name in payload for name in names):
            raise KeyError(names)
        return {}

    return read_reply


def _packed(numbers: list[float]) -> str:
    return base64.b64encode(struct.pack(f"<{len(numbers)}f", *numbers)).decode()


def _require_vectors(payload: Json) -> Json:
    try:
        for vector in read_vectors(payload):
            _packed(vector)
    except (struct.error, OverflowError):
        raise ValueError from None
    return {}


def _store_numbers(payload: Json, ids: NewIds) -> None:
    for name in ("id", "created"):
        payload.pop(name, None)
    for item in payload["data"]:
        if isinstance(item["embedding"], str):
            raw = base64.b64decode(item["embedding"])
            if len(raw) % 4:
                raise ValueError
            item["embedding"] = [number for (number,) in struct.iter_unpack("<f", raw)]


def _encode_as_asked(payload: Json, written: Json) -> Json:
    if written.get("encoding_format") != "base64":
        return payload
    data = [item | {"embedding": _packed(item["embedding"])} for item in payload["data"]]
    return payload | {"data": data}


def _no_tokens(payload: Any) -> Usage:
    return Usage(0, 0)


# Numbers are asked for, which every server can give, and so both encodings share a key.
EMBEDDINGS = Api(
    "embeddings",
    _require_vectors,
    to_send=lambda body: without(body, "encoding_format"),
    make_stable=_store_numbers,
    to_answer=_encode_as_asked,
    role="embedding",
)
GEMINI_EMBEDDINGS = Api("embeddings", _requiring("embedding", "embeddings"), role="embedding")
TOKEN_COUNT = Api("tokens", _requiring("input_tokens", "totalTokens"), _no_tokens, is_free=True)
MODELS = Api("models", _requiring("data", "models", "id", "name"), _no_tokens, is_free=True)
