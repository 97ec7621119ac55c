"""The `similar` check: the cosine of two embeddings."""

import math
from contextlib import suppress
from typing import Any

from promptreg.checks.outcome import PASS, CheckError, Context, Outcome, failure
from promptreg.parsing.scalars import as_text
from promptreg.replies.desk import Pending
from promptreg.replies.formats import embeddings
from promptreg.replies.messages import Chat
from promptreg.replies.reply import Reply
from promptreg.replies.request import Request
from promptreg.suite.check_format import Check
from promptreg.suite.config import Config
from promptreg.wording import quote

DEFAULT_MIN_SIMILARITY = 0.8


def embedding_request(text: str, config: Config) -> Request:
    model = config.embeddings
    if model is None:
        raise CheckError("`similar` needs `embeddings` in promptreg.yaml")
    body = embeddings.FORMAT.write_request(Chat(model.model, model.parameters, [{"content": text}]))
    return Request(model.endpoint, "embeddings", body, role="embedding")


def _cosine(left: tuple[float, ...], right: tuple[float, ...]) -> float:
    scale = math.hypot(*left) * math.hypot(*right)
    if len(left) != len(right) or not 0 < scale < math.inf:
        raise CheckError("the embeddings cannot be compared; run `promptreg record --refresh`")
    return sum(a * b for a, b in zip(left, right, strict=True)) / scale


def similar(check: Check, value: Any, context: Context) -> Outcome:
    if not as_text(value).strip():
        return failure(f"expected text like {quote(check.value)}, found none")
    found, wanted = (embedding_request(t, context.config) for t in (as_text(value), check.value))
    least = DEFAULT_MIN_SIMILARITY if check.min is None else check.min

    def compare(one: Reply, other: Reply) -> Outcome:
        cosine = _cosine(one.embedding, other.embedding)
        if cosine >= least - 1e-9:
            return PASS
        return failure(
            f"similarity to {quote(check.value)} is {cosine:.3f}, expected at least {least}"
        )

    with suppress(Pending):  # so that both are asked for in one round
        context.lookup.replies(wanted)
    return context.worst(
        found, lambda one: context.worst(wanted, lambda other: compare(one, other))
    )
