"""The body as its key sees it. This is as permanent as the key: see docs/stored-formats.md."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from promptreg.extensions.apps.protocols.api import without
from promptreg.extensions.apps.protocols.ids import numbered
from promptreg.parsing.field_types import Json

MASKED = "[masked]"
# They label a request for the provider's own records, and are often new in every run.
_LABELS = ("metadata", "prompt_cache_key", "safety_identifier", "user")
# Whether a value stands in the application's files as it does in this text.
IsFixed = Callable[[re.Match[str]], bool]
_REACH = 80
_CREDENTIAL = r"(?i)auth|token|key|secret|cookie|password|signature"


class Mask:
    """Hides what a pattern matches, except for the values that the case or the files state."""

    def __init__(self, pattern: re.Pattern[str], case_text: str = "") -> None:
        self._pattern = pattern
        self._stated = {found[0] for found in pattern.finditer(case_text)}

    def apply(self, text: str, is_fixed: IsFixed | None) -> str:
        def replace(found: re.Match[str]) -> str:
            return (
                found[0] if found[0] in self._stated or (is_fixed and is_fixed(found)) else MASKED
            )

        return self._pattern.sub(replace, text)


def words_beside(text: str, start: int, end: int) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Returns up to two words of the line on each side of a span, the nearest first."""
    before = re.split(r"\n|\\n", text[max(start - _REACH, 0) : start])[-1]
    after = re.split(r"\n|\\n", text[end : end + _REACH])[0]
    return tuple(re.findall(r"\w+", before)[:-3:-1]), tuple(re.findall(r"\w+", after)[:2])


def keyed_body(
    body: Json, conversation: str, masks: Sequence[Mask], is_fixed: IsFixed | None = None
) -> Json:
    keyed = without(body, *_LABELS)
    if conversation in keyed:
        keyed[conversation] = numbered(keyed[conversation])
    # A pattern for dates also fits the end of a model's name, and another model is another request.
    return {k: v if k == "model" else masked(v, masks, is_fixed) for k, v in keyed.items()}


def without_tokens(tools: Json) -> Json:
    """Copies a body's lists of tools and servers, less the credentials for each MCP server."""

    def plain(tool: Any) -> Any:
        if not (isinstance(tool, dict) and tool.get("type") in ("mcp", "url")):
            return tool
        headers = (tool.get("headers") or {}).items()
        kept = {name: value for name, value in headers if not re.search(_CREDENTIAL, name)}
        rest = without(tool, "authorization", "authorization_token", "headers")
        return rest | {"headers": kept} if kept else rest

    return {k: list(map(plain, v)) if isinstance(v, list) else v for k, v in tools.items()}


def masked(value: Any, masks: Sequence[Mask], is_fixed: IsFixed | None = None) -> Any:
    def hide(text: str) -> str:
        for mask in masks:
            text = mask.apply(text, is_fixed)
        return text

    return rewritten(value, hide) if masks else value


def rewritten(value: Any, change: Callable[[str], str]) -> Any:
    """Copies it with each text changed. A number changes only if all of it is masked."""
    if isinstance(value, dict):
        return {name: rewritten(item, change) for name, item in value.items()}
    if isinstance(value, list):
        return [rewritten(item, change) for item in value]
    if isinstance(value, str):
        return change(value)
    return MASKED if type(value) in (int, float) and change(str(value)) == MASKED else value
