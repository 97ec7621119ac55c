"""Text that was typed with no quotes around it, so that its marks may not be meant as text."""

import re

_SEPARATORS = re.compile(r"[,;|\n\t/]")
_OPENERS = "-[\"'`\u2013\u2018\u2019\u201a\u201c\u201d\u201e\u2022\xab\xbb"
_BULLET = r"[-*\u2013\u2022] ?(?=[^\W\d])"
_SEPARATOR = rf"[,;|\n\t]| / |(?:^| ){_BULLET}"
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
    is_doubtful = text[:1] in _OPENERS or text != text.strip() or _SEPARATORS.search(text)
    return Unquoted(text) if text and is_doubtful else str(text)


def has_stray_space(text: str) -> bool:
    """Detects an outer space that is a slip. By a sign, as in `# ` or a pattern, it is meant."""
    bare = text.strip()
    before = text[:1].isspace() and bare[:1].isalnum()
    return before or (text[-1:].isspace() and bool(re.search(r"(?<!\\)[\w.!?]$", bare)))


def trimmed(text: str) -> str:
    """Removes a stray outer space. In ` AI ` and `I ` it may mark a whole word, so it stays."""
    bare = text.strip()
    if bare == text or len(bare) <= (4 if text[0].isspace() and text[-1].isspace() else 2):
        return text
    return bare if has_stray_space(text) else text


def listed_lines(text: str) -> list[str]:
    """Returns one item for each line, less its bullet, or none for a paragraph or for code."""
    lines = [re.sub(r"^[-*\u2013\u2022] +", "", line.strip()) for line in text.split("\n")]
    lines = list(filter(None, lines))
    return lines if lines[1:] and all(is_short(line, 2 * _LONGEST_ITEM) for line in lines) else []


def is_short(text: str, words: int = _LONGEST_ITEM) -> bool:
    """Says whether the text is as short as a name or a stock phrase, and so is not a sentence."""
    return len(text.split()) <= words and not text.rstrip().endswith(tuple("?!:,{}"))


def apparent_items(text: str) -> list[str]:
    """Splits a list like `a, b` or `Acme Corp; Globex`. A sentence (`Sorry, I cannot`) gives []."""
    guarded = re.sub(_INNER_COMMA, lambda comma: comma[0].replace(",", "\0"), text.strip("[]{} "))
    items = [each.strip().replace("\0", ",") for each in re.split(_SEPARATOR, guarded)]
    items = [each for each in items if each]
    if len(items) < 2 or not all(is_short(each) and re.search(r"\w", each) for each in items):
        return []
    if re.match(
        r"\s*(?:[<|]|\{\{|\{.*:|(?:Hi|Hello|Hey|Dear)\b.*,\n)", text
    ):  # markup, or a letter
        return []
    runs_on = re.match(r"I\b|[a-z]\S* ", items[-1]) or (" " in items[0] and items[-1].islower())
    is_sentence = len(items) == 2 and ", " in guarded and items[0][0].isupper() and runs_on
    return [] if is_sentence else items
