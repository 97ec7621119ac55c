"""Text that was typed with no quotes around it, so that its marks may not be meant as text."""

import re

_DOUBTFUL = re.compile(r"[,;|\n]|^[\s\-\[\"'`\u2013\u2018-\u2022\xab\xbb]|\s$")
_SEPARATOR = r"[,;|\n]|(?:^| )[-\u2013\u2022] ?(?=[^\W\d])"
# The commas of 1,000, of March 5, 2024 and of Acme, Inc.
_INNER_COMMA = r"(?<=\d),(?=\d+(?![\d,])|\d{3},)|, (?=(?:19|20)\d\d\b|(?:Inc|Ltd|LLC|Jr|Sr)\b)"
_LONGEST_ITEM = 4


class Unquoted(str):
    """A cell or a plain YAML text that has a separator, or a quote, dash or space at its edge."""

    __slots__ = ()


class ListCell(Unquoted):
    """A variable's cell that spells a list. The prompt gets its text, and a check its items."""

    texts: list[str]


def unquoted(text: str) -> str:
    return Unquoted(text) if _DOUBTFUL.search(text) else str(text)


def trimmed(text: str) -> str:
    """Without a stray outer space. It may be meant in ` AI `, `I ` and `# `, so there it stays."""
    bare = text.strip()
    if len(bare) < 3 or bare.endswith("\\") or not re.search(r"\w", bare):
        return text
    return text if text[0].isspace() and text[-1].isspace() else bare


def is_short(text: str) -> bool:
    """As a name or a stock phrase is, and a sentence is not."""
    return len(text.split()) <= _LONGEST_ITEM and not text.rstrip().endswith(tuple("?!:,{}"))


def apparent_items(text: str) -> list[str]:
    """Those of `a, b` or `Acme Corp; Globex`. None for a sentence such as `Sorry, I cannot`."""
    guarded = re.sub(_INNER_COMMA, lambda comma: comma[0].replace(",", "\0"), text.strip("[] "))
    items = [each.strip().replace("\0", ",") for each in re.split(_SEPARATOR, guarded)]
    items = [each for each in items if each]
    if len(items) < 2 or not all(is_short(each) and re.search(r"\w", each) for each in items):
        return []
    if text.lstrip().startswith(("<", "{", "|")) or ",\n" in text[:20]:  # markup, or a greeting
        return []
    runs_on = re.match(r"I\b|[a-z]\S* ", items[-1]) or (" " in items[0] and items[-1].islower())
    return [] if items[0][0].isupper() and runs_on and "," in guarded else items
