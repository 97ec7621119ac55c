"""Writes the narrowest masks under which two runs make the same requests."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from difflib import SequenceMatcher

from promptreg.extensions.apps.varying import leaves
from promptreg.replies.request import Request

_CLOCK = r"\d?\d:\d\d(:\d\d(\.\d+)?)?"
# These are narrow enough to need no words before them.
_SHAPES = (
    r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}",
    rf"\d{{4}}-\d\d-\d\d[T ]{_CLOCK}(Z|[+-]\d\d:?\d\d)?",
    r"\d?\d:\d\d:\d\d(\.\d+)?( ?[AaPp][Mm]\b)?",
    r"\d?\d:\d\d( ?[AaPp][Mm]\b)?",
)
_TOKEN = re.compile("|".join((*_SHAPES, r"\d+\.\d+", r"[^\W_]+", r"(?s:.)")))
_NUMBER = r"\d+(\.\d+)?"
_STAND_IN = "[promptreg:"
_SHORTEST_ID = 6


def masks_for(first: Sequence[Request], second: Sequence[Request], said: str) -> list[str]:
    """`said` is what the case and the model said, which another case's requests will not hold."""
    found: list[str | None] = []
    keys = {each.key for each in first} & {each.key for each in second}
    differing = ([each for each in run if each.key not in keys] for run in (first, second))
    for one, other in zip(*differing, strict=False):
        now = _texts(other)
        for path, text in _texts(one).items():
            found += _between(text, now[path], said) if now.get(path, text) != text else ()
    for request in first:
        found += (e for text in _texts(request).values() for e in _of_the_clock(text, said))
    return list(dict.fromkeys(filter(None, found)))


def _texts(request: Request) -> dict[str, str]:
    """Returns what counts for the key. A mask sees it before today's date is taken out."""
    sent = dict(leaves(request.body))
    return {
        path: sent.get(path, text) if _STAND_IN in text else text
        for path, text in leaves(request.keyed)
    }


def _tokens(text: str) -> list[str]:
    return [each[0] for each in _TOKEN.finditer(text)]


def _between(one: str, other: str, said: str) -> Iterator[str | None]:
    old, new = _tokens(one), _tokens(other)
    spans = [("replace", 0, len(old), 0, len(new))]
    if len(old) != len(new):
        spans = list(SequenceMatcher(None, old, new).get_opcodes())
    fixed_from = 0
    for _, start, end, new_start, new_end in spans:
        for at in range(start, end) if end - start == new_end - new_start else ():
            if old[at] != (now := new[new_start + at - start]):
                yield _mask(old[fixed_from:at], (old[at], now), said)
                fixed_from = at + 1


def _of_the_clock(text: str, said: str) -> Iterator[str | None]:
    """Masks the time of day, which two runs in one minute may well share."""
    moments = (
        now - timedelta(minutes=ago)
        for now in (datetime.now(), datetime.now(UTC))
        for ago in range(3)
    )
    times = {f"{hour}:{e:%M}" for e in moments for hour in (e.hour, (e.hour - 1) % 12 + 1)}
    pattern = re.compile(rf"(?<![\d:])0?({'|'.join(times)})(?!\d)")
    tokens = _tokens(text) if pattern.search(text) else []
    for at, token in enumerate(tokens):
        if pattern.search(token) and token not in said:
            yield _mask(tokens[:at], (token, token), said)


def _lead(before: str, said: str) -> str:
    """Returns a pattern for the last two words, or the last one, if every case would have them."""
    for words in (r"([^\W\d_]+)[^\w\n]+[^\W\d_]+", r"([^\W\d_]+)"):
        found = re.search(rf"{words}[\W_]{{0,4}}\Z", before)
        if found and _STAND_IN not in before and found[1] not in re.findall(r"\w+", said):
            return re.sub(r"[][\\.^$*+?{}|()]", r"\\\g<0>", found[0]).replace("\n", r"\n")
    return ""


def _mask(before: list[str], values: tuple[str, str], said: str) -> str | None:
    """Returns None for words, since a mask for those would hide an edit to the prompt."""

    def fit(pattern: str) -> bool:
        return all(re.fullmatch(pattern, each) for each in values)

    lead = _lead("".join(before[-12:]), said)
    length = len(values[0])
    is_id = length >= _SHORTEST_ID and len(values[1]) == length
    if shape := next(filter(fit, _SHAPES), None):
        return lead + shape
    if is_id and fit(r"[0-9a-f]+") and not (lead and fit(r"\d+") and length > 8):
        return lead + rf"[0-9a-f]{{{length}}}" if lead else rf"\b[0-9a-f]{{{length}}}\b"
    if lead and fit(_NUMBER):
        return lead + _NUMBER
    if lead and is_id and not fit(r"[A-Z]?[a-z]+") and fit(r"[^\W_]+"):
        return lead + rf"\w{{{length}}}"
    return rf"\b\d{{{len(values[0].partition('.')[0])}}}\.\d+" if fit(r"\d{9,}\.\d+") else None
