"""Tells wording from the other texts that code holds."""

import re
from collections.abc import Iterable
from unicodedata import east_asian_width

_COMMONEST = re.compile(
    "a|an|the|and|or|but|if|of|to|in|on|at|by|for|with|from|as|is|are|was|were|be|been|am|its?"
    "|this|that|these|those|i|me|my|we|our|your?|he|she|they|them|do|does|did|not?|so|can|will"
    "|what|which|who|how|when|where|why|have|has|had"
)


def is_prose(text: str) -> bool:
    """Whether it has three words or more. Some scripts put no spaces between theirs."""
    words = [each for each in text.split() if any(map(str.isalpha, each))]
    unspaced = sum(east_asian_width(each) == "W" and each.isalpha() for each in text[:200])
    return (len(words) >= 3 or unspaced >= 6) and words[0] != "SELECT"


def are_stop_words(name: str, texts: Iterable[str]) -> bool:
    """Whether a named list holds the words that a search passes over, which no model is sent."""
    words = [each.strip(",") for text in texts for each in text.split()]
    if re.search(r"(?i)stop_?(words|list)", name):
        return True
    is_bare = all(each.islower() and each.replace("'", "").isalpha() for each in words)
    common = sum(bool(_COMMONEST.fullmatch(each)) for each in words)
    is_named = bool(re.search(r"(?i)stop|common|ignore|skip|noise|filler", name))
    enough = 0 if is_named else min(0.8 * len(words), 0.25 * len(words) + 6)
    return is_bare and len({*words}) == len(words) > 2 and common >= enough
