"""tool-invalid: the tool calls and the results in a `history`, or in a prompt, do not pair up."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from promptreg.checks.case import Case
from promptreg.parsing.findings import Fault, Place
from promptreg.prompts.prompt_template import PromptTemplate
from promptreg.replies.apis.responses import OWN_KINDS
from promptreg.replies.messages import Message, calls_in
from promptreg.replies.providers import provider_at
from promptreg.replies.settings import Settings
from promptreg.wording import did_you_mean, quote

# The provider answers the calls of its built-in tools itself.
_NEED_A_RESULT = (None, "function", "custom", *OWN_KINDS)


class _Call(NamedTuple):
    id: Any
    tool: str
    place: Place


def unpaired_calls(case: Case, settings: Settings) -> Iterator[Fault]:
    placed = ((each, case.place.child("history", n)) for n, each in enumerate(case.history))
    return _unpaired(placed, settings, case.id)


def unpaired_examples(prompt: PromptTemplate) -> Iterator[Fault]:
    messages = prompt.messages if any(each.more for each in prompt.messages) else ()
    placed = (({"role": e.role, **(e.more or {})}, e.template.place_at(0)) for e in messages)
    return _unpaired(placed, prompt.settings, "")


def _unpaired(
    messages: Iterable[tuple[Message, Place]], settings: Settings, case_id: str
) -> Iterator[Fault]:
    # A server of one's own may need no ids, and go by the order.
    needs_ids = bool(provider_at(settings.endpoint).key_variable)
    waiting: list[_Call] = []
    unanswered: list[_Call] = []
    for message, place in messages:
        if message["role"] != "tool":
            if settings.api == "chat":  # whose results must follow their calls at once
                unanswered, waiting = unanswered + waiting, []
            waiting += _calls(message, place)
            continue
        wanted = message.get("tool_call_id")
        fitting = (
            call for call in waiting if (str(call.id) == wanted if wanted else not needs_ids)
        )
        if call := next(fitting, None):
            waiting.remove(call)
            continue
        text = f"the result for {quote(wanted)} follows no open call with that id"
        remedy = "Put it straight after the assistant's message that makes the call."
        remedy = did_you_mean(str(wanted), [str(call.id) for call in waiting], remedy)
        if not wanted:
            text, remedy = (
                "a tool's result names no call",
                "Give it its call's id as `tool_call_id`.",
            )
        yield Fault("tool-invalid", place, text, remedy, case=case_id)
        return  # the call that it was meant for is the same fault
    for call in unanswered + waiting:
        text = f"the call {quote(call.id)} of `{call.tool}` has no result"
        remedy = "Follow it with {role: tool, tool_call_id: ID, content: RESULT}."
        yield Fault("tool-invalid", call.place, text, remedy, case=case_id)


def _calls(message: Message, place: Place) -> Iterator[_Call]:
    written = message.get("tool_calls")
    for number, call in enumerate(written if isinstance(written, list) else ()):
        if isinstance(call, dict) and call.get("type") in _NEED_A_RESULT:
            tool = "".join(
                each.name for each in calls_in({"tool_calls": [call.get("custom", call)]})
            )
            yield _Call(
                call.get("call_id", call.get("id")), tool, place.child("tool_calls", number)
            )
