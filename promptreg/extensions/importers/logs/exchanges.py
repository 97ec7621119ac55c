"""Finds the requests and replies in a line of a log, whatever wraps them."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any, NamedTuple

from promptreg.extensions.apis.messages import first
from promptreg.extensions.importers.logs import gaps, spans
from promptreg.extensions.importers.logs.endings import fault_in
from promptreg.extensions.importers.logs.messages import Unusable, chat_messages, decoded
from promptreg.extensions.importers.logs.turns import as_one_turn, is_output
from promptreg.parsing.field_types import Json
from promptreg.replies.apis.responses import is_commentary
from promptreg.replies.messages import Message

_REQUEST_KEYS = ("request", "body", "params", "kwargs", "json_data", "payload", "inputs", "input")
_REPLY_KEYS = ("response", "result", "completion", "reply", "outputs", "output")
_MOST_WRAPPERS = 4
_MOST_ENVELOPES = 6


class LoggedReply(NamedTuple):
    message: Message | None
    # Why it cannot stand as the right reply.
    fault: str = ""


class LoggedExchange(NamedTuple):
    """A request and its reply, as logged. A line of a batch's results has no request."""

    request: Json | None
    response: Any
    # The objects around the reply, which may say how the call ended.
    wrappers: tuple[Json, ...]
    # What ties a batch's result to its request.
    custom_id: str = ""

    def conversation(self) -> tuple[list[Message], LoggedReply]:
        """Returns the messages up to the user's last, and the model's first answer to that."""
        messages = _request_messages(self.request or {})
        users = [number for number, message in enumerate(messages) if message["role"] == "user"]
        if not users:
            raise Unusable("no user message")
        asked, later = messages[: users[-1] + 1], messages[users[-1] + 1 :]
        answer = next((message for message in later if message["role"] == "assistant"), None)
        logged = self.reply()
        if gaps.declares_gap(self.wrappers) or gaps.shows_gap([*asked[-1:], answer or {}]):
            return asked, LoggedReply(None, gaps.INCOMPLETE)
        if answer is None or (logged.message and "tool_calls" not in answer):
            return asked, logged
        fault = fault_in(_written_answer(self.request or {}))
        return asked, LoggedReply(answer, fault or ("" if "tool_calls" in answer else logged.fault))

    def reply(self) -> LoggedReply:
        holders = [*self.wrappers]
        try:
            items = as_one_turn(_reply_items(self.response, holders), holders)
            answers = chat_messages(items)
        except Unusable:
            items, answers = [], []
        at = next((n for n, each in enumerate(items) if "role" in each), len(items))
        message = next((each for each in answers if each["role"] == "assistant"), None)
        fault = fault_in([*holders, *items[: at + 1]])
        if message and not fault:
            if gaps.declares_gap(holders) or gaps.shows_gap([message]):
                fault = gaps.INCOMPLETE
            elif "tool_calls" not in message and gaps.is_whole_run(self.wrappers):
                fault = gaps.WHOLE_RUN
        return LoggedReply(message, fault)


def exchanges_in(value: Any, around: tuple[Json, ...] = ()) -> Iterator[LoggedExchange]:
    """Yields the exchanges in `value`.

    `around` are the objects that hold `value`, as an export or a queue wraps its records.
    """
    for record in value if isinstance(value, list) else [value]:
        if isinstance(record, list):
            yield from exchanges_in(record, around)
        elif isinstance(record, dict) and len(around) <= _MOST_ENVELOPES:
            yield from _exchanges_of(record, around)


def _exchanges_of(record: Json, around: tuple[Json, ...]) -> Iterator[LoggedExchange]:
    custom_id = str(record.get("custom_id") or "")
    # Langfuse sends a call's request and its reply in two events.
    body = record.get("body")
    if str(record.get("type")).startswith("generation-") and isinstance(body, dict):
        custom_id = f"generation {body['id']}" if "id" in body else ""
    if found := _request_in(record):
        request, response, wrappers = found
        yield LoggedExchange(request, response, (*around, *wrappers), custom_id)
    elif custom_id:
        holder = body if isinstance(body, dict) and "custom_id" not in record else record
        yield LoggedExchange(None, first(holder, *_REPLY_KEYS), (*around, holder), custom_id)
    elif calls := list(spans.calls_in(record)):
        yield from (LoggedExchange(request, reply, (*around, end)) for request, reply, end in calls)
    elif not spans.is_telemetry(record):
        # Only what it says of itself is kept: its other members may be about other records.
        own = {key: each for key, each in record.items() if not isinstance(each, list)}
        for inner in record.values():
            yield from exchanges_in(decoded(inner), (*around, own))


def _request_in(record: Any, depth: int = 0) -> tuple[Json, Any, tuple[Json, ...]] | None:
    """Finds the request's body, the reply that was logged nearest to it, and what wraps them."""
    if not isinstance(record, dict) or depth > _MOST_WRAPPERS:
        return None
    own = record if "choices" in record else first(record, *_REPLY_KEYS)
    if "messages" in record:
        return record, own, (record,)
    for key in _REQUEST_KEYS:
        if found := _request_in(decoded(record.get(key)), depth + 1):
            body, inner, wrappers = found
            return body, own if inner is None else inner, (record, *wrappers)
    return (record, own, (record,)) if _is_for_responses_api(record) else None


def _is_for_responses_api(body: Json) -> bool:
    written = body.get("input")
    if isinstance(written, list):
        return any(isinstance(item, dict) and "role" in item for item in written)
    # A request for an embedding has a model and an input too.
    model = str(body.get("model", ""))
    return isinstance(written, str) and bool(
        "instructions" in body or (model and "embed" not in model)
    )


def _request_messages(body: Json) -> list[Message]:
    if body.get("previous_response_id") or body.get("conversation"):
        raise Unusable("the earlier turns are stored at the provider, not in the log")
    written = decoded(body["messages"]) if "messages" in body else body.get("input")
    if isinstance(written, str) and "messages" not in body:
        written = [{"role": "user", "content": written}]
    if isinstance(written, list):
        commentary = [id(each) for each in _after_user(written) if is_commentary(each)]
        written = [each for each in written if id(each) not in commentary]
    messages = chat_messages(written)
    system = first(body, "system", "instructions")
    if system and not any(message["role"] == "system" for message in messages[:1]):
        return chat_messages([{"role": "system", "content": system}]) + messages
    return messages


def _written_answer(body: Json) -> list[Json]:
    """Finds the assistant's first message after the user's last, as a fine-tuning file has it."""
    later = _after_user(decoded(first(body, "messages", "input")))
    answers = (item for item in later if item.get("role") == "assistant")
    return [item for item in answers if not is_commentary(item)][-1:]


def _after_user(written: list[Any]) -> Iterator[Json]:
    """Yields the messages after the user's last one, in reverse."""
    return takewhile(
        lambda item: isinstance(item, dict) and item.get("role") != "user", reversed(written)
    )


def _reply_items(response: Any, holders: list[Json], depth: int = 0) -> list[Any]:
    """Adds the objects that it unwraps to `holders`, but never JSON that the model wrote."""
    if response is None or depth > _MOST_WRAPPERS:
        return []
    value = decoded(response)
    if isinstance(value, list) and value and isinstance(value[0], dict):
        if "role" in value[0] or is_output(value):
            return value
    elif isinstance(value, dict):
        if "role" in value:
            return [value]
        if isinstance(choices := value.get("choices"), list):
            chosen = [each for each in choices[:1] if isinstance(each, dict)]
            holders += (value, *chosen)
            return [each.get("message") for each in chosen]
        inner = first(value, "body", "message", "output", "output_text")
        if not isinstance(response, str) or isinstance(inner, dict | list) or _is_error(value):
            holders.append(value)
            return _reply_items(inner, holders, depth + 1)
    return [{"role": "assistant", "content": response}] if isinstance(response, str) else []


def _is_error(body: Json) -> bool:
    """Whether the body is an error, as a provider writes one."""
    error = body.get("error")
    is_alone = body.keys() <= {"error", "type", "request_id"}
    return is_alone and isinstance(error, dict) and "message" in error
