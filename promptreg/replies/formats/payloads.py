"""What a server's answer may hold in any format: token counts, or an error."""

from typing import Any, NamedTuple, TypeGuard

from promptreg.parsing.field_types import Json


class Usage(NamedTuple):
    input_tokens: int
    output_tokens: int


def parse_usage(payload: Any) -> Usage | None:
    usage = payload.get("usage") if isinstance(payload, dict) else None
    if not isinstance(usage, dict):
        return None
    sent: Any = usage.get("prompt_tokens", usage.get("input_tokens"))
    received: Any = usage.get("completion_tokens", usage.get("output_tokens", 0))
    total = usage.get("total_tokens")
    if not _is_count(sent):
        return None
    # xAI and Gemini leave thinking out of the output, and count it only in the total.
    outputs = (received, total - sent if _is_count(total) else None)
    output = max(filter(_is_count, outputs), default=None)
    return None if output is None else Usage(sent, output)


def _is_count(value: Any) -> TypeGuard[int]:
    return type(value) is int and 0 <= value < 10**9


def error_details(payload: Any) -> Json:
    """Servers put them at the top, under `error`, or in a list."""
    payload = payload[0] if isinstance(payload, list) and payload else payload
    details = payload.get("error", payload) if isinstance(payload, dict) else payload
    return details if isinstance(details, dict) else {"message": details}


def error_message(payload: Any) -> str:
    details = error_details(payload)
    return " ".join(
        str(details.get("message") or details.get("detail") or "no reason given").split()
    )
