"""How much two replies differ, and the few words of each that show it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise, takewhile
from typing import NamedTuple

from promptreg.wording import shorten

# A word or a mark, with the space before it. Chinese and Japanese are taken by the character.
_TOKEN = re.compile(r" ?(?:[^\W\u2e80-\u9fff]+|\S)")
# A reply of up to this many characters is shown whole.
_SHORT = 160
_CONTEXT_TOKENS = 5
_MOST_PLACES = 3
_MOST_OF_A_PLACE = 140
# Matching takes quadratic time, so it looks only this far past the first difference.
_MOST_TOKENS = 400

_Span = tuple[int, int]


class Difference(NamedTuple):
    was: str
    now: str
    # There are differences that these two texts do not show.
    has_more: bool = False


def flat(text: str) -> str:
    return " ".join(text.split())


def distance(was: str, now: str) -> float:
    """The share of neighbouring words that only one of the texts has. It takes linear time."""
    old, new = (Counter(pairwise(["", *_TOKEN.findall(flat(text)), ""])) for text in (was, now))
    return 1 - 2 * (old & new).total() / (old.total() + new.total())


def difference(was: str, now: str) -> Difference:
    """Both texts on one line. Long ones keep only the first places at which they differ."""
    was, now = flat(was), flat(now)
    if max(len(was), len(now)) <= _SHORT:
        return Difference(was, now)
    old, new = _TOKEN.findall(was), _TOKEN.findall(now)
    places = list(_places(old, new))[:_MOST_PLACES]
    if not places:
        return Difference(shorten(was, _SHORT), shorten(now, _SHORT))
    old_spans, new_spans = zip(*places, strict=True)
    has_more = old[old_spans[-1][1] :] != new[new_spans[-1][1] :]
    return Difference(_excerpt(old, old_spans), _excerpt(new, new_spans), has_more)


def _places(old: list[str], new: list[str]) -> Iterator[tuple[_Span, _Span]]:
    shared = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False)))
    start = max(shared - _CONTEXT_TOKENS, 0)
    window = slice(start, start + _MOST_TOKENS)
    matcher = SequenceMatcher(None, old[window], new[window], autojunk=False)
    groups = list(matcher.get_grouped_opcodes(_CONTEXT_TOKENS))
    if len(groups) > 1 and max(len(old), len(new)) > window.stop:
        groups.pop()  # it may be no more than the two windows' different ends
    for group in groups:
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        yield (start + old_start, start + old_end), (start + new_start, start + new_end)


def _excerpt(tokens: list[str], spans: Sequence[_Span]) -> str:
    pieces = [shorten("".join(tokens[start:end]).strip(), _MOST_OF_A_PLACE) for start, end in spans]
    is_cut = spans[-1][1] < len(tokens) and not pieces[-1].endswith("...")
    return "... " * (spans[0][0] > 0) + " ... ".join(pieces) + " ..." * is_cut
