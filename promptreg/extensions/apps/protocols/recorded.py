"""Finds a request among the recorded lines, and says how it differs if it is not there.

A line holds no request, only its outline: a short hash of each part. See docs/stored-formats.md.
"""

import hashlib
import re
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from copy import copy
from dataclasses import replace
from datetime import date
from functools import lru_cache, partial
from typing import Any

from promptreg.extensions.apps.protocols.keyed import rewritten
from promptreg.extensions.apps.protocols.stand_ins import StandIns
from promptreg.parsing.field_types import Json
from promptreg.parsing.scalars import as_text
from promptreg.replies.replies import ReplyMode, Stores
from promptreg.replies.request import HTTP, Request, key_bytes
from promptreg.replies.stored.recordings import Line, Recordings
from promptreg.wording import quote, some

_CONVERSATIONS = ("messages", "input", "contents")
_ADDRESS = "address"
# Around each block that a judge reads is a hash of all the blocks, with no stand-ins in them.
_FENCE = re.compile(r"(?m)^((?:BEGIN|END) [A-Z ]+) [0-9a-f]{16}$")


def as_recorded(
    request: Request,
    stores: Stores,
    former: Callable[[], Request],
    other_readings: Callable[[Collection[date]], Iterable[Json]],
) -> Request:
    """Returns the request under the key that the recordings have for it, or else as it is.

    `former` makes it as earlier releases keyed it. That key tells less apart, so it finds only
    their lines, which have no outline.
    """
    files = () if stores.mode is ReplyMode.REFRESH else stores.recordings

    def lines_for(asked: Request) -> list[Line]:
        return next(filter(None, (file().lines_by_key.get(asked.key) for file in files)), [])

    if lines := lines_for(request):
        request.outline = lines[0].outline or (request.outline if stores.rekeys else "")
        return request
    if (lines := lines_for(old := former())) and not any(line.outline for line in lines):
        found = copy(request)
        found.key, found.outline, found.former = old.key, "", None
        return replace(request, former=found) if stores.rekeys else found
    for keyed in other_readings({day for file in files for day in _days_in(file())}):
        if lines := lines_for(other := replace(request, keyed=keyed)):
            return replace(other, outline=lines[0].outline)
    return request


def portable(stand_ins: StandIns, stores: Stores, plain: Request) -> Request:
    """Gives a tool's or a grader's request the same key on every machine and day."""
    bare = plain.keyed if plain.role == HTTP else rewritten(plain.keyed, partial(_FENCE.sub, r"\1"))
    keyed, days = stand_ins.keyed(bare)
    request = plain
    if keyed != bare or plain.role == HTTP:
        request = replace(plain, keyed=keyed)
        request.outline = outline(request, days)
    return as_recorded(request, stores, lambda: plain, partial(stand_ins.other_readings, bare))


@lru_cache(maxsize=64)
def _days_in(file: Recordings) -> set[date]:
    outlines = " ".join(line.outline for line in file.lines)
    days = set()
    for written in set(re.findall(r"@(\d{4}-\d\d-\d\d)", outlines)):
        with suppress(ValueError):
            days.add(date.fromisoformat(written))
    return days


def _parts(request: Request) -> dict[str, Any]:
    relayed = request.relay and request.relay.identity({}) | {"occurrence": 0}
    parts: Json = {_ADDRESS: [request.known_as, relayed]}
    for name, value in sorted(request.keyed.items()):
        if request.is_step and name in _CONVERSATIONS and isinstance(value, list):
            parts |= {f"{name}[{number}]": each for number, each in enumerate(value)}
        else:
            parts[re.sub(r"\W", "_", name)] = value
    return parts


def outline(request: Request, days: Iterable[str] = ()) -> str:
    hashes = (
        f"{name}={hashlib.sha256(key_bytes('', value, 0)).hexdigest()[:4]}"
        for name, value in _parts(request).items()
    )
    return " ".join((*hashes, *(f"@{day}" for day in days)))


def difference(request: Request, lines: Iterable[Line]) -> tuple[str, str]:
    """Names the parts in which a request differs from the nearest line's, and shows the first."""
    own, parts = {*outline(request).split()}, _parts(request)
    others = (line.outline.split() for line in lines if line.outline and line.role == request.role)
    differing = ({e.partition("=")[0] for e in own ^ {*other} if "=" in e} for other in others)
    names = sorted(min(differing, key=len, default=()))
    now = (f"`{e}` is now {quote(as_text(parts[e]), 200)}" for e in names if e in parts)
    named = ["its address or headers" if each == _ADDRESS else f"`{each}`" for each in names]
    return some(named), next((each for each in now if not each.startswith(f"`{_ADDRESS}`")), "")
