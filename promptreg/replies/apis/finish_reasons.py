"""Why a reply ended, in the words of OpenAI, Anthropic, Gemini, Mistral, TGI and others."""

from collections.abc import Callable
from typing import Any

from promptreg.parsing.field_types import Json
from promptreg.replies.reply import NoReply
from promptreg.wording import quote

_COMPLETE = (
    "",
    "stop",
    "stop_sequence",
    "end_turn",
    "eos",
    "eos_token",
    "complete",
    "completed",
    "tool_calls",
    "tool_call",
    "tool_use",
    "function_call",
)
_CUT_OFF = (
    "length",
    "max_tokens",
    "max_output_tokens",
    "model_length",
    "model_context_window_exceeded",
)
_SAFETY_BLOCKS = (
    "content_filter",
    "content_filtered",
    "guardrail_intervened",
    "refusal",
    "safety",
    "image_safety",
    "prohibited_content",
    "image_prohibited_content",
    "blocklist",
    "spii",
    "model_armor",
)
# DeepSeek's, when it is overloaded.
_INTERRUPTED = ("insufficient_system_resource",)
# The rest of such a reply comes only if it is asked for.
_UNFINISHED = ("continuation", "server_timeout")
_SERVER_FAULTS = ("error", "network_error", "failed", "abort", "cancelled", "in_progress", "queued")
_SAFETY_REFUSAL = "The provider refused this request for safety ("
ReadEnding = Callable[[Any, Json], Json]


class Interrupted(NoReply):
    """The server broke the reply off for a cause of its own, so another try may succeed."""


def read_finish_reason(reason: Any, holder: Json) -> Json:
    """Returns the fields of a Reply that a finish reason sets. `holder` is the object it is in."""
    written = "" if reason is None else str(reason)
    # Gemini puts its own word after OpenAI's.
    word = written.lower().removeprefix("content_filter:").strip() or written.lower()
    if written.lower() in _COMPLETE:
        return {}
    if written.lower() in _CUT_OFF:
        return {"cut_off": True}
    if "recitation" in word or (word in _SAFETY_BLOCKS and _hides_recitation(holder)):
        raise NoReply("the provider stopped the reply for recitation; reword the case or `skip` it")
    if word in _SAFETY_BLOCKS:
        return {"refusal": safety_refusal(word)}
    problem = f"the reply ended for the reason {quote(written)}"
    raise Interrupted(problem) if word in _INTERRUPTED else NoReply(problem)


def read_any_ending(reason: Any, holder: Json) -> Json:
    """Does the same for an application, which acts on any ending but the server's own fault."""
    word = str(reason).lower()
    try:
        return read_finish_reason(reason, holder)
    except NoReply as error:
        if isinstance(error, Interrupted) or word in _SERVER_FAULTS:
            raise
    return {"cut_off": word in _UNFINISHED or holder.get("status") == "incomplete"}


def safety_refusal(cause: str) -> str:
    """Words a safety block without the provider's message, which may name the account or key."""
    return f"{_SAFETY_REFUSAL}{cause})."


def safety_cause(refusal: str) -> str:
    """Returns the cause that a safety block names, or "" if the refusal is the model's own."""
    return refusal[len(_SAFETY_REFUSAL) : -2] if refusal.startswith(_SAFETY_REFUSAL) else ""


def only_protected_material(filters: Any) -> bool:
    """Whether, of Azure's filters, just those against recitation stopped the reply."""
    results = filters.items() if isinstance(filters, dict) else ()
    fired = [name for name, each in results if isinstance(each, dict) and each.get("filtered")]
    return bool(fired) and all(name.startswith("protected_material") for name in fired)


def _hides_recitation(holder: Json) -> bool:
    """Detects recitation that OpenRouter or Azure calls `content_filter`, by the added cause."""
    native = str(holder.get("native_finish_reason")).lower()
    return "recitation" in native or only_protected_material(holder.get("content_filter_results"))
