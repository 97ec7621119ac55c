"""Stands in for what Anthropic remembers of a thread, which a replay never told it."""

from promptreg.extensions.apps.protocols.api import Unsupported, without
from promptreg.parsing.field_types import Json


class Threads:
    def __init__(self) -> None:
        # By a message's id, what a request that continues from it leaves out.
        self._held: dict[str, Json] = {}

    def remember(self, sent: Json, message: Json) -> None:
        said = [{"role": "assistant", "content": message["content"]}] if message["content"] else []
        held = {name: sent[name] for name in ("system", "tools") if name in sent}
        self._held[message["id"]] = held | {"messages": [*sent["messages"], *said]}

    def expand(self, body: Json) -> Json:
        """Returns the same request, with the thread that it continues written out."""
        thread = body.get("thread") or {}
        if thread.get("type") != "continue":
            return body
        if (held := self._held.get(thread["previous_message_id"])) is None:
            raise Unsupported(
                f"the application's `thread` continues from {thread['previous_message_id']}, which "
                "is in no thread of this run. Create the thread in the same run, or send its "
                "earlier turns in `messages`."
            )
        messages = [*held["messages"], *body["messages"]]
        return held | without(body, "thread") | {"messages": messages}
