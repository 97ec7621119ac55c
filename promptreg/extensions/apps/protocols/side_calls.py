"""Calls that no model answers in words: embeddings, token counts and lists of models."""

import base64
import math
import struct
from collections.abc import Callable
from functools import partial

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


def _packed(vector: str | list[float]) -> str:
    if isinstance(vector, str):
        return vector
    return base64.b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()


def _numbers(vector: str | list[float]) -> list[float]:
    if not isinstance(vector, str):
        return vector
    raw = base64.b64decode(vector, validate=True)
    return list(struct.unpack(f"<{len(raw) // 4}f", raw))


def _require_vectors(payload: Json) -> Json:
    try:
        for vector in read_vectors(payload):
            if not math.isfinite(sum(_numbers(_packed(vector)))):
                raise ValueError
    except (struct.error, OverflowError):
        raise ValueError from None
    return {}


def _make_stable(payload: Json, ids: NewIds) -> None:
    for name in ("id", "created"):
        payload.pop(name, None)


def _encode_as_asked(payload: Json, written: Json) -> Json:
    encode = _packed if written.get("encoding_format") == "base64" else _numbers
    data = [item | {"embedding": encode(item["embedding"])} for item in payload["data"]]
    return payload | {"data": data}


# Each encoding can be made of the other, and so they share a key.
EMBEDDINGS = Api(
    "embeddings",
    _require_vectors,
    to_send=lambda body: without(body, "encoding_format"),
    to_wire=lambda sent, written: written,
    make_stable=_make_stable,
    to_answer=_encode_as_asked,
    role="embedding",
)
GEMINI_EMBEDDINGS = Api("embeddings", _requiring("embedding", "embeddings"), role="embedding")
_free = partial(Api, read_usage=lambda payload: Usage(0, 0), is_free=True)
TOKEN_COUNT = _free("tokens", _requiring("input_tokens", "totalTokens"))
MODELS = _free("models", _requiring("data", "models", "id", "name"))
