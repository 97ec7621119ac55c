"""The kind that takes the cosine of two embeddings."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from promptreg.checks.case import Check, CheckKind, Context, Graders, Need
from promptreg.checks.faults import contradictory, lint_text, vacuous
from promptreg.checks.kinds.text import TEXT
from promptreg.checks.outcome import PASS, CheckError, Outcome, failure
from promptreg.checks.select import on_values_in_context
from promptreg.parsing.findings import Fault
from promptreg.parsing.scalars import as_text
from promptreg.replies.apis import embeddings
from promptreg.replies.messages import Chat, Message
from promptreg.replies.reply import Reply
from promptreg.replies.request import Request
from promptreg.wording import quote

DEFAULT_MIN_SIMILARITY = 0.8


def _request(check: Check[str], text: str, _: Sequence[Message], graders: Graders) -> Request:
    model = graders.embeddings
    if model is None:
        raise CheckError("`similar` needs `embeddings` in promptreg.yaml")
    body = embeddings.FORMAT.write_request(Chat(model.model, model.parameters, [{"content": text}]))
    return Request(model.endpoint, "embeddings", body, role="embedding")


def _cosine(left: tuple[float, ...], right: tuple[float, ...]) -> float:
    scale = math.hypot(*left) * math.hypot(*right)
    if len(left) != len(right) or not 0 < scale < math.inf:
        raise CheckError("the embeddings cannot be compared; run `promptreg record --refresh`")
    return sum(a * b for a, b in zip(left, right, strict=True)) / scale


async def _similar(check: Check[str], value: Any, context: Context) -> Outcome:
    if not as_text(value).strip():
        return failure(f"expected text like {quote(check.value)}, found none")
    least = DEFAULT_MIN_SIMILARITY if check.min is None else check.min

    def compare(one: Reply, other: Reply) -> Outcome:
        cosine = _cosine(one.embedding, other.embedding)
        if cosine >= least - 1e-9:
            return PASS
        return failure(
            f"similarity to {quote(check.value)} is {cosine:.3f}, expected at least {least}"
        )

    said, wanted = (_request(check, e, (), context.graders) for e in (as_text(value), check.value))
    return await context.worst([context.transcript.portable(said), wanted], compare)


def _lint(check: Check[str]) -> Iterator[Fault]:
    yield from lint_text(check)
    if check.min is not None and check.min <= -1:
        yield vacuous(check, "passes every similarity")
    if check.min is not None and check.min > 1:
        yield contradictory(f"`min` {check.min} is above the best score, 1", check)


KINDS = (
    CheckKind(
        "similar",
        "The embeddings of the reply and this text are close.",
        TEXT,
        on_values_in_context(_similar),
        _lint,
        needs=(Need.EMBEDDINGS,),
        literal=True,
        options=("min",),
        request=_request,
    ),
)
