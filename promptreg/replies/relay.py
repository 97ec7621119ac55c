"""How a request that an application wrote is passed on, and how its answer is read."""

from collections.abc import Callable
from typing import Any, NamedTuple

from promptreg.parsing.field_types import Json
from promptreg.replies.apis.payloads import Usage
from promptreg.replies.reply import Reply


class Relay(NamedTuple):
    path: str
    # As it is sent. Unlike Request.body, it need not name the model.
    body: Json
    # Those that change the answer.
    headers: tuple[tuple[str, str], ...]
    # How often the same run has made this request before.
    occurrence: int
    # Given the payload and the request's key. Raises NoReply.
    read_reply: Callable[[Any, str], Reply]
    read_usage: Callable[[Any], Usage | None]
    # Empty for a bearer token.
    key_header: str = ""
    # The end of the provider's address that leads to its imitation of OpenAI's API.
    compatibility_path: str = ""
    method: str = "POST"
    # The provider charges nothing for it.
    is_free: bool = False

    def identity(self, keyed: Json) -> Json:
        """What stands for the body in the key. It has no `model`, so it equals no prompt's."""
        return {
            "path": self.path,
            "headers": dict(self.headers),
            "body": keyed,
            "occurrence": self.occurrence,
        }
