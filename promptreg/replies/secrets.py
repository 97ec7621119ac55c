"""Hides the values of secret variables, in all that is sent, stored or shown."""

import json
import os
import re
from base64 import b64encode
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from promptreg.replies.providers import PROVIDERS

# What a provider's key becomes. It is part of the keys of recorded requests, so it is permanent.
KEY = "[key]"
# What a header or a query for a gateway becomes.
HIDDEN = "[hidden]"
STAND_IN = re.compile(r"\[(key|[A-Z]\w+)\]")
_PROVIDER_KEYS = frozenset(
    (
        *(provider.key_variable for provider in PROVIDERS.values()),
        "GOOGLE_API_KEY",
        "OPENAI_ADMIN_KEY",
        "OPENAI_CUSTOM_HEADERS",
        "ANTHROPIC_AUTH_TOKEN",
        "ANTHROPIC_CUSTOM_HEADERS",
        "AZURE_OPENAI_AD_TOKEN",
    )
)
_SECRET_NAME = (
    r"(?i)(secret|passw(or)?d|passphrase|token|api_?key|credentials?)(?![a-z])"
    r"|(?<![a-z])(pass|pat|auth|cookie|dsn|webhook|signature|connection_?string)(?![a-z])|_pwd"
    r"|(private|access|admin|master|sign|signing|crypt|encryption|hmac|jwt|license)_key(?![a-z])"
)
# A project, a cache and a table have keys too, so the value decides.
_KEY_NAME = r"(?i)(?<![a-z])key(?![a-z])"
MADE_UP = r"(?i)123456|abcdef|abc123|a1b2c3|(.)\1{5}"
# Such a variable says something about a secret, and does not hold one.
_ABOUT_A_SECRET = (
    r"(?i)public|(?<!webhook)(^|_)(url|uri|host|domain|endpoint|file|path|dir|sock|name|user(name)?"
    r"|id|type|mode|method|model|header|prefix|issuer|audience)$"
)
# "postgres" is a common password, and also a word that a prompt or a reply must keep.
_ORDINARY = r"(?s).{0,7}|(?=.{,15}$)[A-Za-z][a-z]*([._ -][a-z]+)*|[\d.]{,11}"
# As in scheme://user:password@host, ?token=... or ;Password=...
_PASSWORD_INSIDE = (
    r"://[^\s/:@]*:([^\s/]+)@|://([^\s/:@]{20,})@"
    r"|(?i:[?&; ][\w-]*(?:password|pwd|token|secret|key|sig)=)([^\s&;]+)"
)


def is_provider_key(name: str) -> bool:
    """Says whether the variable holds what promptreg itself sends to a provider or a gateway."""
    prefixes = ("PROMPTREG_KEY_", "PROMPTREG_HEADERS_", "PROMPTREG_QUERY_")
    return name in _PROVIDER_KEYS or name.startswith(prefixes)


def is_ordinary(value: str) -> bool:
    """Says whether it may as well be a word or a number, which hiding it would spoil."""
    return bool(re.fullmatch(_ORDINARY, value))


def looks_random(value: str) -> bool:
    """Detects a long run of letters and digits, or more changes between them than a name has."""
    if re.search(MADE_UP, value):
        return False
    changes = len(re.findall(r"[a-z](?=[A-Z\d])|[A-Z](?=\d|[A-Z][a-z])|\d(?=[A-Za-z])", value))
    runs = re.findall(r"[A-Za-z\d]{20,}|[\da-f-]{32,}", value)
    return changes >= max(4, len(value) / 5) or not all(map(str.isalpha, runs))


def secrets_in(name: str, value: str, *, among_secrets: bool = False) -> Iterator[tuple[str, str]]:
    """Yields each text that would give the variable away, with what stands in for it.

    In a file that is kept for secrets, a random value is one under any name.
    """
    stand_in = KEY if is_provider_key(name) else f"[{name}]"
    may_be_path = value.startswith("/") and os.path.exists(value)
    is_named = re.search(_SECRET_NAME, name) or (
        (among_secrets or re.search(_KEY_NAME, name)) and looks_random(value)
    )
    is_secret = is_named and not (may_be_path or re.search(_ABOUT_A_SECRET, name))
    if (stand_in == KEY or is_secret) and not is_ordinary(value):
        yield value, stand_in
    for found in re.finditer(_PASSWORD_INSIDE, value) if len(value) < 10_000 else ():
        password = found[found.lastindex or 0]
        if found[1]:
            yield found[0], found[0].replace(f":{password}@", f":{stand_in}@")
        if not is_ordinary(password):
            yield from ((password, stand_in), (unquote(password), stand_in))
        if found[1] or not is_ordinary(password):
            yield value, stand_in


class Secrets:
    def __init__(self, stand_ins: Mapping[str, str]) -> None:
        """Works out every spelling. `stand_ins` maps each secret to what replaces it."""
        self.stand_ins = stand_ins
        spelled = {each: stand_ins[value] for value in stand_ins for each in _spellings(value)}
        # The longest first, since one may hold another.
        self._spelled = sorted(spelled.items(), key=lambda pair: (-len(pair[0]), pair))

    def without_those_in(self, text: str) -> "Secrets":
        """Drops the values that `text` states, since what the project's files say is no secret."""
        found = self.found_in(text)
        kept = {k: v for k, v in self.stand_ins.items() if found.keys().isdisjoint(_spellings(k))}
        return Secrets(kept) if found else self

    def found_in(self, text: str) -> dict[str, str]:
        """Returns each secret as the text spells it, with its stand-in."""
        return {value: stand_in for value, stand_in in self._spelled if value in text}

    def hide(self, value: Any) -> Any:
        """Replaces the secrets in a text, or in every text of a JSON value."""
        if isinstance(value, list):
            return list(map(self.hide, value))
        if isinstance(value, dict):
            return {self.hide(name): self.hide(item) for name, item in value.items()}
        for secret, stand_in in self._spelled if isinstance(value, str) else ():
            value = value.replace(secret, stand_in)
        return value

    def reveal(self, text: str) -> str:
        """Undoes `hide`, for a check that forbids what was hidden. Never show the result."""
        for value in sorted(self.stand_ins, key=len, reverse=True):
            text = text.replace(self.stand_ins[value], value)
        return text


@cache
def _spellings(value: str) -> set[str]:
    """Spells a value as is, quoted by JSON or Python up to three times, in a URL and in base64."""
    spellings = {value}
    for _ in range(3):
        spellings |= {each for text in spellings for each in _quoted(text)}
    spellings |= {each(value, safe="", errors="replace") for each in (quote, quote_plus)}
    raw = value.encode(errors="replace")
    # It may start at any of three bytes, and its neighbours share its end letters.
    for shift in range(3) if len(raw) >= 8 else ():
        for alphabet in (b"+/", b"-_"):
            encoded = b64encode(bytes(shift) + raw, alphabet).decode()
            spellings.add(encoded[(0, 2, 3)[shift] : (shift + len(raw)) * 4 // 3])
    return spellings


def _quoted(text: str) -> Iterator[str]:
    yield from (json.dumps(text, ensure_ascii=each)[1:-1] for each in (True, False))
    # Python escapes an apostrophe only if the text around it has both kinds of quote.
    both = text + "'\""
    for written in (repr(both)[1:-4], repr(both.encode(errors="replace"))[2:-4]):
        yield from (written, written.replace("\\'", "'"))
