"""The calls among the items of a Responses reply, for prompts and applications alike."""

from collections.abc import Iterable

from promptreg.parsing.field_types import Json
from promptreg.replies.apis.api_format import read_tool_call

# Calls of the tools that the user defines. All others are of the provider's built-in tools.
OWN_KINDS = ("function_call", "custom_tool_call")
_NAMED_KINDS = (*OWN_KINDS, "mcp_call", "mcp_approval_request")
_PROGRAM = "program"
# The other types under which a built-in tool may be offered.
_ALIASES = {
    "computer_use_preview": "computer",
    "programmatic_tool_calling": _PROGRAM,
    "web_search_2025_08_26": "web_search",
    "web_search_preview": "web_search",
    "web_search_preview_2025_03_11": "web_search",
}
# The fields that hold all of a call's arguments.
_HOLDERS = ("arguments", "input", "action", "operation")
_NOT_ARGUMENTS = {
    *("type", "id", "call_id", "container_id", "status", "caller", "created_by", "execution"),
    *("fingerprint", "pending_safety_checks", "result", "results", "outputs"),
}


def read_calls(items: Iterable[Json]) -> list[Json]:
    """Each call's name and arguments. A kind that is new to us counts too, by its ending."""
    return [
        read_tool_call({"name": _name(item), "arguments": _arguments(item)})
        for item in items
        if item["type"] in (*_NAMED_KINDS, _PROGRAM) or str(item["type"]).endswith("_call")
    ]


def names_tool(name: str, called: str) -> bool:
    """Whether `name` stands for the tool whose calls are named `called`."""
    return called in (name, _ALIASES.get(name))


def _name(item: Json) -> object:
    return item["name"] if item["type"] in _NAMED_KINDS else item["type"].removesuffix("_call")


def _arguments(item: Json) -> object:
    whole = next(filter(None, map(item.get, _HOLDERS)), None)
    if item["type"] in _NAMED_KINDS or isinstance(whole, dict):
        return whole
    return {key: item[key] for key in item if key not in _NOT_ARGUMENTS and item[key] is not None}
