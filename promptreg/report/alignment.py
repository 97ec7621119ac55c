"""The words that two texts have in common, at any length.

difflib's time grows with the square of the length. So long texts are first aligned at the phrases
that occur once in each, and difflib is given only what lies between those.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise

from promptreg.sequences import shared_start

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_UNSPACED = "\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"
WORD = re.compile(rf"[^\s!-/:-@\[-`{{-~{_UNSPACED}]+|\S")
_MOST_WORDS_AT_ONCE = 300
_PHRASE = 3

# The number of a word in the old text, and of the same word in the new one.
_Pair = tuple[int, int]


def common(old: Sequence[str], new: Sequence[str]) -> Iterator[_Pair]:
    is_long = max(len(old), len(new)) > _MOST_WORDS_AT_ONCE
    i = j = 0
    for next_i, next_j in _anchors(old, new) if is_long else ():
        if i < next_i and j < next_j:
            yield from _between(old[i:next_i], new[j:next_j], i, j)
        yield next_i, next_j
        i, j = next_i + 1, next_j + 1
    yield from _between(old[i:], new[j:], i, j)


def _unique_phrases(words: Sequence[str]) -> dict[tuple[str, ...], int]:
    phrases = list(zip(*(words[at:] for at in range(_PHRASE)), strict=False))
    counts = Counter(phrases)
    return {phrase: at for at, phrase in enumerate(phrases) if counts[phrase] == 1}


def _anchors(old: Sequence[str], new: Sequence[str]) -> list[_Pair]:
    """Finds the longest chain of unique phrases that both texts have in the same order."""
    in_new = _unique_phrases(new)
    pairs = [(i, in_new[phrase]) for phrase, i in _unique_phrases(old).items() if phrase in in_new]
    # For each length, the chain of that length which ends earliest in the new text.
    ends: list[_Pair] = []
    previous: dict[_Pair, _Pair | None] = {}
    for pair in pairs:
        length = bisect_left(ends, pair[1], key=lambda end: end[1])
        previous[pair] = ends[length - 1] if length else None
        ends[length : length + 1] = [pair]
    chain = ends[-1:]
    while chain and (earlier := previous[chain[-1]]):
        chain.append(earlier)
    return chain[::-1]


def _between(old: Sequence[str], new: Sequence[str], i: int, j: int) -> Iterator[_Pair]:
    """Pairs the words of two stretches that start at `i` and `j`, taking a long one in parts."""
    head = shared_start(old, new)
    tail = shared_start(old[head:][::-1], new[head:][::-1])
    yield from ((i + at, j + at) for at in range(head))
    old_size, new_size = len(old) - head - tail, len(new) - head - tail
    parts = max(old_size, new_size) // _MOST_WORDS_AT_ONCE + 1
    cuts = [(head + old_size * n // parts, head + new_size * n // parts) for n in range(parts + 1)]
    for (a, b), (old_end, new_end) in pairwise(cuts):
        for block in SequenceMatcher(None, old[a:old_end], new[b:new_end]).get_matching_blocks():
            # Punctuation or one letter amid changes is common to both only by chance.
            if sum(map(str.isalnum, "".join(old[a + block.a : a + block.a + block.size]))) > 1:
                yield from ((i + a + block.a + n, j + b + block.b + n) for n in range(block.size))
    yield from ((i + len(old) - at, j + len(new) - at) for at in range(tail, 0, -1))
