"""Where long prose is taken apart, so that `blame` and `coverage` can name one sentence of it."""

import re

# Prose that is longer holds several instructions, and a case may need only one of them.
_MOST_AS_ONE = 120
# A character of Chinese, Japanese or Korean says about as much as three letters.
_DENSE = r"[\u3040-\ud7af]"
# No sentence ends inside a quotation or code.
_QUOTED = r'"[^"]*"|\u201c[^\u201d]*\u201d|`[^`]*`'
# Nor does one end at an abbreviation. Any short word is one if the text goes on in lower case.
_ABBREVIATION = (
    r"(?<![\w'\u2019])(?:\w(?:\. ?\w\b)+|[A-Z][a-z]|[a-z]|approx|bzw|ca|excl|incl|vs)\."
    r"|\b\w{1,3}\.(?=\s+[a-z0-9])"
)
_BETWEEN = (
    r"[.!?\u061f\u06d4\u0964][')\]*_]*\s+|[\u3002\uff01\uff1f][\u300d\u300f\uff09]*+\s*(?=\S)"
)


def sentence_starts(text: str, start: int = 0, syntax: str = "(?!)") -> list[int]:
    """Returns the offset of each sentence but the one at `start`, if the text is long.

    No sentence ends inside a match of `syntax`.
    """
    text = text.rstrip()
    if len(text) + 2 * len(re.findall(_DENSE, text)) <= _MOST_AS_ONE:
        return []
    pattern = re.compile(f"{syntax}|{_QUOTED}|{_ABBREVIATION}|(?P<between>{_BETWEEN})")
    return [each.end() for each in pattern.finditer(text, start) if each["between"]]
