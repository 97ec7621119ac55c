"""Whether a logged call ended with a reply that can stand as the right one."""

from collections.abc import Iterable
from typing import Any

from promptreg.extensions.apis.messages import first
from promptreg.parsing.field_types import Json
from promptreg.replies.apis.finish_reasons import read_finish_reason
from promptreg.replies.reply import NoReply

CUT_OFF = "the logged reply was cut off"
REFUSED = "the logged reply was refused or filtered"
FAILED = "the logged call failed"
NO_WEIGHT = "the logged reply has `weight: 0`"
# vLLM has a token in `stop_reason`, beside `finish_reason`, so the order counts.
_REASON_KEYS = ("finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason")
_FAILED_STATUSES = ("failed", "failure", "error", "errored", "cancelled", "in_progress")


def fault_in(holders: Iterable[Json]) -> str:
    """Says what is wrong in `holders`, the reply's message and what is around it, if anything."""
    return next(filter(None, map(_fault_of, holders)), "")


def _fault_of(holder: Json) -> str:
    if holder.get("weight") == 0 and "role" in holder:
        return NO_WEIGHT
    if holder.get("refusal") or _has_refusal(first(holder, "content", "parts")):
        return REFUSED
    details = holder.get("incomplete_details")
    reason = details.get("reason") if isinstance(details, dict) else first(holder, *_REASON_KEYS)
    if reason and (fault := _fault_of_reason(reason, holder)):
        return fault
    status = str(first(holder, "status_code", "statusCode", "status")).lower()
    if status == "incomplete":
        return CUT_OFF
    is_http_error = len(status) == 3 and status.isdecimal() and status >= "400"
    has_failed = is_http_error or status in _FAILED_STATUSES or first(holder, "error", "exception")
    has_failed = has_failed or holder.get("level") == "ERROR"
    return FAILED if has_failed else ""


def _has_refusal(content: Any) -> bool:
    parts = content if isinstance(content, list) else ()
    return any(isinstance(part, dict) and part.get("type") == "refusal" for part in parts)


def _fault_of_reason(reason: Any, holder: Json) -> str:
    # An SDK's enum is logged as `FinishReason.STOP`.
    word = str(reason).rpartition(".")[2].replace("-", "_")
    try:
        fields = read_finish_reason(word, holder)
    except NoReply:
        return FAILED
    return CUT_OFF if "cut_off" in fields else REFUSED if fields else ""
