"""What promptreg needs to know of an API."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from promptreg.parsing.field_types import Json
from promptreg.replies.messages import Chat


class ApiFormat(NamedTuple):
    path: str
    write_request: Callable[[Chat], Json]
    # The fields of a Reply. It may raise anything that a payload of the wrong shape causes.
    read_reply: Callable[[Json], Json]
    # Settings that belong to another API, each with what to do instead.
    foreign_settings: Mapping[str, str] = {}
    # The text alone, however the reply ended. It may raise as `read_reply` does.
    read_text: Callable[[Json], Any] = lambda payload: ""
