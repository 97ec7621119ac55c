"""Stands in for what OpenAI remembers of earlier responses, which a replay never told it."""

from promptreg.extensions.apps.protocols.api import Unsupported, without
from promptreg.parsing.field_types import Json

# The items whose ids are replaced, each with the start of its new id.
ITEM_PREFIXES = {
    "message": "msg_replay",
    "function_call": "fc_replay",
    "custom_tool_call": "ctc_replay",
}
_REMEDY = "Make that response in the same run, with `store` on, or send its items in `input`."


def input_items(body: Json) -> list[Json]:
    given = body.get("input") or []
    return [{"role": "user", "content": given}] if isinstance(given, str) else list(given)


class ResponsesHistory:
    def __init__(self) -> None:
        # By a response's id, the whole conversation up to its end.
        self._conversations: dict[str, list[Json]] = {}
        self._items: dict[str, Json] = {}

    def remember(self, sent: Json, response: Json) -> None:
        if sent.get("store") is not False and "id" in response:
            self._conversations[response["id"]] = [*input_items(sent), *response["output"]]
            self._items |= {item["id"]: item for item in response["output"] if "id" in item}

    def expand(self, body: Json) -> Json:
        """Returns the same request, with everything that it refers to written out."""
        earlier = body.get("previous_response_id")
        if earlier and earlier not in self._conversations:
            raise Unsupported(
                f"the application's `previous_response_id` is {earlier}, which names no stored "
                f"response of this run. {_REMEDY}"
            )
        expanded = without(body, "previous_response_id")
        if earlier or isinstance(body.get("input"), list):
            items = [*self._conversations.get(earlier or "", ()), *input_items(body)]
            expanded["input"] = [_without_new_id(self._resolved(item)) for item in items]
        return expanded

    def _resolved(self, item: Json) -> Json:
        # Both a message and a reference may leave out their type.
        if "role" in item or item.get("type") not in (None, "item_reference"):
            return item
        if item["id"] not in self._items:
            raise Unsupported(
                f"the application refers to the item {item['id']}, which is in no stored response "
                f"of this run. {_REMEDY}"
            )
        return self._items[item["id"]]


def _without_new_id(item: Json) -> Json:
    """Drops an id that promptreg made up, since the provider would look it up and find nothing."""
    is_new = str(item.get("id")).startswith(tuple(ITEM_PREFIXES.values()))
    return without(item, "id") if is_new else item
