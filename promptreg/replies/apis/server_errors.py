"""What a server's error means. Providers agree on little, so the status alone does not tell."""

import json
import re
from functools import cached_property
from typing import Any

from promptreg.frozen import frozen
from promptreg.parsing.field_types import Json
from promptreg.replies.apis.finish_reasons import only_protected_material
from promptreg.replies.apis.payloads import error_details, error_message
from promptreg.replies.reply import BROKEN_JSON

# For an error inside a 200 that has a name and no number.
_STATUSES = {
    "rate_limit_exceeded": 429,
    "rate_limit_error": 429,
    "server_error": 500,
    "api_error": 500,
    "overloaded_error": 529,
}
_SAFETY_CODES = (
    "content_filter",
    "responsibleaipolicyviolation",
    "content_policy_violation",
    "image_content_policy_violation",
    "bio_policy",
    "cyber_policy",
    "guardrail_blocked",
)
_BAD_OUTPUT_CODES = (BROKEN_JSON, "tool_use_failed", "output_parse_failed")
_BAD_KEY_CODES = ("api_key_invalid", "invalid_api_key")
_NO_QUOTA_CODES = ("insufficient_quota", "billing_hard_limit_reached", "billing_not_active")

# For providers that give no code. They match only at the start, since the rest of a message may
# quote the case's own input. Anthropic's "Output blocked by content filtering policy" is no
# safety block: harmless quotations draw it.
_SAFETY_MESSAGE = re.compile(
    r"content violates usage guidelines"  # xAI
    r"|content exists risk"  # DeepSeek
    r"|request blocked: prompt injection"  # OpenRouter
    r"|invalid prompt: (your prompt was flagged|we.ve limited access)"  # OpenAI
)
_BAD_KEY_MESSAGE = re.compile(
    r"api key (not valid|expired)|please pass a valid api key"  # Gemini
    r"|(incorrect|invalid) api key"  # xAI and others
)
_NO_QUOTA_MESSAGE = re.compile(
    r"your credit balance is too low|you have reached your specified .*usage limits"  # Anthropic
)
# One request that is over a whole minute's limit of tokens, from OpenAI or Groq.
_TOO_LARGE_MESSAGE = re.compile(r"request too large for ")
_DURATION = re.compile(r"(\d+(?:\.\d+)?)s")
_PAUSE_IN_MESSAGE = re.compile(r"(?:try again|retry) (?:in|after) (\d+(?:\.\d+)?) ?(?:s\b|second)")


@frozen
class ServerError:
    details: Json
    # The HTTP status, or None for an error inside a 200.
    sent_as: int | None = None

    @classmethod
    def inside(cls, payload: Any) -> "ServerError | None":
        """Returns the error that a 200 holds, at its top or in its choice."""
        top = next(iter(_objects(payload)), {})
        for holder in (top, *_objects(top.get("choices"))[:1]):
            if holder.get("error"):
                return cls(error_details(holder))
        return None

    @property
    def status(self) -> int | None:
        """Returns the HTTP status that it was sent with, or else the one its code stands for."""
        numbers = (int(code) for code in self._codes if re.fullmatch("[45][0-9][0-9]", code))
        named = (_STATUSES[code] for code in self._codes if code in _STATUSES)
        return self.sent_as or next(numbers, None) or next(named, None)

    @cached_property
    def message(self) -> str:
        return error_message({"error": self.details})

    @property
    def safety_block(self) -> str:
        """Returns the provider's word for a safety block, or "" for any other, even recitation."""
        filters = self._azure_error.get("content_filter_result")
        is_recitation = "recitation" in " ".join((*self._codes, self.message.lower()))
        if self.status not in (None, 400, 403) or is_recitation or only_protected_material(filters):
            return ""
        if self._metadata.keys() & {"reasons", "flagged_input"}:
            return "moderation"
        if _SAFETY_MESSAGE.match(self.message.lower()):
            return "usage policy"
        return self._code_among(_SAFETY_CODES)

    @property
    def bad_output(self) -> str:
        """Returns Groq's code for a model that wrote broken JSON or a broken tool call."""
        return self._code_among(_BAD_OUTPUT_CODES)

    @property
    def failed_generation(self) -> str:
        written = self.details.get("failed_generation") or ""
        return written if isinstance(written, str) else json.dumps(written, ensure_ascii=False)

    @property
    def is_bad_key(self) -> bool:
        named = self._code_among(_BAD_KEY_CODES) or _BAD_KEY_MESSAGE.match(self.message.lower())
        return self.status in (401, 403) or bool(named)

    @property
    def is_out_of_quota(self) -> bool:
        named = self._code_among(_NO_QUOTA_CODES) or _NO_QUOTA_MESSAGE.match(self.message.lower())
        return self.status == 402 or bool(named)

    @property
    def is_too_large(self) -> bool:
        """Detects a request that is too large. That comes as a rate limit, but no wait lifts it."""
        return bool(_TOO_LARGE_MESSAGE.match(self.message.lower()))

    @property
    def pause(self) -> float:
        """Returns the seconds to wait, where the body gives them."""
        delays = (_DURATION.fullmatch(str(entry.get("retryDelay"))) for entry in self._entries)
        found = next(filter(None, delays), None) or _PAUSE_IN_MESSAGE.search(self.message.lower())
        return float(found[1]) if found else 0

    @cached_property
    def _codes(self) -> list[str]:
        """Returns every number and name that it goes by, the most exact first."""
        codes = (
            *(self.details.get(name) for name in ("code", "status", "type")),
            *(self._metadata.get(name) for name in ("error_type", "provider_code")),
            self._azure_error.get("code"),
            *(entry.get("reason") for entry in self._entries),
        )
        return [str(code).lower() for code in codes if code]

    def _code_among(self, known: tuple[str, ...]) -> str:
        return next((code for code in self._codes if code in known), "")

    @property
    def _entries(self) -> list[Json]:
        """Returns the entries that Google lists under `details`."""
        return _objects(self.details.get("details"))

    @property
    def _metadata(self) -> Json:
        """Returns what OpenRouter puts under `metadata`."""
        return next(iter(_objects(self.details.get("metadata"))), {})

    @property
    def _azure_error(self) -> Json:
        """Returns Azure's inner error, which a LiteLLM gateway passes on one level further down."""
        holder = next(iter(_objects(self.details.get("provider_specific_fields"))), self.details)
        return next(iter(_objects(holder.get("innererror"))), {})


def _objects(value: Any) -> list[Json]:
    """Returns the value if it is an object, or the objects in it if it is a list."""
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, dict)]
