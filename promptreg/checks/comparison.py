"""When two texts count as the same. This is the one definition: see docs/more-checks.md."""

import json
import operator
import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

# Whether a text, the first argument, stands so to the wanted one.
Relation = Callable[[str, str], bool]

# Matched against Unicode's names of characters, in this order.
_PLAIN_BY_NAME = (
    (r".*VARIATION SELECTOR.*|COMBINING GRAPHEME JOINER", ""),
    (r"(MODIFIER LETTER |HEAVY |COMMERCIAL )?MINUS SIGN|SU(PER|B)SCRIPT MINUS", "-"),
    (r"HORIZONTAL ELLIPSIS", "..."),
    (r"SWUNG DASH|HYPHEN BULLET", "-"),
    (r".*SINGLE.* QUOTATION MARK.*|(\w+|MODIFIER LETTER) APOSTROPHE", "'"),
    (r"(MODIFIER LETTER )?PRIME|MODIFIER LETTER TURNED COMMA|HEBREW PUNCTUATION GERESH", "'"),
    (r".*QUOTATION MARK.*|.*CORNER BRACKET|MODIFIER LETTER DOUBLE APOSTROPHE", '"'),
    (r"(MODIFIER LETTER )?DOUBLE PRIME|HEBREW PUNCTUATION GERSHAYIM", '"'),
)
_PLAIN_BY_CATEGORY = {"Cf": "", "Pd": "-", "Zs": " ", "Zl": " ", "Zp": " "}
_MARKS = "'\"-*_ \t\r\n"
# White space within a paragraph, which has at most one line break.
GAP = r"(?:[ \t]++(?:\r?\n[ \t]*+)?|\r?\n[ \t]*+)"
_SPACE_BETWEEN_WORDS = r"(?<=\S) (?=\S)"
# The closing quote is optional, so that no stretch of text is scanned twice.
_JSON_STRING = r'"(?:[^"\\\n]++|\\.)*+"?'


class _PlainForms(dict[int, str]):
    """A table for `str.translate`, filled as characters are met."""

    def __missing__(self, code: int) -> str:
        self[code] = _plain_form(chr(code))
        return self[code]


def _plain_form(character: str) -> str:
    category = unicodedata.category(character)
    if category in _PLAIN_BY_CATEGORY:
        return _PLAIN_BY_CATEGORY[category]
    if character.isascii() or category in ("Ll", "Lu", "Lo"):
        return character
    name = unicodedata.name(character, "")
    return next((plain for names, plain in _PLAIN_BY_NAME if re.fullmatch(names, name)), character)


_PLAIN_FORMS = _PlainForms()


def fold(text: str) -> str:
    """Gives one spelling to texts that differ in case, quotes, dashes, spaces or composition."""
    return text.lower() if text.isascii() else _fold_unicode(text)


@lru_cache(maxsize=64)
def _fold_unicode(text: str) -> str:
    caseless = unicodedata.normalize("NFD", text).casefold()
    # The Turkish capital of i keeps its dot when it is made small.
    plain = re.sub("i\u0307+", "i", caseless.translate(_PLAIN_FORMS))
    return unicodedata.normalize("NFC", plain)


def is_only_marks(text: str) -> bool:
    """Detects a lone dash, space, ellipsis or accent. Whoever seeks one means that character."""
    rest = fold(text.replace("\u2026", "")).strip(_MARKS)
    return not rest or (not rest.isascii() and all(map(unicodedata.combining, rest)))


def has_one_spelling(text: str) -> bool:
    """Says whether a text, like digits, has no letter, quote, dash, dot or space that may vary."""
    return text.upper() == text == fold(text) and not any(mark in text for mark in "'\"-. ")


def contains(text: str, wanted: str, *, exact: bool) -> bool:
    """Looks for a phrase in a text, also across a line break and behind a JSON string's escapes."""
    if exact:
        return wanted in text
    return _shows(text, wanted) or ("\\" in text and _shows(_without_escapes(text), wanted))


def _shows(text: str, wanted: str) -> bool:
    # Most replies are like this, and then only letter case and spacing are left to ignore.
    if text.isascii() and wanted.isascii() and "*" not in text and "_" not in text:
        return _has_phrase(text.lower(), wanted.lower())
    return holds(_has_phrase, text, wanted, exact=False)


def _has_phrase(text: str, phrase: str) -> bool:
    if phrase in text:
        return True
    if " " not in phrase or not _has_words(text, phrase):
        return False
    return bool(re.search(GAP.join(map(re.escape, re.split(_SPACE_BETWEEN_WORDS, phrase))), text))


def _has_words(text: str, phrase: str) -> bool:
    return all(map(text.__contains__, phrase.split()))


@lru_cache(maxsize=8)
def _without_escapes(text: str) -> str:
    def decoded(string: re.Match[str]) -> str:
        try:
            return f'"{json.loads(string[0])}"'
        except ValueError:
            return string[0]

    return re.sub(_JSON_STRING, decoded, text)


def equals(text: str, wanted: str, *, exact: bool) -> bool:
    return holds(operator.eq, text, wanted, exact=exact)


def holds(relation: Relation, text: str, wanted: str, *, exact: bool, trim: bool = False) -> bool:
    """Tests a relation, past spelling and emphasis unless `exact`. `trim` strips both texts."""
    if exact or is_only_marks(wanted):
        return relation(text.strip(), wanted.strip()) if trim else relation(text, wanted)
    folded, sought = fold(text), fold(wanted)
    if trim:
        folded, sought = folded.strip(), sought.strip()
    if relation(folded, sought):
        return True
    # The parser is slow, so it is asked only if leaving out every mark would find the text.
    if ("*" not in text and "_" not in text) or not _has_words(unmarked(folded), unmarked(sought)):
        return False
    from promptreg.checks.emphasis import without_emphasis

    folded = fold(without_emphasis(text))
    return relation(folded.strip() if trim else folded, sought)


def unmarked(text: str) -> str:
    """Removes every character that could be a mark of emphasis, or the escape of one."""
    return text.replace("*", "").replace("_", "").replace("\\", "")
