"""Counts words, also in the scripts that put no space between them."""

import math
import unicodedata
from functools import cache
from itertools import groupby

# By how Unicode's names of their characters start. Only a dictionary could find the words
# themselves, so these are round figures for a word's length, with its vowel signs.
_CHARACTERS_PER_WORD = {
    2: ("CJK", "IDEOGRAPHIC", "HIRAGANA", "BOPOMOFO", "YI ", "TANGUT", "NUSHU"),
    4: ("KATAKANA", "HALFWIDTH KATAKANA", "THAI", "LAO", "TAI ", "NEW TAI LUE"),
    5: ("KHMER", "MYANMAR", "TIBETAN", "JAVANESE", "BALINESE", "BUGINESE"),
}


@cache
def _word_length(character: str) -> int:
    """Returns a word's usual length in the character's script if that has no spaces, else 0."""
    if character.isascii() or unicodedata.category(character)[0] not in "LM":
        return 0
    name = unicodedata.name(character, "")
    return next((size for size, names in _CHARACTERS_PER_WORD.items() if name.startswith(names)), 0)


def is_unspaced(character: str) -> bool:
    return _word_length(character) > 0


def count_words(text: str) -> int:
    pieces = text.split()
    return len(pieces) if text.isascii() else sum(map(_words_in, pieces))


def _words_in(piece: str) -> int:
    """Counts the words of a text that has no space in it."""
    if not any(map(_word_length, piece)):
        return 1
    words = 0.0
    for size, characters in groupby(piece, _word_length):
        run = "".join(characters)
        words += len(run) / size if size else any(map(str.isalnum, run))
    return math.ceil(words)
