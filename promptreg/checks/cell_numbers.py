"""Numbers as a spreadsheet writes them, and those whose value cannot be told."""

import re
import unicodedata

from promptreg.parsing.scalars import parse_number, spells_number

# 1,234.50 and 1.234,50, and the same with spaces. 1,234 could be either.
_GROUPED = r"[-+]?[0-9]{1,3}(?:([,.' \xa0\u202f])[0-9]{3})(?:\1[0-9]{3})*"
_FRACTION = r"(.*[0-9])([.,])([0-9]+)"
_EITHER = r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}"
# How a spreadsheet saves a number that is too long for its column.
_ROUNDED = re.compile(r"-?[0-9][.,][0-9]+E\+1[1-9]")
# Full-width digits and signs, and the minus sign.
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF1A)} | {0x2212: ord("-")}


def read(cell: str) -> float | None:
    """None if it is no number, or could be either of two."""
    text = _bare(cell)
    if re.fullmatch(_EITHER, text):
        return None
    if spells_number(text):
        return parse_number(text)
    grouped = re.fullmatch(_GROUPED, text)
    if grouped and (grouped[1] not in ",." or text.count(grouped[1]) > 1):
        return float(text.replace(grouped[1], ""))
    parts = re.fullmatch(_FRACTION, text)
    if parts is None:
        return None
    whole, point, fraction = parts.groups()
    if (grouped := re.fullmatch(_GROUPED, whole)) and grouped[1] != point:
        whole = whole.replace(grouped[1], "")
    return float(f"{whole}.{fraction}") if re.fullmatch(r"[-+]?[0-9]+", whole) else None


def _bare(cell: str) -> str:
    """Without a currency's sign, and with a minus in place of an accountant's brackets."""
    text = _without_currency(cell.translate(_NARROW))
    if text.startswith(("(", "-")) and text.startswith("(") == text.endswith(")"):
        return "-" + _without_currency(text[1:].removesuffix(")"))
    return text


def _without_currency(text: str) -> str:
    signs = "".join(each for each in set(text) if unicodedata.category(each) == "Sc")
    return text.strip().strip(signs).strip()


def has_decimal_comma(cell: str) -> bool:
    return bool(re.search(r"^[^,]*,[0-9]+$", _bare(cell))) and read(cell) is not None


def could_be_either(cell: str) -> bool:
    return bool(re.fullmatch(_EITHER, _bare(cell)))


def is_rounded(cell: str) -> bool:
    return bool(_ROUNDED.fullmatch(cell))


def doubt_about(cell: str, found: float | None = None) -> str:
    """Why the cell may be at fault, not the number that was `found`. Empty if it is clear."""
    if is_rounded(cell):
        return "a spreadsheet has rounded it, so write all of its digits"
    if could_be_either(cell):
        # With a point it is a number of JSON, and is doubted only if the other reading fits.
        is_plain = spells_number(cell) and int(cell.replace(".", "")) != found
        return "" if is_plain else "its separator could be a decimal point, so write it without one"
    if cell.endswith("%") and (percent := read(cell[:-1])) is not None:
        return f"it could mean {percent:g} or {percent / 100:g}, so write the one that is meant"
    return "" if read(cell) is not None else "write a number in digits, with a decimal point"
