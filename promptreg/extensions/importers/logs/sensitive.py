"""Finds text that should not be committed: keys, passwords, e-mail addresses and card numbers."""

import re
from collections.abc import Iterator
from typing import Any

from promptreg.lint.secrets import holds_vendor_key

_OTHER_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY"
    r"|\beyJ[\w-]{10,200}\.eyJ"  # a JSON Web Token
    r"|\b(?:sk-|[sr]k_live_|[sr]k_test_)[\w-]{20}"
    r"|(?i:\bbearer |(?:api[ _-]?key|secret|token|password)[\"']? ?[:=] ?[\"']?)"
    r"(?=[\w.~+/-]{0,40}[0-9])[\w.~+/-]{16}"
)
# In a URL, with a stand-in such as ${PASSWORD} or **** left aside, or in a connection string.
_PASSWORD = re.compile(
    r":\\?/\\?/[^\s/:@]{0,200}:(?![0-9]{1,5}[?#,;\"']|[$<{\[]|\*+@)[^\s/]{1,200}@"
    r"|(?i:[?&;](?:password|passwd|pwd)=)(?![$<{\[*])[^\s&;]"
)
_EMAIL = re.compile(r"[\w.+-]@(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2}")
_CARD = re.compile(
    r"(?<!\w)(?<![0-9][.-])(?=[2-6])"
    r"([0-9]{13,19}|[0-9]{4}[ .-][0-9]{6}[ .-][0-9]{4,5}|(?:[0-9]{4}[ .-]){3}[0-9]{4})(?!\w)"
)


def sensitive_kinds(value: Any) -> list[str]:
    text = "\n".join(_texts(value))
    found = {
        "a key": holds_vendor_key(text) or _OTHER_KEY.search(text),
        "a password": _PASSWORD.search(text),
        "an e-mail address": "@" in text and _EMAIL.search(_PASSWORD.sub(" ", text)),
        "a card number": any(map(_has_check_digit, _CARD.findall(text))),
    }
    return [kind for kind, is_found in found.items() if is_found]


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _texts(item) if isinstance(item, dict | list) else [f"{key}: {item}"]
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
    else:
        yield str(value)


def _has_check_digit(number: str) -> bool:
    """Whether the number passes Luhn's test, which nine in ten other numbers fail."""
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    doubled = (sum(divmod(digit * 2, 10)) for digit in digits[1::2])
    return (sum(digits[::2]) + sum(doubled)) % 10 == 0
