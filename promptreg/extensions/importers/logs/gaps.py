"""Whether a record shows that it is not all of one call to a model."""

import re
from collections.abc import Iterable

from promptreg.parsing.field_types import Json
from promptreg.replies.messages import Message

INCOMPLETE = "the record is incomplete, so its reply may answer another question"
WHOLE_RUN = "the record is of a whole run, and not of the model's first reply"
_GAP_KEY = re.compile(r"(?i)dropped_?(attributes|events)(_?count)?|(\w*_|is)?truncated")
# What loggers put in the place of text.
_GAP_TEXT = re.compile(
    r"(?i)[\[<(](?:litellm_|\.\.\. ?)?truncated\b"
    r"|redacted-by-litellm|(?-i:__REDACTED__)|^<redacted>$"
)
KIND_ATTRIBUTES: dict[str, tuple[str, ...]] = {
    "gen_ai.operation.name": ("invoke_agent", "invoke_workflow"),
    "traceloop.span.kind": ("agent", "workflow", "task"),
}
# As OpenTelemetry, Langfuse and LangSmith mark a run.
_RUNS = KIND_ATTRIBUTES | {
    "type": ("trace-create", "span-create", "span-update", "SPAN", "AGENT", "CHAIN"),
    "run_type": ("chain",),
}


def declares_gap(holders: Iterable[Json]) -> bool:
    return any(
        value not in (None, 0, "0", "", "false") and _GAP_KEY.fullmatch(key)
        for holder in holders
        for key, value in holder.items()
    )


def shows_gap(messages: Iterable[Message]) -> bool:
    return any(_GAP_TEXT.search(str(message.get("content", ""))) for message in messages)


def is_whole_run(holders: Iterable[Json]) -> bool:
    return any(holder.get(key) in kinds for holder in holders for key, kinds in _RUNS.items())
