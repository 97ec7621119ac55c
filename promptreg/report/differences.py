"""Whether two replies differ, by how much, in which words, and the few words that show it."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from promptreg.checks.json_spans import Range
from promptreg.gate.verdict.result import CaseResult
from promptreg.report import steps_text
from promptreg.report.alignment import WORD, common
from promptreg.report.escaping import flat
from promptreg.sequences import shared_start
from promptreg.wording import shorten

# A reply of up to this many characters is shown whole.
_SHORT = 160
_CONTEXT_WORDS = 5
_MOST_PLACES = 3
_MOST_OF_A_PLACE = 140
# Below this share of common words, marks would cover nearly everything and show nothing.
_LEAST_LIKENESS = 0.25
_FEW_WORDS = 60
_SPACING = "They differ only in white space."
# Changed sentences of up to this many characters always have their words compared.
_LITTLE = 1500
_SENTENCE = re.compile(r"\S[^\n.]*+(?:\.(?=\S)[^\n.]*+)*+\.?")

_Words = list[re.Match[str]]
# The numbers of some words in the old text, and of those in their place in the new one.
_Change = tuple[range, range]


class Differences(NamedTuple):
    old: list[Range]
    new: list[Range]
    # Why nothing is marked in two texts that differ.
    note: str = ""


class DifferingWords(NamedTuple):
    was: str
    now: str
    # There are differences that these two texts do not show.
    has_more: bool = False


def answers(case: CaseResult) -> tuple[str, str]:
    """Returns the base's answer and the target's.

    A conversation may reach the same last reply another way, and then these are where it parts.
    """
    if case.parting and case.reply == case.base_reply:
        (_, was), (_, now) = steps_text.sides(case.parting)
        return was, now
    return case.base_reply or "", case.reply or ""


def has_changed(case: CaseResult) -> bool | None:
    """Whether the answer changed in more than white space, or None if either one is unknown."""
    if case.reply is None or case.base_reply is None:
        return None
    was, now = answers(case)
    return was != now and flat(was) != flat(now)


def distance(was: str, now: str) -> float:
    """Returns the share of neighbouring words that only one of the texts has, in linear time."""
    old, new = (Counter(pairwise(["", *WORD.findall(text), ""])) for text in (was, now))
    return 1 - 2 * (old & new).total() / (old.total() + new.total())


def _changes(
    was: str, now: str, unit: re.Pattern[str] = WORD
) -> tuple[_Words, _Words, list[_Change]]:
    old, new = (list(unit.finditer(text)) for text in (was, now))
    kept = common([word[0] for word in old], [word[0] for word in new])
    gaps = pairwise([(-1, -1), *kept, (len(old), len(new))])
    changes = ((range(i + 1, next_i), range(j + 1, next_j)) for (i, j), (next_i, next_j) in gaps)
    return old, new, list(filter(any, changes))


def _ranges(words: _Words, stretches: Sequence[range]) -> list[Range]:
    return [(words[each[0]].start(), words[each[-1]].end()) for each in stretches if each]


@lru_cache(maxsize=64)
def differences(was: str, now: str) -> Differences:
    """Finds the words to mark in each text, or says why none are marked."""
    old, new, changes = _changes(was, now)
    if not changes:
        return Differences([], [], _SPACING if was != now else "")
    removed, added = zip(*changes, strict=True)
    total, kept = len(old) + len(new), len(old) - sum(map(len, removed))
    if total > _FEW_WORDS and 2 * kept < _LEAST_LIKENESS * total:
        return Differences([], [], "They have little in common, so no changed words are marked.")
    return Differences(_ranges(old, removed), _ranges(new, added))


def quick_differences(was: str, now: str) -> Differences:
    """Does as `differences` in far less time, but marks whole sentences if many have changed."""
    old, new, changes = _changes(was, now, _SENTENCE)
    if not changes:
        return Differences([], [], _SPACING)
    removed, added = _ranges(old, [a for a, _ in changes]), _ranges(new, [b for _, b in changes])
    size = sum(end - start for start, end in (*removed, *added))
    if size <= _LITTLE:
        was, now = _only(was, removed), _only(now, added)
        words = differences(was, now)
        if words.old or words.new:
            return Differences(_within(words.old, removed), _within(words.new, added))
    elif size > (1 - _LEAST_LIKENESS) * (len(was) + len(now)):
        return Differences([], [], "Most sentences differ, so no changed words are marked.")
    return Differences(removed, added)


def _only(text: str, ranges: list[Range]) -> str:
    """Blanks out all but the ranges, which keep their places."""
    ends = [0, *(end for _, end in ranges)]
    return "".join(
        text[a:b].rjust(b - before) for (a, b), before in zip(ranges, ends, strict=False)
    )


def _within(ranges: list[Range], limits: list[Range]) -> list[Range]:
    return [(max(a, c), min(b, d)) for a, b in ranges for c, d in limits if a < d and c < b]


def excerpts(was: str, now: str) -> DifferingWords:
    """Puts each text on one line. Long ones keep only the first places at which they differ."""
    was, now = flat(was), flat(now)
    if max(len(was), len(now)) <= _SHORT:
        return DifferingWords(was, now)
    old, new, changes = _changes(was, now)
    if not changes:  # only a space has come or gone
        start = max(shared_start(was, now) - _SHORT // 2, 0)
        was, now = ("... " * (start > 0) + shorten(text[start:], _SHORT) for text in (was, now))
        return DifferingWords(was, now)
    places = _joined(changes)
    removed, added = zip(*places[:_MOST_PLACES], strict=True)
    has_more = len(places) > _MOST_PLACES
    return DifferingWords(_excerpt(was, old, removed), _excerpt(now, new, added), has_more)


def _joined(changes: list[_Change]) -> list[_Change]:
    """Joins into one place the changes so near that their neighbouring words would meet."""
    places = changes[:1]
    for old, new in changes[1:]:
        last_old, last_new = places[-1]
        if old.start - last_old.stop <= 2 * _CONTEXT_WORDS:
            places[-1] = range(last_old.start, old.stop), range(last_new.start, new.stop)
        else:
            places.append((old, new))
    return places


def _excerpt(text: str, words: _Words, places: Sequence[range]) -> str:
    wider = [
        range(max(each.start - _CONTEXT_WORDS, 0), min(each.stop + _CONTEXT_WORDS, len(words)))
        for each in places
    ]
    pieces = [shorten(text[start:end], _MOST_OF_A_PLACE) for start, end in _ranges(words, wider)]
    is_cut = wider[-1].stop < len(words) and not pieces[-1].endswith("...")
    return "... " * (wider[0].start > 0) + " ... ".join(pieces) + " ..." * is_cut
