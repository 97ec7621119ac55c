"""Why something happened. Code branches on the code, and only people read the text."""

from enum import Enum, auto
from typing import NamedTuple


class Code(Enum):
    # Why a file cannot be read.
    UNREADABLE = auto()
    MERGE_CONFLICT = auto()
    TOO_LARGE = auto()

    # Why a reply could not be had.
    OFFLINE = auto()  # it is not stored, and the run makes no call
    NOT_STORED = auto()  # only stored replies were wanted
    CANNOT_RENDER = auto()
    KEY_MISSING = auto()
    UNAVAILABLE = auto()  # the provider is out of reach, keeps failing, or turns the key away
    OVER_BUDGET = auto()
    ALREADY_BLOCKED = auto()  # it could not have changed the verdict
    REJECTED = auto()  # the server calls this request invalid
    CALL_FAILED = auto()

    # Why a run is blocked.
    SCORE_DROP = auto()
    UNDER_MIN_SCORE = auto()
    UNDER_MIN_ACCURACY = auto()
    UNDER_MIN_RECALL = auto()
    OVER_COST_LIMIT = auto()
    LESS_RELIABLE = auto()

    # Why a run cannot be decided.
    BASE_UNKNOWN = auto()

    # Why a run that passes has not checked the whole change.
    UNCHECKED = auto()

    # Why a hook that passes leaves a warning out.
    NOT_NEW = auto()


class Reason(NamedTuple):
    code: Code
    text: str
