"""What a call took. The cache keeps it beside the reply; recordings do not."""

import math
from typing import NamedTuple

from promptreg.parsing.field_types import Json
from promptreg.replies.formats.payloads import Usage, parse_usage


class Measure(NamedTuple):
    # None if the server counted no tokens.
    usage: Usage | None
    seconds: float

    def to_fields(self) -> Json:
        usage = {"usage": self.usage._asdict()} if self.usage else {}
        return {**usage, "seconds": self.seconds}

    @classmethod
    def from_fields(cls, fields: Json) -> "Measure | None":
        """None for an entry from before these were kept."""
        seconds = fields.get("seconds")
        if type(seconds) is not float or not 0 <= seconds < math.inf:
            return None
        return cls(parse_usage(fields), seconds)
